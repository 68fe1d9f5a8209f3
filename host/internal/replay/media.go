package replay

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

const mediaFolder = "media/"

// references returns the images and PDFs that entries refer to, by digest.
func references(entries []*state.Entry) map[string]*provider.Media {
	found := map[string]*provider.Media{}
	add := func(parts []provider.Part) {
		for _, part := range parts {
			if part.Media != nil {
				found[part.Media.Digest] = part.Media
			}
		}
	}
	for _, message := range entries[0].Setup.History {
		add(message.Parts)
	}
	for _, e := range entries {
		if add(e.Attachments); e.Result != nil {
			add(e.Result.Parts)
		}
		if e.Splice != nil {
			for _, draft := range e.Splice.Messages {
				add(draft.Parts)
			}
		}
	}
	return found
}

// storedMedia reads nothing yet, since a replay needs only the references.
func storedMedia(entries []*state.Entry, scope *artifacts.Scope) map[string]func() ([]byte, error) {
	loaders := map[string]func() ([]byte, error){}
	for digest, reference := range references(entries) {
		loaders[digest] = func() ([]byte, error) { return mediastore.Load(scope, reference) }
	}
	return loaders
}

func (r *Recording) exportMedia(archive *zip.Writer) error {
	for _, digest := range slices.Sorted(maps.Keys(r.media)) {
		data, err := r.media[digest]()
		if errors.Is(err, artifacts.ErrNotFound) {
			continue // the run replays without it
		} else if err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: mediaFolder + digest, Method: zip.Store}) // it is compressed already
		if err == nil {
			_, err = member.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Recording) readMedia(archive *zip.Reader) error {
	r.media = map[string]func() ([]byte, error){}
	total := 0
	for digest := range references(r.entries) {
		data, err := readMember(archive, mediaFolder+digest, media.MaxPDFBytes)
		switch total += len(data); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case total > maxJournalBytes:
			return fmt.Errorf("its images and PDFs are over %d MiB", maxJournalBytes>>20)
		case media.Digest(data) != digest:
			return fmt.Errorf("%w: %s%.64q is altered", journal.ErrDamaged, mediaFolder, digest)
		}
		r.media[digest] = func() ([]byte, error) { return data, nil }
	}
	return nil
}
