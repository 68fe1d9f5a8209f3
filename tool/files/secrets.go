package files

import (
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
)

// secrets are what a model was not shown of a file that it edits. Its markers are
// turned back into them first, so that the edit is one of the real text.
type secrets struct {
	redactor *redact.Redactor
	shown    string // the text, with markers
	spans    []redact.Span
	// meaning is what each marker in shown stands for: itself if the file holds it
	// as text, and nothing if it could be either of two things.
	meaning map[string]string
}

func findSecrets(redactor *redact.Redactor, text string) secrets {
	s := secrets{redactor: redactor, shown: text, spans: redactor.Find(text), meaning: map[string]string{}}
	for _, marker := range redact.Markers(text) {
		s.meaning[marker] = marker
	}
	for _, span := range s.spans {
		secret := text[span.Start:span.End]
		s.define(redactor.Marker(secret), secret)
		s.define(redactor.InCommands().Marker(secret), secret) // the file may have been read with cat
	}
	if len(s.spans) > 0 {
		s.shown = redactor.String(text)
	}
	return s
}

func (s *secrets) define(marker, secret string) {
	if other, found := s.meaning[marker]; found && other != secret {
		secret = ""
	}
	s.meaning[marker] = secret
}

// restore puts the file's secrets in place of their markers in text from a model.
func (f *target) restore(text string) (string, error) {
	if f.redactor == nil {
		return text, nil
	}
	var out strings.Builder
	done := 0
	for at, marker := range redact.Markers(text) {
		if f.meaning[marker] == "" {
			return "", tool.Errorf(tool.InvalidArguments, "%s stands for a secret, but for none that can be found in %s, so nothing "+
				"was written. Markers hold only within one file: read this file again and copy "+
				"them from that. To move a secret between files, use a command", marker, printable(f.path))
		}
		out.WriteString(text[done:at])
		out.WriteString(f.meaning[marker])
		if out.Len() > maxEditBytes {
			return "", tooLarge("the edited file")
		}
		done = at + len(marker)
	}
	text = out.String() + text[done:]
	return text, f.refuseEscapedMarkers(text)
}

// refuseEscapedMarkers looks in restored text for a marker that was not copied as it stood.
func (f *target) refuseEscapedMarkers(text string) error {
	var held map[string]bool // by the file, as text
	for marker := range redact.EscapedMarkers(text) {
		if held == nil {
			held = map[string]bool{}
			for literal := range redact.EscapedMarkers(f.text) {
				held[literal] = true
			}
		}
		if !held[marker] {
			return tool.Errorf(tool.InvalidArguments, "%s stands for a secret, and is escaped or cut short here, so nothing was written. "+
				"Copy it exactly as it was shown", marker)
		}
	}
	return nil
}

// splitsSecret reports whether an offset in the text is inside a secret.
func (s *secrets) splitsSecret(offset int) bool {
	i, _ := slices.BinarySearchFunc(s.spans, offset, func(span redact.Span, offset int) int { return span.Start - offset })
	return i > 0 && offset < s.spans[i-1].End
}

// matches yields where old occurs, each at least step bytes after the last. Part
// of a secret is no match: that would change it unseen, or let it be guessed.
func (f *target) matches(old string, step int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; {
			gap := strings.Index(f.text[at:], old)
			switch at += gap; {
			case gap < 0:
				return
			case f.splitsSecret(at) || f.splitsSecret(at+len(old)):
				at++
			case !yield(at):
				return
			default:
				at += step
			}
		}
	}
}

// A tally counts the markers that a file should show after an edit.
type tally map[string]int

// count adds the markers in text to a tally, each as this file would show it.
func (s *secrets) count(t tally, text string, times int) {
	for _, marker := range redact.Markers(text) {
		if secret := s.meaning[marker]; secret != "" && secret != marker {
			marker = s.redactor.Marker(secret)
		}
		t[marker] += times
	}
}

// afterPatch tallies the secrets that no match of old covers, and those in its replacement.
func (f *target) afterPatch(old, replacement string) tally {
	wanted, spans, count := tally{}, f.spans, 0
	if len(spans) == 0 {
		return nil
	}
	keepBefore := func(offset int) {
		for ; len(spans) > 0 && spans[0].Start < offset; spans = spans[1:] {
			wanted[f.redactor.Marker(f.text[spans[0].Start:spans[0].End])]++
		}
	}
	for at := range f.matches(old, len(old)) {
		keepBefore(at)
		for len(spans) > 0 && spans[0].Start < at+len(old) {
			spans = spans[1:]
		}
		count++
	}
	keepBefore(len(f.text))
	f.count(wanted, replacement, count)
	return wanted
}

// review returns the diff of edits that give the file new bytes, with no secret
// in it. It refuses them if a secret that they keep would no longer be hidden.
func (f *target) review(raw []byte, edits iter.Seq[udiff.Edit], wanted tally) (diff string, err error) {
	if f.redactor == nil {
		return unifiedDiff(f, edits), nil
	}
	after := newDocument(raw)
	text := after.text
	if after.binary() { // a person is shown it all the same
		text = string(raw)
	}
	shown := f.redactor.String(text)
	if len(f.spans) == 0 && shown == text {
		return unifiedDiff(f, edits), nil
	}
	missing := tally{}
	f.count(missing, shown, -1)
	for marker, count := range wanted {
		if missing[marker]+count > 0 {
			return "", tool.Errorf(tool.InvalidArguments, "this edit would leave the secret %s where it is no longer known for one, "+
				"or join other text to it, so nothing was written. Keep its name and what stands next to it, or remove it whole", marker)
		}
	}
	return unifiedDiff(f, slices.Values(smallestEdits(f.shown, shown))), nil
}
