package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

// A Summary describes a stored conversation as of one run, by default its newest.
// Conversations that branch, as a fork does, share their earlier runs.
type Summary struct {
	// Summary is that run's own. Its ID is the one to give to [Reopen].
	host.Summary
	// Earlier is the conversation up to the run that this one continues, or nil if there is none or it was removed.
	Earlier *Summary
	// First is the id of the oldest run that is kept, and Topic the first line of the first prompt.
	First, Topic string
	// Runs counts them, and TotalCost is what they cost together.
	Runs      int
	TotalCost float64
}

// State returns one of [States].
func (s *Summary) State() string { return StateOf(s.Info) }

// StateOf is [Summary.State] for any run.
func StateOf(s host.Info) string {
	switch {
	case s.Damaged:
		return "damaged"
	case s.Crashed:
		return "crashed"
	default:
		return string(s.Status)
	}
}

// States lists the statuses of the journal, and those of a run whose driver died or whose journal cannot be read.
func States() []string {
	return []string{"queued", "running", "suspended", "crashed", "completed", "failed", "cancelled", "damaged"}
}

// WaitsFor returns "approval", "input", "signal", "timer" or "resume", with any detail, or "" if the run waits for none.
func (s *Summary) WaitsFor() (what, detail string) {
	if wait := s.Wait; wait != nil && !s.Crashed && s.Status != journal.Queued && (s.Outcome == nil || s.Outcome.Wait != nil) {
		return describeWait(*wait)
	}
	if !s.Crashed && (s.Status != journal.Suspended || s.Outcome == nil) {
		return "", ""
	}
	var cause host.Error
	if s.Outcome != nil && s.Outcome.Error != nil {
		cause = *s.Outcome.Error
	}
	switch {
	case s.Question != "" || cause.Code == host.CodeApproval:
		return "approval", cmp.Or(s.Question, cause.Message)
	case cause.Code == host.CodeInput:
		return "input", ""
	case cause.Code == host.CodeShutdown:
		return "resume", ""
	default:
		return "resume", cause.Message
	}
}

func describeWait(wait host.Wait) (what, detail string) {
	if detail = strings.Join(wait.Signals, " or "); !wait.Until.IsZero() {
		detail = strings.TrimSpace(detail + " until " + wait.Until.Local().Format(time.DateTime))
	}
	switch {
	case len(wait.Signals) > 0:
		return "signal", detail
	case wait.Input:
		return "input", detail
	default:
		return "timer", detail
	}
}

// A Filter selects conversations by their newest run. The zero Filter selects all.
type Filter struct {
	// Workspace is a folder, by any path. With Below, the workspaces inside it count too.
	Workspace string
	Below     bool
	// States holds any of [States].
	States []string
	// Model is part of its name. Text is part of any run's title or answer. Case does not count.
	Model, Text string
	// Since and Before bound when the run last did something.
	Since, Before time.Time
	// EachRun also lists the runs that another continues, and has Text look at the run alone.
	EachRun bool
	// Limit is the most to list; 0 is all.
	Limit int
}

// List returns conversations, the one with the newest run first. Children are no part of it.
func List(ctx context.Context, h *host.Host, filter Filter) (list []*Summary, err error) {
	if filter.Workspace != "" {
		filter.Workspace = realpath.Of(filter.Workspace)
	}
	chains, continued, paths := chains{h, map[string]*Summary{}}, map[string]bool{}, realPaths{}
	for run, err := range h.Summaries(ctx, journal.Filter{}) {
		if err != nil {
			return nil, err
		}
		if continued[run.Continues] = true; continued[run.ID] && !filter.EachRun || !filter.selects(run, paths) {
			continue
		}
		summary, err := chains.upTo(ctx, run)
		if err != nil {
			return nil, err
		}
		if filter.findsText(summary) {
			if list = append(list, summary); len(list) == filter.Limit {
				break
			}
		}
	}
	return list, nil
}

func (f *Filter) selects(run host.Summary, paths realPaths) bool {
	if f.Workspace != "" {
		if workspace := paths.of(run.Workspace); workspace != f.Workspace && (!f.Below || !realpath.Within(workspace, f.Workspace)) {
			return false
		}
	}
	return (len(f.States) == 0 || slices.Contains(f.States, StateOf(run.Info))) && mentions(run.Model, f.Model) &&
		!run.Updated.Before(f.Since) && (f.Before.IsZero() || run.Updated.Before(f.Before))
}

func (f *Filter) findsText(s *Summary) bool {
	for ; s != nil; s = s.Earlier {
		if mentions(s.Title, f.Text) || s.Outcome != nil && mentions(s.Outcome.Text, f.Text) {
			return true
		}
		if f.EachRun {
			break
		}
	}
	return false
}

func mentions(text, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// realPaths resolves each stored path once. A workspace may have moved, and left a symlink behind.
type realPaths map[string]string

func (p realPaths) of(path string) string {
	if path != "" && p[path] == "" {
		p[path] = realpath.Of(path)
	}
	return p[path]
}

// chains joins runs to those that they continue, and follows each link once.
type chains struct {
	host  *host.Host
	known map[string]*Summary
}

func (c chains) upTo(ctx context.Context, run host.Summary) (*Summary, error) {
	if s := c.known[run.ID]; s != nil {
		return s, nil
	}
	s := &Summary{Summary: run, First: run.ID, Topic: run.Title, Runs: 1, TotalCost: run.Cost}
	c.known[run.ID] = s
	if run.Continues == "" {
		return s, nil
	}
	before, err := c.host.Summary(ctx, run.Continues)
	if errors.Is(err, journal.ErrNotFound) || err == nil && before.Created.After(run.Created) { // or its id was used again
		return s, nil
	} else if err != nil {
		return nil, err
	}
	if s.Earlier, err = c.upTo(ctx, before); err != nil {
		return nil, err
	}
	s.First, s.Topic = s.Earlier.First, cmp.Or(s.Earlier.Topic, s.Topic)
	s.Runs, s.TotalCost = s.Earlier.Runs+1, s.Earlier.TotalCost+s.Cost
	return s, nil
}
