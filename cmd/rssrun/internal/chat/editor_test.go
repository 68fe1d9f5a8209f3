package chat

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/redact"
)

// entered returns the lines that a console makes of what a terminal sends.
func entered(history *History, sent string) (lines []string) {
	c := &Console{screen: display.NewScreen(io.Discard), history: history, editor: newEditor(history)}
	keys := keyReader{source: bufio.NewReaderSize(strings.NewReader(sent), len(sent))}
	for pressed, err := keys.read(); err == nil; pressed, err = keys.read() {
		input := c.apply(pressed)
		if c.show(); input != nil && input.Action == Say {
			lines = append(lines, input.Text)
		}
	}
	return lines
}

func TestKeysBecomeLines(t *testing.T) {
	large, long := strings.Repeat("\tcode ␊ \x1b[1m\n", 5000), strings.Repeat("é", 4500)
	for name, test := range map[string]struct {
		sent string
		want []string
	}{
		"any line ending":         {"a\r\nb\nc\r", []string{"a", "b", "c"}},
		"editing":                 {"日本x\x7f\x1b[D語\x1bOH<\x1b[4~>\r", []string{"<日語本>"}},
		"unknown keys are lost":   {"a\x1b[15~b\xffc\r", []string{"abc"}},
		"a paste is one line":     {"see " + pasteStart + "a\rb\r\n" + pasteEnd + "!\r", []string{"see a\nb\n!"}},
		"a large paste, recalled": {pasteStart + large + pasteEnd + "\r\x1b[A!\r", []string{large, large + "!"}},
		"a long line is whole":    {long + "\r", []string{long}},
		"Ctrl-C loses nothing":    {"a\x03b\r\x1b[A\x1b[A\r", []string{"b", "a"}},
		"Alt-Enter":               {"a\x1b\rb\r", []string{"a\nb"}},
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
	f.Add("a\x1b[D\x14\x17" + pasteStart + "b\t" + pasteEnd + "\x1b[A\r\x10\x0b\x1bé")
	f.Fuzz(func(t *testing.T, sent string) {
		if lines := entered(&History{}, sent); len(lines) > strings.Count(sent, "\r")+strings.Count(sent, "\n") {
			t.Errorf("%q entered %q", sent, lines)
		}
	})
}
