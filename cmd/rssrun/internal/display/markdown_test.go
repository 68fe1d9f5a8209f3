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
	screen.ShowEntry(Entry{Question: "日本語👩‍💻e\u0301", Prompt: "> ", Rows: []string{"語x"}, Column: 2, Choices: []Choice{{Label: "\x1b]0;c"}}})
	if want := "\x1b[1A\x1b[4C"; !strings.HasSuffix(out.String(), want) || !strings.Contains(out.String(), "日本語👩‍💻\x1b[0m\r\n") {
		t.Errorf("got %q, want it to end %q", out.String(), want)
	}
	screen.showLive("50%\r\x1b]0;d\x07done\u009b\n", "")
	screen.stream(span{plain, "**\x1b]0;a\x07**\n`\x1b]0;b"})
	if got := out.String(); strings.Contains(got, "\x1b]") || strings.Contains(got, "\u009b") || !strings.Contains(got, "    done") || !strings.Contains(got, "␛]0;a") {
		t.Errorf("got %q", got)
	}
}
