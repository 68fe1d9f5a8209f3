package checkpoint

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

const stashLog = "/logs/refs/stash"

// A stashEntry is a line of the stash's reflog, less the commit of the entry before it, which git rewrites.
type stashEntry struct{ commit, rest string }

// A stash is a list of entries, the oldest first.
type stash []stashEntry

// readStash returns an empty stash for all but a stored file.
func (b *batch) readStash(log Version) (entries stash, err error) {
	text, err := b.textOf(log)
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			entries = append(entries, stashEntry{fields[1], fields[2]})
		}
	}
	return entries, err
}

// putStash returns the versions of a stash's reflog and ref, which an empty one lacks. Like gives their mode.
func (b *batch) putStash(entries stash, like Version) (log, ref Version, err error) {
	if len(entries) == 0 {
		return log, ref, nil
	}
	var text strings.Builder
	previous := strings.Repeat("0", len(entries[0].commit))
	for _, entry := range entries {
		text.WriteString(previous + " " + entry.commit + " " + entry.rest + "\n")
		previous = entry.commit
	}
	log, ref = like, like
	var logErr error
	log.digest, logErr = b.put([]byte(text.String()))
	ref.digest, err = b.put([]byte(previous + "\n"))
	return log, ref, errors.Join(logErr, err)
}

// carry drops and adds the entries that a change from before to after does.
func (s stash) carry(before, after stash) stash {
	s = slices.DeleteFunc(s, func(e stashEntry) bool { return slices.Contains(before, e) && !slices.Contains(after, e) })
	next := 0
	for _, entry := range after {
		if at := slices.Index(s, entry); at >= 0 {
			next = at + 1
		} else if !slices.Contains(before, entry) {
			s = slices.Insert(s, next, entry)
			next++
		}
	}
	return s
}

// mergeStash plans a stash by its entries if someone else has used it too, since as text their changes always collide.
func (p *plan) mergeStash(name string, history []Change) error {
	refName := refOf(name)
	_, planned := p.steps[name]
	if !planned && !p.conflicts[name] || !p.covers(name) {
		return nil
	}
	log, logErr := p.current(name)
	ref, refErr := p.current(refName)
	if errors.Join(logErr, refErr) != nil || len(history) == 1 && log == history[0].Before && !p.conflicts[refName] {
		return nil // the plan stands, and its steps say what is wrong
	}
	entries, err := p.batch.readStash(log)
	if err != nil || len(entries) == 0 && (log.exists && !log.isFile() || ref.exists) || log.keeping != stored {
		return err
	}
	like := log
	for _, c := range history {
		before, beforeErr := p.batch.readStash(c.Before)
		after, afterErr := p.batch.readStash(c.After)
		entries, err = entries.carry(before, after), errors.Join(err, beforeErr, afterErr)
		if c.After.isFile() {
			like = cmp.Or(like, c.After)
		}
	}
	packed := readText(p.at(strings.TrimSuffix(name, stashLog) + "/packed-refs"))
	if err != nil || len(entries) == 0 && strings.Contains(packed, " refs/stash\n") { // which would then show through
		return err
	}
	wantedLog, wantedRef, err := p.batch.putStash(entries, like)
	for _, c := range []Change{{name, log, wantedLog}, {refName, ref, wantedRef}} {
		delete(p.conflicts, c.Path)
		if p.steps[c.Path] = c; c.Before == c.After {
			delete(p.steps, c.Path)
		}
	}
	return err
}
