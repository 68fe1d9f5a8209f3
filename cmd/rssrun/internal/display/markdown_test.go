package display

import (
	"strings"
	"testing"
)

// marked renders Markdown with each styled span as {style:text}.
func marked(text string) string {
	var out strings.Builder
	var state markdown
	for line := range strings.SplitSeq(text, "\n") {
		var spans []span
		spans, state = state.render(line)
		for _, span := range spans {
			if span.style == plain || span.text == "" {
				out.WriteString(span.text)
			} else {
				out.WriteString("{" + string(span.style) + ":" + span.text + "}")
			}
		}
		out.WriteByte('\n')
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func TestMarkdownIsStyled(t *testing.T) {
	for text, want := range map[string]string{
		"## Title":                      "{1;4:Title}",
		"**a** and **b `c`**, *d*, _e_": "{1:a} and {1:b }{1;36:c}, {3:d}, {3:e}",
		"***a*** and ***b***":           "{1;3:a} and {1;3:b}",
		"`*a*` and ``b`c``":             "{36:*a*} and {36:b`c}",
		"> - a\n  2. b":                 "{2:│ }{2:◦ }a\n{2:  2. }b",
		"````\n# a\n```\n````\n*b*":     "{2:````}\n{36:# a}\n{36:```}\n{2:````}\n{3:b}",
	} {
		if got := marked(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkdownIsLeftAlone(t *testing.T) {
	for _, text := range []string{"2*3*4", "a * b * c", "snake_case_name", "__init__.py", "*.go and *.md", "**/a and b/**", "#1", "**open", "f(*args, **kwargs)"} {
		if got := marked(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTheFooterCountsColumnsAndKeepsTextInert(t *testing.T) {
	var out strings.Builder
	screen := &Screen{out: &out, styled: true}
	screen.OpenFooter(func() (int, int) { return 8, 24 })
	screen.ShowEntry(Entry{Prompt: "> ", Before: "日本語語e\u0301", After: "x"})
	if want := "日本語\r\n語e\u0301x " + wrapOn + "\r\x1b[3C"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end %q", out.String(), want)
	}
	screen.stream(span{plain, "**\x1b]0;a\x07**\n`\x1b]0;b"})
	if got := out.String(); strings.Contains(got, "\x1b]") || !strings.Contains(got, "␛]0;a") {
		t.Errorf("got %q", got)
	}
}
