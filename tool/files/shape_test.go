package files

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAShapePassesEveryLineThatMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	some := func(most int, choices ...string) (s string) {
		for range 1 + random.IntN(most) {
			s += choices[random.IntN(len(choices))]
		}
		return s
	}
	for range 2000 {
		source := some(4, "a", "ab", "k", "é", "(?i)", "|", ".", `\b`, "[ab]", "[^a]", "[a-k]", `\d`, `\d+`, `\d*`, `\d{2}`, `\d{2,}`, "a{0}", "a{0,2}",
			"a{1,2}", "(?:ab)+", "(?:ab){2}", "(a1)", "(a|1){2}", "(b+a){2}", "b?", `[^\x00-\x{10FFFF}]`)
		p, err := compilePattern(source)
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			if line := []byte(some(10, "a", "a", "b", "ab", "1", "12", "K", "\u212a", "é", "\xe9", " ")); p.regexp.Match(line) && !p.shape.mayBeIn(line) {
				t.Fatalf("%q matches %q, which its shape keeps out", source, line)
			}
		}
	}
}

func TestAShapeKeepsOutLinesThatLackIt(t *testing.T) {
	for _, c := range []struct{ source, with, without string }{
		{`\w+\s*=\s*\d{12}`, "n = 123456789012", "n = 12345678901"},
		{`[A-Z]{5}[0-9]{4}[a-z]`, "ABCDE1234f", "ABCDE1234 f"},
		{`\d{70}`, strings.Repeat("1", 70), strings.Repeat("1", maxShapeBytes-1)},
	} {
		p, err := compilePattern(c.source)
		if err != nil {
			t.Fatal(err)
		}
		if p.find([]byte(c.with)) == nil || p.shape.mayBeIn([]byte(c.without)) {
			t.Errorf("%q does not tell %q from %q", c.source, c.with, c.without)
		}
	}
}
