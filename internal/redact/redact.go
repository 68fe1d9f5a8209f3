// Package redact replaces secrets in text with markers.
//
// It guards against a secret being shown by accident. It cannot stop a program
// that sets out to disguise one.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// A Redactor finds secrets. It is safe for concurrent use, and a nil one finds none.
type Redactor struct {
	rules     *ruleSource
	markerKey []byte
	place     string // see [Redactor.InFile]
}

type rules struct {
	keys       []string // the host's own, longest first
	known, all sieve
	learned    *[]string // what [Learn] had been told when these were made
}

// New returns a Redactor that also knows the host's own keys. Those too short
// or plain to be keys, such as "ollama", are ignored.
func New(secrets ...string) *Redactor {
	return &Redactor{rules: &ruleSource{given: slices.Clone(secrets)}, markerKey: NewKey()}
}

func newRules(secrets []string) *rules {
	r := new(rules)
	for _, secret := range secrets {
		for key := range strings.Lines(secret) {
			if key = strings.TrimSpace(key); isKey(key) {
				quoted, _ := json.Marshal(key) // a string cannot fail
				r.keys = append(r.keys, key, string(quoted[1:len(quoted)-1]), url.QueryEscape(key))
			}
		}
	}
	slices.SortFunc(r.keys, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.keys = slices.Compact(r.keys)
	r.all = *patternSieve()
	for _, key := range r.keys {
		r.known.add(laneKey, key)
		r.all.add(laneKey, key)
	}
	return r
}

// isKey tells a key from what people give a server that needs none.
func isKey(key string) bool {
	if len(key) < 8 || strings.Contains(key, markerPrefix) {
		return false
	}
	if hasAny(key, digit) {
		return !only(key, digit) || len(key) >= 12
	}
	return len(key) >= 12 && !containsFold(key, "needed", "required", "placeholder", "your")
}

// A Span is where a secret lies in a text. It never holds a line break.
type Span struct{ Start, End int }

// Find returns the secrets in text, in order.
func (r *Redactor) Find(text string) []Span {
	if r == nil {
		return nil
	}
	now := r.rules.current()
	return now.find(&now.all, text)
}

func (r *rules) find(by *sieve, text string) (spans []Span) {
	s := scanner{keys: r.keys, sieve: by, text: text, final: true}
	for span, found := s.next(); found; span, found = s.next() {
		spans = append(spans, span)
	}
	return spans
}

// String replaces each secret in text with its marker. Lines keep their
// numbers, and markers are left as they are.
func (r *Redactor) String(text string) string { return r.replace(text, r.Find(text)) }

// Known is String for the host's own keys alone.
func (r *Redactor) Known(text string) string {
	if r == nil {
		return text
	}
	now := r.rules.current()
	if len(now.keys) == 0 {
		return text
	}
	return r.replace(text, now.find(&now.known, text))
}

func (r *Redactor) replace(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, span := range spans {
		out.WriteString(text[done:span.Start])
		out.WriteString(r.Marker(text[span.Start:span.End]))
		done = span.End
	}
	out.WriteString(text[done:])
	return out.String()
}
