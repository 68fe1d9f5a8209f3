package gc

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/journal"
)

// A Meter weighs what is stored for one owner, again and again: journals, artifacts and
// drafts. It remembers the runs that have not changed. It is not safe for concurrent use.
type Meter struct {
	Stores *Stores
	Owner  string

	runs  map[string]weight // the top runs, by id
	links map[string]link   // their pieces, by digest
}

// A weight is that of a top run with its children.
type weight struct {
	seq   int64 // 0 while the run can grow between its commits
	bytes int64
	// inherited are the artifacts of removed runs that this one keeps alive, by their owner.
	inherited map[string]int64
	pieces    []string
}

// Measure returns the bytes.
func (m *Meter) Measure(ctx context.Context) (total int64, _ error) {
	s := m.Stores
	runs, err := s.Store.List(ctx, journal.Filter{Owner: m.Owner})
	if err != nil {
		return 0, err
	}
	now, inherited := make(map[string]weight, len(runs)), map[string]int64{}
	for _, run := range runs {
		now[run.ID] = m.runs[run.ID]
	}
	var removals bool // which leave artifacts to other runs
	for id := range m.runs {
		if _, kept := now[id]; !kept {
			removals = true
		}
	}
	for _, run := range runs {
		w := now[run.ID]
		if w.seq != run.LastSeq {
			if w.bytes, err = s.sizeOfTree(ctx, run.ID); err != nil {
				return 0, err
			}
		}
		if w.seq == 0 || removals {
			w.inherited, w.pieces = s.inheritedBy(ctx, run.ID, now)
		}
		if w.seq = run.LastSeq; run.Status == journal.Running {
			w.seq = 0
		}
		now[run.ID], total = w, total+w.bytes
		maps.Copy(inherited, w.inherited)
	}
	for _, bytes := range inherited {
		total += bytes
	}
	for _, id := range s.Drafts.List() {
		if slices.ContainsFunc(s.Drafts.Runs(id), func(run string) bool { return now[run].bytes > 0 }) {
			total += s.Drafts.Size(id)
		}
	}
	m.runs = now
	return total + m.weighPieces(ctx, runs), nil
}

func (s *Stores) sizeOfTree(ctx context.Context, id string) (int64, error) {
	records, err := s.Store.Size(ctx, id)
	children, listErr := s.Store.List(ctx, journal.Filter{Parent: id})
	output, _ := s.Artifacts.Size(id) // what cannot be read must not stop all of the owner's runs
	total := records + output
	err = errors.Join(err, listErr)
	for i := 0; err == nil && i < len(children); i++ {
		var size int64
		size, err = s.sizeOfTree(ctx, children[i].ID)
		total += size
	}
	return total, err
}

func (s *Stores) inheritedBy(ctx context.Context, id string, kept map[string]weight) (sizes map[string]int64, pieces []string) {
	first, err := s.runs().Entry(ctx, id, 1)
	if err != nil {
		return nil, nil // it is damaged, or has just been removed
	}
	for _, ancestor := range first.Setup.Ancestors {
		if _, counted := kept[ancestor]; counted {
			continue
		}
		if sizes == nil {
			sizes = map[string]int64{}
		}
		sizes[ancestor], _ = s.Artifacts.Size(ancestor)
	}
	return sizes, first.Setup.Shared.Digests()
}
