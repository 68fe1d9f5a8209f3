package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"
	"unicode/utf8"
)

// A marker is this prefix, a tag in hexadecimal, and a closing bracket.
const (
	markerPrefix   = "[REDACTED:rss-"
	tagDigits      = 8
	markerAlphabet = "0123456789abcdef:-rst" // in lower case, less the brackets
	markerBytes    = len(markerPrefix) + tagDigits + len("]")
)

// MarkerPattern is a regular expression for a marker.
const MarkerPattern = `\` + markerPrefix + `[0-9a-f]{8}\]`

// NewKey returns a key for [Redactor.WithKey].
func NewKey() []byte { return []byte(rand.Text()) }

// WithKey returns a Redactor whose markers are those of any other with this key.
// Whoever has the key can test guesses at the secret behind a marker.
func (r *Redactor) WithKey(key []byte) *Redactor {
	return &Redactor{rules: r.rules, markerKey: key, place: r.place}
}

// InFile returns a Redactor for the text of one file. Its markers tell secrets apart,
// so that an edit can put each one back. The same secret has another marker in any
// other place, so nobody learns anything by having a guess redacted there.
func (r *Redactor) InFile(path string) *Redactor { return r.in("file " + path) }

// InCommands is [Redactor.InFile] for all that commands print.
func (r *Redactor) InCommands() *Redactor { return r.in("commands") }

func (r *Redactor) in(place string) *Redactor {
	if r == nil {
		return nil
	}
	return &Redactor{rules: r.rules, markerKey: r.markerKey, place: place}
}

// Marker returns what stands for a secret. A Redactor with no place has one marker
// for all secrets, because a loop or a model can choose the text that it is given.
func (r *Redactor) Marker(secret string) string {
	if r.place == "" {
		secret = ""
	} else if !utf8.ValidString(secret) {
		secret = string([]rune(secret)) // the same marker before and after decoding
	}
	mac := hmac.New(sha256.New, r.markerKey)
	mac.Write([]byte(r.place + "\x00" + secret))
	return markerPrefix + hex.EncodeToString(mac.Sum(nil)[:tagDigits/2]) + "]"
}

// Prompt is [Redactor.String] for what the user says. It also returns the secrets by
// their markers, since the user gave them to be used. The host's own keys are not among them.
func (r *Redactor) Prompt(text string) (redacted string, secrets map[string][]byte) {
	r = r.in("prompt")
	spans := r.Find(text)
	for _, span := range spans {
		if secret := text[span.Start:span.End]; r.Known(secret) == secret {
			if secrets == nil {
				secrets = map[string][]byte{}
			}
			secrets[r.Marker(secret)] = []byte(secret)
		}
	}
	return r.replace(text, spans), secrets
}

// Markers yields each marker in text, after its offset.
func Markers(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; ; at += len(markerPrefix) {
			gap := strings.Index(text[at:], markerPrefix)
			if gap < 0 {
				return
			}
			if at += gap; startsWithMarker(text[at:]) && !yield(at, text[at:at+markerBytes]) {
				return
			}
		}
	}
}

func startsWithMarker(text string) bool {
	return len(text) >= markerBytes && text[markerBytes-1] == ']' &&
		strings.HasPrefix(text, markerPrefix) && only(text[len(markerPrefix):markerBytes-1], hexadecimal)
}

// MayOverlapMarker reports whether text, in any case, could be found partly or wholly in a marker.
func MayOverlapMarker(text string) bool {
	return strings.ContainsAny(text, "[]") || strings.Trim(strings.ToLower(text), markerAlphabet) == ""
}
