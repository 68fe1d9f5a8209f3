package rules

import (
	"strings"
	"testing"
)

var importCases = map[string]string{
	"@a.md":                               "a.md",
	"See @a.md and\t@b/c.md, twice @a.md": "a.md|b/c.md,",
	"- git: @docs/git.md#branches\n> @quoted.md":  "docs/git.md|quoted.md",
	`@my\ notes.md **@bold.md**`:                  "my notes.md|bold.md**",
	"mail me@a.md, see https://x.org/@a.md, or @": "",
	"`@a.md` `` x ` @b.md `` @c.md":               "c.md",
	"`one\n@a.md` @b.md":                          "b.md",
	"a stray `\n\n@a.md `":                        "a.md",
	"- a stray `\n- @a.md `":                      "a.md",
	"```sh\n@a.md\n\n@b.md\n```\n@c.md":           "c.md",
	"````\n```\n@a.md\n```\n````\n@b.md":          "b.md",
	"~~~\n```\n@a.md\n~~~\n@b.md":                 "b.md",
	"1. ```\n   @a.md\n   ```\n@b.md":             "b.md",
	"```@a.md``` @b.md":                           "b.md",
	"```\n@a.md":                                  "",
	"text\n\n    @a.md\n\n@b.md":                  "b.md",
	"- item\n\n    @a.md\n    - @b.md":            "a.md|b.md",
	"<!--\n@a.md\n\n@b.md --> @c.md":              "c.md",
	"x <!-- @a.md --> @b.md":                      "b.md",
}

func TestFindImports(t *testing.T) {
	for text, want := range importCases {
		if got := strings.Join(findImports(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFindImports(f *testing.F) {
	for text := range importCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, reference := range findImports(text) {
			if reference == "" || strings.ContainsAny(reference, "\n#") {
				t.Errorf("found %q", reference)
			}
		}
		fence := strings.Repeat("`", len(text)+3)
		if got := findImports(fence + "\n" + text + "\n" + fence + "\n@after"); len(got) != 1 || got[0] != "after" {
			t.Errorf("round a fence, found %q", got)
		}
	})
}
