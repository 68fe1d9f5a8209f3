package redact

import (
	"io"
	"slices"
	"strings"
	"unsafe"
)

// A Writer redacts a stream, with the same result however it is cut into
// writes. It holds back only what may yet turn out to be a secret. It is not
// safe for concurrent use.
type Writer struct {
	redactor *Redactor // nil if there is nothing to find
	next     io.Writer
	scanner  scanner
	text     []byte // a little that was passed on, for rules that look back, and then what is held
	passed   int    // how much of text
	retryAt  int    // the length of text that is worth another scan
	out      []byte
}

// Writer returns a Writer that redacts like [Redactor.String].
func (r *Redactor) Writer(next io.Writer) *Writer {
	if r == nil {
		return &Writer{next: next}
	}
	now := r.rules.current()
	return &Writer{redactor: r, next: next, scanner: scanner{keys: now.keys, sieve: &now.all}}
}

// KnownWriter returns a Writer that redacts like [Redactor.Known].
func (r *Redactor) KnownWriter(next io.Writer) *Writer {
	if r == nil || len(r.rules.current().keys) == 0 {
		return &Writer{next: next}
	}
	now := r.rules.current()
	return &Writer{redactor: r, next: next, scanner: scanner{keys: now.keys, sieve: &now.known}}
}

func (w *Writer) Write(p []byte) (int, error) {
	const maxStep = 64 << 10
	if w.redactor == nil {
		return w.next.Write(p)
	}
	for done := 0; done < len(p); done += maxStep {
		w.text = append(w.text, p[done:min(done+maxStep, len(p))]...)
		if len(w.text) < w.retryAt {
			continue
		}
		if err := w.pass(); err != nil {
			return done, err
		}
	}
	return len(p), nil
}

// Flush passes on all that cannot be the start of a secret, such as a prompt.
// Any word might begin a private key that has lost its header; Flush does not wait to see.
func (w *Writer) Flush() error {
	w.scanner.hasty = true
	defer func() { w.scanner.hasty = false }()
	return w.pass()
}

// Peek returns what writing more and then a Flush would pass on, and leaves w as it is.
func (w *Writer) Peek(more []byte) string {
	if w.redactor == nil {
		return string(more)
	}
	var passed strings.Builder
	trial := *w
	trial.next, trial.text, trial.out = &passed, slices.Concat(w.text, more), nil
	_ = trial.Flush() // a Builder cannot fail
	return passed.String()
}

// Close passes on what is left, and does not close the next writer.
func (w *Writer) Close() error {
	w.scanner.final = true
	err := w.pass()
	*w = Writer{redactor: w.redactor, next: w.next, scanner: scanner{keys: w.scanner.keys, sieve: w.scanner.sieve}}
	return err
}

func (w *Writer) pass() error {
	s := &w.scanner
	// A copy would double the cost. The view is not used once text has changed.
	s.text = unsafe.String(unsafe.SliceData(w.text), len(w.text)) //nolint:gosec // see above
	w.out = w.out[:0]
	for span, found := s.next(); found; span, found = s.next() {
		w.out = append(w.out, w.text[min(w.passed, span.Start):span.Start]...)
		w.out = append(w.out, w.redactor.Marker(s.text[span.Start:span.End])...)
		w.passed = max(w.passed, span.End)
	}
	clean := w.text[w.passed:max(w.passed, s.hold)]
	w.passed += len(clean)
	if len(w.out) > 0 {
		w.out = append(w.out, clean...)
		clean = w.out
	}
	var err error
	if len(clean) > 0 {
		_, err = w.next.Write(clean)
	}
	w.forget()
	return err
}

// forget drops the text that no rule will look at again.
func (w *Writer) forget() {
	s := &w.scanner
	if n := min(s.at, w.passed) - maxBehind; n > maxBehind {
		w.text = append(w.text[:0], w.text[n:]...)
		w.passed, s.at, s.block.until, s.block.tried = w.passed-n, s.at-n, s.block.until-n, s.block.tried-n
	}
	// Scanning a long secret afresh for each small write would take quadratic time.
	w.retryAt = 0
	if waiting := len(w.text) - s.at; waiting > maxBehind {
		w.retryAt = len(w.text) + waiting/2
	}
}
