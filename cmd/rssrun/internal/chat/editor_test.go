package chat

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/redact"
)

const pasteStart, pasteEnd = ansi.BracketedPasteStart, ansi.BracketedPasteEnd

// entered returns the lines that a console makes of what a terminal sends.
func entered(history *History, sent string) []string { return enteredIn("", history, sent) }

func enteredIn(dir string, history *History, sent string) (lines []string) {
	c := newConsole(display.NewScreen(io.Discard), history, (&completer{dir: dir}).complete)
	go func() {
		c.readKeys(strings.NewReader(sent))
		close(c.inputs)
	}()
	for input := range c.inputs {
		if input.Action == Say {
			lines = append(lines, input.Text)
		}
	}
	return lines
}

func TestKeysBecomeLines(t *testing.T) {
	large, long := strings.Repeat("\tcode ␊ \x07\n", 5000), strings.Repeat("é", 4500)
	for name, test := range map[string]struct {
		sent string
		want []string
	}{
		"any line ending":              {"a\r\nb\nc\r", []string{"a", "b", "c"}},
		"editing":                      {"日本x\x7f\x1b[D語\x1bOH<\x1b[4~>\r", []string{"<日語本>"}},
		"unknown keys are lost":        {"a\x1b[15~b\xffc\r", []string{"abc"}},
		"a paste is one line":          {"see " + pasteStart + "a\rb\r\n" + pasteEnd + "!\r", []string{"see a\nb\n!"}},
		"a large paste, recalled":      {pasteStart + large + pasteEnd + "\r\x1b[A!\r", []string{large, large + "!"}},
		"a long line is whole":         {long + "\r", []string{long}},
		"Ctrl-C loses nothing":         {"a\x03b\r\x1b[A\x1b[A\r", []string{"b", "a"}},
		"a backslash, and Shift-Enter": {"a\\\rb\x1b[13;2uc\r", []string{"a\nb\nc"}},
		"Up moves among rows first":    {"old\ra\x1b\rb\x1b[A!\r", []string{"old", "a!\nb"}},
		"Down returns to the draft":    {"old\rnew\x1b[A\x1b[B!\r", []string{"old", "new!"}},
		"an emoji is one character":    {"a👩‍💻\x1b[Db\r", []string{"ab👩‍💻"}},
		"Ctrl-R searches":              {"red fox\rblue jay\r\x12FOX\r!\r", []string{"red fox", "blue jay", "red fox!"}},
		"a command is completed":       {"/rew\t\r/mode rea\r\r/mode\r", []string{"/rewind ", "/mode read-only ", "/mode"}},
		"Up passes over commands":      {"one\r/re\x03\x1b[A\x1b[A\r", []string{"one", "one"}},
		"Alt-Enter":                    {"a\x1b\rb\r", []string{"a\nb"}},
	} {
		if got := entered(&History{}, test.sent); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %.80q, want %.80q", name, got, test.want)
		}
	}
}

func TestHistoryOutlivesAChatWithoutItsSecrets(t *testing.T) {
	const secret = "a-key-of-our-own-12345"
	path := filepath.Join(t.TempDir(), "history")
	open := func() *History {
		history, err := ReadHistory(path, redact.New(secret))
		if err != nil {
			t.Fatal(err)
		}
		return history
	}
	entered(open(), "one\x1b\rtwo\ruse "+secret+"\r")
	got := entered(open(), "\x1b[A\r\x1b[A\x1b[A\r")
	if !strings.HasPrefix(got[0], "use ") || strings.Contains(got[0], secret) || got[1] != "one\ntwo" {
		t.Errorf("recalled %q", got)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file: %v, %v", info, err)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a\x1b[D\x14\x17" + pasteStart + "b\t" + pasteEnd + "\x1b[A\r\x10\x0b\x1bé/r\t\x12@\x1b[B")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, sent string) {
		splitWords(sent)
		for _, line := range enteredIn(dir, &History{}, sent) {
			if !utf8.ValidString(line) {
				t.Errorf("%q entered %q", sent, line)
			}
		}
	})
}
