package toolcall

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLatestLinesAreWholeAndBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var stream strings.Builder
	for range 2000 {
		stream.WriteString("<" + strings.Repeat("x", random.IntN(1<<random.IntN(16))) + ">\n")
	}
	var lines latestLines
	accounted := 0
	for rest := stream.String(); rest != ""; {
		n := min(len(rest), 1+random.IntN(1<<random.IntN(16)))
		_, _ = lines.Write([]byte(rest[:n]))
		if rest = rest[n:]; rest != "" && random.IntN(2) == 0 {
			continue
		}
		text := lines.take(rest == "")
		if len(text) > maxDeltaBytes+40 {
			t.Fatalf("%d bytes at once", len(text))
		}
		for line := range strings.Lines(text) {
			size := len(line)
			if _, err := fmt.Sscanf(line, "[%d bytes skipped]", &size); err != nil && (line[0] != '<' || !strings.HasSuffix(line, ">\n")) {
				t.Fatalf("part of a line: %.40q", line)
			}
			accounted += size
		}
	}
	if accounted != stream.Len() {
		t.Errorf("%d of %d bytes were shown or counted", accounted, stream.Len())
	}
}
