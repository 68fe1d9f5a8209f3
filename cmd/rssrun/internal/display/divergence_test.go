package display

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestALongDivergenceShowsWhereTheRequestsDiffer(t *testing.T) {
	padding := strings.Repeat("é", 5000)
	var out strings.Builder
	NewScreen(&out).ShowDivergence(&host.Divergence{
		Step: 3,
		Want: `{"op":"thread.append","messages":[{"role":"user","text":"` + padding + ` be brief"}]}`,
		Got:  `{"messages": [{"text":"` + padding + ` be thorough","role":"user"}], "op":"thread.append"}`,
	})
	for _, want := range []string{"step 3", `{"op":"thread.append"`, "in messages[0].text:", "é be brief", "é be thorough"} {
		if !strings.Contains(out.String(), want) || out.Len() > len(padding)/2 {
			t.Errorf("want %q, briefly, in %s", want, &out)
		}
	}
}

func TestADivergenceIsInert(t *testing.T) {
	var out strings.Builder
	long := strings.Repeat(hostile, 50)
	NewScreen(&out).ShowDivergence(&host.Divergence{Want: long + "a", Got: long + "b"})
	assertInert(t, out.String())
}
