package journal

import (
	"context"
	"iter"
	"net/url"
	"slices"
	"strings"
)

// An Indexer is a [Store] that keeps a run's Workspace, Labels and Text, and whose List holds to all of a
// [Filter]. It is optional: on any other store, the host reads each run's first record to answer such a filter.
type Indexer interface {
	// Unindexed returns up to limit runs that are not Indexed, since an earlier release
	// stored them. They are one owner's, or anyone's if owner is empty.
	Unindexed(ctx context.Context, owner string, limit int) ([]Run, error)
	// Index stores the Title, Workspace, Labels and Text of runs. It passes over those that are gone.
	Index(ctx context.Context, runs []Run) error
}

// NeedsIndex reports whether the filter has a Workspace, Labels or a Search.
func (f Filter) NeedsIndex() bool { return f.Workspace != "" || f.Labels != "" || f.Search != "" }

// EachLabel yields the key and the value of each of the filter's Labels.
func (f Filter) EachLabel() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		labels, _ := url.ParseQuery(f.Labels)
		for key, values := range labels {
			for _, value := range values {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// Finds reports whether a run meets the filter's Workspace, Labels and Search.
func (f Filter) Finds(run Run) bool {
	for key, value := range f.EachLabel() {
		if found, ok := run.Labels[key]; !ok || found != value {
			return false
		}
	}
	text := FoldText(run.Text)
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	return (f.Workspace == "" || f.Workspace == run.Workspace) && !slices.ContainsFunc(strings.Fields(FoldText(f.Search)), lacks)
}

// FoldText returns text as a search compares it: in one case, as valid UTF-8 with no NUL.
func FoldText(text string) string {
	return strings.ToLower(strings.ToUpper(strings.ReplaceAll(text, "\x00", "\ufffd"))) // upper first, so that ς is σ
}
