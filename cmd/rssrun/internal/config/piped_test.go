package config

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestPipedInputIsAwaitedButNotForEver(t *testing.T) {
	const never = 24 * time.Hour
	for _, c := range []struct {
		name       string
		pauses     []time.Duration // each is followed by an x, and the last by the end
		text, warn string
		notices    int
	}{
		{"empty", []time.Duration{0}, "", "", 0},
		{"quick", []time.Duration{0, 0}, "x", "", 0},
		{"slow", []time.Duration{4 * time.Second, 14 * time.Second, 14 * time.Second, time.Second}, "xxx", "", 1},
		{"idle", []time.Duration{never}, "", "sent nothing for 5s, so the run starts without it", 1},
		{"never closed", []time.Duration{0, never}, "x", "sent nothing for 15s, so the run starts with its first 1 bytes only", 1},
		{"endless", slices.Repeat([]time.Duration{4400 * time.Millisecond}, 99), strings.Repeat("x", 68), "had not ended after 5 minutes", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				stdin, producer := io.Pipe()
				go func() {
					defer producer.Close()
					for i, pause := range c.pauses {
						if time.Sleep(pause); i < len(c.pauses)-1 {
							_, _ = producer.Write([]byte("x"))
						}
					}
				}()
				notices := 0
				piped, err := ReadPiped(stdin, func() { notices++ })
				warnings := strings.Join(piped.Warnings, "")
				if err != nil || piped.Text != c.text || notices != c.notices || !strings.Contains(warnings, c.warn) ||
					(warnings == "") != (c.warn == "") || piped.Unfinished != (c.warn != "" && c.text != "") {
					t.Errorf("got %+v, %v, and %d notices", piped, err, notices)
				}
				stdin.Close()
				time.Sleep(2 * never)
			})
		})
	}
}

func TestPipedInputIsTextHoweverItWasSaved(t *testing.T) {
	for raw, want := range map[string]string{
		"\ufeffcafé\r\nb\r\n":           "café\nb\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00":  "é\n",
		"@@ -1 +1 @@\n-a\r\n+a\n":       "@@ -1 +1 @@\n-a\r\n+a\n",
		"-caf\xe9\n+café \ufffd\n":      "-caf\\xE9\n+café \ufffd\n",
		"\ufeff-caf\xe9\n":              "-caf\\xE9\n",
		"\x7fELF\x00":                   "binary",
		"%PDF-1.7\n":                    "binary",
		strings.Repeat("x", 16<<20+100): "over the limit of 16MiB",
	} {
		source := io.Reader(strings.NewReader(raw))
		if len(raw) < 100 {
			source = iotest.OneByteReader(source)
		}
		piped, err := ReadPiped(source, func() {})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && piped.Text != want || (len(piped.Warnings) > 0) != strings.Contains(want, `\x`) {
			t.Errorf("%.40q: got %.40q, %v, %v", raw, piped.Text, piped.Warnings, err)
		}
	}
}
