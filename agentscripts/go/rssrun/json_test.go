package rssrun

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// agree checks that a Value reads as encoding/json read the same text.
func agree(t *testing.T, got Value, want any) {
	t.Helper()
	same := got.Exists() == (want != nil)
	switch want := want.(type) {
	case bool:
		same = same && got.Bool() == want
	case float64:
		same = same && got.Float() == want
	case string:
		same = same && got.String() == want
	case map[string]any:
		for name, field := range want {
			agree(t, got.Get(name), field)
		}
	case []any:
		items := got.Items()
		if same = same && len(items) == len(want); same {
			for i, item := range want {
				agree(t, items[i], item)
			}
		}
	}
	if !same {
		t.Fatalf("%q does not read as %#v", string(got), want)
	}
}

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -2.5e3, true, null, {"b:,": "]}"}], "a\u0062": "", "a": [[]]} `,
		`"\ud83d\ude00 \ud83d \ud83d\n \"\\\/\b\f\n\r\t é \u0000"`,
		`[{}, [], ""]`, `{"cut`, `["\`, `"\u12"`, `{"a":}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := Value(text)
		_, _, _ = value.String(), value.Items(), value.Get("a") // broken text must not panic
		if own := (fields{"a", Value(strings.Clone(text))}); own.take("a") != value.String() || own.Get("a") != "" {
			t.Fatalf("%q is another text when it is taken", text)
		}
		var want any
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		agree(t, value, want)

		var again any
		if err := json.Unmarshal([]byte(JSON(want)), &again); err != nil {
			t.Fatalf("encoding %q gave %q: %v", text, string(JSON(want)), err)
		}
		agree(t, value, again)
	})
}

func TestObjectsEncodeInOneOrder(t *testing.T) {
	got := JSON(Object{"z": []string{"\xff"}, "a": Value(""), "m": 3})
	if want := "{\"a\":null,\"m\":3,\"z\":[\"\ufffd\"]}"; string(got) != want {
		t.Fatalf("got %s, want %s", string(got), want)
	}
}
