package textfile

import (
	"strings"
	"testing"
)

type sample struct {
	Name  string `toml:"name"`
	Turns []struct {
		Count int `toml:"count"`
	} `toml:"turn"`
}

func TestAMistakeInTOMLIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\nname\u00a0= 'a'":      "f:2: U+00A0 cannot",
		"name =\u00a0'a'":        "f:1: U+00A0 cannot",
		"name = 'é'\u00a0":       "f:1: U+00A0 cannot",
		"# é\n\u200bname = 'a'":  "f:2: U+200B cannot",
		"name = “a”":             "f:1: U+201C '“' cannot",
		"name ＝ 'a'":             "f:1: U+FF1D '＝' cannot",
		"[[turn]]\u00a0":         "f:1: U+00A0 cannot",
		"nam = 'a'":              `f:1: unknown key "nam"; the keys are name, turn`,
		"[[turn]]\nname = 'a'":   `f:2: unknown key "turn.name"; this table has count;`,
		"[[turn]]\ncount = '1'":  "f:2: turn.count: takes a whole number",
		"[[turn]]\n[[Turn]]":     `f: "Turn" and "turn" are the same key`,
		"turn = 1":               "f:1: turn: takes tables, each under a line [[turn]]",
		"name = 'a'\nname = 'b'": "f:2: name: key name is already defined",
	} {
		if err := DecodeTOML("f", []byte(text), new(sample)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestWrongQuotesEarnAdvice(t *testing.T) {
	for text, want := range map[string]string{
		`name = gpt-5`:        "text goes in quotes",
		`name = text-1`:       "text goes in quotes",
		`name = "C:\Users"`:   "single quotes",
		`name = "C:\Windows"`: "single quotes",
	} {
		if err := DecodeTOML("f", []byte(text), new(sample)); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAMistakeInJSONIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\u00a0\"a\": 1}": "f:2: the file must hold one JSON value: U+00A0 cannot",
		"{“a”: 1}":           "U+201C",
		"{\"é\": 1,\n}":      "f:2: the file must hold one JSON value: invalid character '}'",
		"\"é":                "unexpected end",
		"":                   "f:1:",
	} {
		if _, err := CompactJSON("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
