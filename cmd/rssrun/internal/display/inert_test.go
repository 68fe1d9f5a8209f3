package display

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"
)

// hostile sets the title and the clipboard, uses 8-bit CSI, overwrites a line and reverses text.
const hostile = "a\x1b]0;title\x07\x1b]52;c;eA==\x1b\\\u009b2J\x9b2J\rb\x08\x7f\u202egnp.exe\u2066"

func assertInert(t *testing.T, text string) {
	t.Helper()
	if !utf8.ValidString(text) {
		t.Errorf("invalid UTF-8 in %q", text)
	}
	for _, r := range text {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			t.Errorf("%U in %q", r, text)
		}
	}
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	const text = "größe\t日本語 שלום 👩\u200d💻\n"
	if got := Text(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestControlsBecomeVisible(t *testing.T) {
	if got, want := Text("\x1b[31mred\u009b\r\n"), "␛[31mred\ufffd\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLineIsOneShortLine(t *testing.T) {
	if got, want := Line("één\n\ttwee drie", 9), "één twee…"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzNothingActiveGetsThrough(f *testing.F) {
	f.Add(hostile, 3)
	f.Add("\xc2\x9b2J", 1)
	f.Add("\xc2\r\x9b2J", 0)
	f.Add("\u202e", 2)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		cut = int(uint(cut) % uint(len(text)+1))
		assertInert(t, Text(text[:cut])+Text(text[cut:]))

		read, err := io.ReadAll(TextReader(iotest.OneByteReader(strings.NewReader(text))))
		if err != nil || string(read) != Text(text) {
			t.Errorf("a stream gave %q, %v; want %q", read, err, Text(text))
		}

		encoded, _ := json.Marshal(text)
		line := JSONLine(encoded)
		assertInert(t, string(line))
		var decoded string
		if err := json.Unmarshal(line, &decoded); err != nil || decoded != string([]rune(text)) {
			t.Errorf("JSON gave %q, %v", decoded, err)
		}
	})
}
