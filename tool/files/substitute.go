package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/tool"
)

// A patched is what some substitutions make of a file.
type patched struct {
	raw         []byte
	edits       iter.Seq[udiff.Edit] // of its text
	diff        string
	count, line int // of replacements; of the first
}

// substituteAll makes each substitution, in memory, in what those before it have left.
func (t *toolset) substituteAll(ctx context.Context, f *target, list []substitution) (patched, error) {
	if len(list) == 1 {
		return t.substitute(f, list[0])
	}
	var all patched
	current := *f
	for i, s := range list {
		step, err := t.substitute(&current, s)
		if err == nil && i > 0 {
			err = t.checkAsRead(f, s)
		}
		if failure, ok := errors.AsType[*tool.Error](err); ok {
			lead := fmt.Sprintf("edit %d of %d failed, so none was made", i+1, len(list))
			if i > 0 {
				lead += " (it applies to the text that the earlier edits leave)"
			}
			err = tool.Errorf(failure.Code, "%s: %s", lead, failure.Message)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return patched{}, err
		}
		all.raw, all.count, all.line = step.raw, all.count+step.count, min(cmp.Or(all.line, step.line), step.line)
		current.document = f.decode(step.raw)
		current.secrets = findSecrets(f.redactor, current.text)
	}
	if bytes.Equal(all.raw, f.raw) {
		return patched{}, tool.Errorf(tool.InvalidArguments, "the edits undo each other, so nothing would change")
	}
	var err error
	all.edits = slices.Values(smallestEdits(f.text, current.text))
	all.diff, err = f.review(all.raw, all.edits, nil)
	return all, err
}

// checkAsRead looks for line numbers that fit the file as it was before earlier edits moved its lines.
func (t *toolset) checkAsRead(f *target, s substitution) error {
	old := f.normalize(s.Old)
	if before, _, found := strings.Cut(f.shown, old); found {
		return t.checkCopied(f, proposal{"new_string", f.normalize(s.New), old, lineAt(before, len(before))})
	}
	return nil
}

func (t *toolset) substitute(f *target, s substitution) (patched, error) {
	old, replacement := f.normalize(s.Old), f.normalize(s.New)
	if err := t.checkSubstitution(f, s, old == replacement); err != nil {
		return patched{}, err
	}
	realOld, err := f.restore(old)
	if err != nil {
		return patched{}, err
	}
	realReplacement, err := f.restore(replacement)
	if err != nil {
		return patched{}, err
	}
	first, count := firstAndCount(f.matches(realOld, len(realOld)))
	switch {
	case count == 0 && hasNumbers(old) && (!hasNumbers(f.shown) || strings.Contains(f.shown, withoutNumbers(old))):
		return patched{}, tool.Errorf(tool.NoMatch, "old_string does not occur in %s: it has %s, in new_string too", printable(f.path), numbersAreNotText)
	case f.stale() && (count != 1 || splitsWord(f.text, first) || splitsWord(f.text, first+len(realOld))):
		// The change may be in the very text that was meant: "limit = 3" also matches a new "limit = 30".
		return patched{}, staleError(f.path, "changed")
	case count == 0:
		return patched{}, t.noMatch(f, old)
	case !*s.ReplaceAll:
		if err := checkUnique(f, realOld, count); err != nil {
			return patched{}, err
		}
	}
	done := patched{edits: replacements(f, realOld, realReplacement), count: count, line: lineAt(f.text, first)}
	if err := t.checkCopied(f, proposal{"new_string", replacement, old, done.line}); err != nil {
		return patched{}, err
	}
	ending := ""
	if strings.Contains(s.New, "\r\n") && !strings.Contains(s.Old, "\r\n") {
		ending = "\r\n" // asked for, and not merely copied from old_string
	}
	if done.raw, err = f.apply(done.edits, ending); err != nil {
		return patched{}, err
	}
	done.diff, err = f.review(done.raw, done.edits, f.afterPatch(realOld, replacement))
	return done, err
}

// checkSubstitution refuses one that could not change the file, whatever text that has.
func (t *toolset) checkSubstitution(f *target, s substitution, sameText bool) error {
	switch {
	case f.normalize(s.Old) == "":
		return tool.Errorf(tool.InvalidArguments, "old_string is empty. To insert, give the text beside the place "+
			"and repeat it in new_string; to create or fill a file, use write_file")
	case !f.exists():
		return t.withSuggestion(f.path, fs.ErrNotExist)
	case f.binary():
		return binaryError(f.path, int64(len(f.raw)), f.format)
	case sameText && s.Old != s.New:
		return tool.Errorf(tool.InvalidArguments, "old_string and new_string differ only in line endings. %s", endingsAreKept)
	case sameText:
		return tool.Errorf(tool.InvalidArguments, "old_string and new_string are the same text, so nothing would change")
	}
	return nil
}

// splitsWord reports whether an offset lies inside a name or a number.
func splitsWord(text string, offset int) bool {
	inWord := func(r rune, _ int) bool { return r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && !isCJK(r) }
	return inWord(utf8.DecodeLastRuneInString(text[:offset])) && inWord(utf8.DecodeRuneInString(text[offset:]))
}

func firstAndCount(offsets iter.Seq[int]) (first, count int) {
	for at := range offsets {
		if count++; count == 1 {
			first = at
		}
	}
	return first, count
}

// replacements yields the edits that replace each old in a file, from left to
// right. What the two strings share is left out, and so keeps its bytes.
func replacements(f *target, old, replacement string) iter.Seq[udiff.Edit] {
	edits := smallestEdits(old, replacement)
	return func(yield func(udiff.Edit) bool) {
		for at := range f.matches(old, len(old)) {
			for _, edit := range edits {
				if !yield(udiff.Edit{Start: at + edit.Start, End: at + edit.End, New: edit.New}) {
					return
				}
			}
		}
	}
}

// checkUnique counts matches that overlap too: either might be the one meant.
func checkUnique(f *target, old string, count int) error {
	const most = 10
	var lines []string
	for at := range f.matches(old, 1) {
		if len(lines) == most {
			lines = append(lines, "…")
			break
		}
		lines = append(lines, strconv.Itoa(lineAt(f.text, at)))
	}
	if len(lines) == 1 {
		return nil
	}
	return tool.Errorf(tool.AmbiguousMatch, "old_string occurs %d times in %s, at lines %s. Include more of the lines "+
		"around the one you mean, or set replace_all", max(len(lines), count), printable(f.path), strings.Join(lines, ", "))
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
