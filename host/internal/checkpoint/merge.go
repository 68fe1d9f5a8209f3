package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

// mergeText applies to ours the change from base to theirs. As for git, it is not clean
// if the two change the same or neighbouring lines in different ways.
func mergeText(base, ours, theirs []byte) (merged []byte, clean bool) {
	if isBinary(base) || isBinary(ours) || isBinary(theirs) {
		return nil, false
	}
	edits := slices.Concat(lineEdits(base, ours), lineEdits(base, theirs))
	slices.SortFunc(edits, func(a, b udiff.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i].Start <= edits[i-1].End {
			return nil, false
		}
	}
	merged, err := udiff.ApplyBytes(base, edits)
	return merged, err == nil
}

// lineEdits joins edits that touch, so that any two that still do are from different sides.
func lineEdits(before, after []byte) (edits []udiff.Edit) {
	for _, edit := range udiff.Lines(string(before), string(after)) {
		if last := len(edits) - 1; last >= 0 && edits[last].End == edit.Start {
			edits[last].End, edits[last].New = edit.End, edits[last].New+edit.New
		} else {
			edits = append(edits, edit)
		}
	}
	return edits
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// carry applies a change to a version that may have moved on from where the change began.
func (b *batch) carry(c Change, current Version) (result Version, clean bool, err error) {
	switch {
	case current == c.After:
		return current, true, nil
	case c.leftOut() || current.keeping == leftOut:
		return current, false, nil
	case current == c.Before:
		return c.After, true, nil
	case current.isDir() && c.After.isDir():
		return current, true, nil // only its mode is in question
	case current.isDir() && c.Before.isDir():
		return c.After, true, nil
	case !current.isFile() || !c.Before.isFile() || current.keeping != stored || c.Before.keeping != stored || c.After.keeping != stored:
		return current, false, nil
	case !c.After.isFile():
		// Git refreshes an index without staging anything, and it can go all the same.
		if gitPart(c.Path) != "index" {
			return current, false, nil
		}
		same, err := b.stagesTheSame(current, c.Before)
		return c.After, same, err
	}
	if result = current; current.mode == c.Before.mode {
		result.mode = c.After.mode
	}
	if current.digest == c.Before.digest || current.digest == c.After.digest {
		result.digest = c.After.digest
		return result, true, nil
	}
	base, baseErr := b.get(c.Before.digest)
	ours, oursErr := b.get(current.digest)
	theirs, err := b.get(c.After.digest)
	if err := errors.Join(baseErr, oursErr, err); err != nil || c.Before.digest == c.After.digest {
		return result, true, err
	}
	merge := mergeText
	if gitPart(c.Path) == "index" {
		merge = mergeIndex
	}
	merged, clean := merge(base, ours, theirs)
	if clean {
		result.digest, err = b.put(merged)
	}
	return result, clean, err
}

// stagesTheSame compares two versions of git's index.
func (b *batch) stagesTheSame(x, y Version) (bool, error) {
	first, firstErr := b.get(x.digest)
	second, err := b.get(y.digest)
	merged, clean := mergeIndex(first, first, second)
	return clean && bytes.Equal(merged, first), errors.Join(firstErr, err)
}

// carryAll applies a path's changes in turn. If one is not clean, none counts.
func (b *batch) carryAll(changes []Change, current Version) (result Version, clean bool, err error) {
	result = current
	for _, c := range changes {
		if result, clean, err = b.carry(c, result); !clean || err != nil {
			return current, false, err
		}
	}
	return result, true, nil
}

func reversed(changes []Change) []Change {
	back := make([]Change, len(changes))
	for i, c := range changes {
		back[len(changes)-1-i] = c.reverse()
	}
	return back
}
