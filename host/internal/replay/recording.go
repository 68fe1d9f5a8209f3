package replay

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/blobs"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/vm"
)

const (
	exportFormat    = 2 // which only a moved run needs, so earlier releases read the rest
	maxJournalBytes = 1 << 30
)

// A Recording is a run's journal and program: all that [Recording.Replay] needs.
type Recording struct {
	entries []*state.Entry
	wasm    []byte
	media   map[string]func() ([]byte, error) // the run's images and PDFs, by digest
}

type exportManifest struct {
	Format int `json:"format"`
	Events int `json:"events"`
}

type exportedRecord struct {
	Event   json.RawMessage `json:"event"`
	Private json.RawMessage `json:"private,omitempty"`
}

// Record reads a run as it stands, ended or not.
func Record(ctx context.Context, runs runlog.Reader, programs journal.Blobs, stored *artifacts.Store, id string) (*Recording, error) {
	entries, err := runs.Entries(ctx, id)
	if err != nil {
		return nil, err
	}
	wasm, err := blobs.Load(ctx, programs, id, programOf(entries))
	if err != nil {
		return nil, err
	}
	return &Recording{entries, wasm, storedMedia(entries, stored.Scope(id, entries[0].Setup.Ancestors...))}, nil
}

// programOf returns the digest of a run's newest program, which repeats all of its journal.
func programOf(entries []*state.Entry) string {
	for _, e := range slices.Backward(entries) {
		if e.Type == api.RunMoved {
			return e.Program
		}
	}
	return entries[0].Program
}

// RunID returns the id of the run that was recorded.
func (r *Recording) RunID() string { return r.entries[0].RunID }

// Export writes the recording as one zip file, for [ReadRecording].
func (r *Recording) Export(w io.Writer) error {
	var lines bytes.Buffer
	for _, e := range r.entries {
		record, recordErr := e.WithWholeReplies(r.entries[0].Prompt).WithoutSecrets().Record()
		line, err := plainjson.Marshal(exportedRecord{record.Event, record.Private})
		if err := errors.Join(recordErr, err); err != nil {
			return err
		}
		lines.Write(append(line, '\n'))
	}
	format := 1
	if slices.ContainsFunc(r.entries, func(e *state.Entry) bool { return e.Type == api.RunMoved }) {
		format = exportFormat
	}
	manifest, _ := json.Marshal(exportManifest{format, len(r.entries)})
	archive := zip.NewWriter(w)
	for _, file := range []struct {
		name string
		data []byte
	}{{"manifest.json", manifest}, {"journal.jsonl", lines.Bytes()}, {"program.wasm", r.wasm}} {
		member, err := archive.Create(file.name)
		if err == nil {
			_, err = member.Write(file.data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(r.exportMedia(archive), archive.Close())
}

// ReadRecording reads a file that [Recording.Export] wrote.
func ReadRecording(path string) (*Recording, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not an exported run, or is cut short", path)
	} else if err != nil {
		return nil, err
	}
	defer archive.Close()
	recording, err := readExport(&archive.Reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return recording, nil
}

func readExport(archive *zip.Reader) (*Recording, error) {
	var manifest exportManifest
	text, err := readMember(archive, "manifest.json", 1<<20)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not an exported run: %w", err)
	}
	if manifest.Format > exportFormat {
		return nil, fmt.Errorf("it has format %d, and this rssrun reads up to %d: upgrade rssrun", manifest.Format, exportFormat)
	}
	r := &Recording{}
	if r.wasm, err = readMember(archive, "program.wasm", vm.MaxModuleSize); err != nil {
		return nil, err
	}
	if text, err = readMember(archive, "journal.jsonl", maxJournalBytes); err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var record exportedRecord
		seq := int64(len(r.entries) + 1)
		_ = json.Unmarshal(line, &record) // a bad line leaves no event, which Decode reports
		e, err := state.Decode(journal.Record{Seq: seq, Event: record.Event, Private: record.Private})
		if err == nil && e.Seq != seq {
			err = fmt.Errorf("%w: event %d is missing", journal.ErrDamaged, seq)
		}
		if err != nil {
			return nil, err
		}
		r.entries = append(r.entries, e)
	}
	if _, err := state.Fold(r.entries); err != nil {
		return nil, err
	}
	if len(r.entries) != manifest.Events || vm.Digest(r.wasm) != programOf(r.entries) {
		return nil, fmt.Errorf("%w: its parts do not belong together", journal.ErrDamaged)
	}
	if err := r.readMedia(archive); err != nil {
		return nil, err
	}
	return r, nil
}

// readMember can trust the stated size, because package zip fails a member that outgrows it.
func readMember(archive *zip.Reader, name string, limit int64) ([]byte, error) {
	member, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer member.Close()
	if info, err := member.Stat(); err != nil || info.Size() < 0 || info.Size() > limit {
		return nil, fmt.Errorf("%s is over %d MiB", name, limit>>20)
	}
	data, err := io.ReadAll(member)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", journal.ErrDamaged, name, err)
	}
	return data, nil
}
