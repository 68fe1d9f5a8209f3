package plainjson

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestHeldTextsAreEncodedAsMarshalWould(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "<", `"`, `\`, "\n", "\x00", "é", "\u2028", "😀", "\xff", "\x80", "\xf0\x9f"}
	text := func() string {
		var text strings.Builder
		for size := LongText - 4 + chance.IntN(2)*LongText + chance.IntN(8); text.Len() < size; {
			text.WriteString(pieces[chance.IntN(len(pieces))])
		}
		return text.String()
	}
	for round := range 4 {
		var long Texts
		first, second := text(), text()
		standIn := long.Hold(first)
		outline, _ := Marshal([]string{"before " + standIn, long.Hold(second), long.Hold("short"), standIn})
		want, _ := Marshal([]string{"before " + first, second, "short", first})
		if !bytes.Equal(long.Fill(outline), want) {
			t.Fatalf("round %d: Fill differs from Marshal", round)
		}
		if want, _ = Marshal(first); !bytes.Equal(Between(nil, first, nil), want) || Prefix(append(want, ','), first) != len(want) || Prefix(want[:len(want)-1], first) != 0 {
			t.Fatalf("round %d: Between or Prefix differs from Marshal", round)
		}
	}
}
