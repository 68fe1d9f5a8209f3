package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// readJSON has the loop read random documents and write back what it found,
// and then read damaged ones, which must not crash it.
func (a *author) readJSON(t *testing.T) {
	const count = 200
	g := generator{rand.New(rand.NewPCG(7, 7))}
	documents := make([]string, 2*count)
	for i := range count {
		documents[i] = g.document(2)
		documents[count+i] = g.damage(documents[i])
	}
	emitted := emittedIn(events(t, finish(t, a.run(t, t.TempDir(), modeltest.Serve(t), map[string]any{"documents": documents}), 0)))
	if len(emitted) != len(documents) {
		t.Fatalf("the loop read %d of %d documents", len(emitted), len(documents))
	}
	for i, text := range documents[:count] {
		if want := decode[document](t, text); !want.isMirroredBy(emitted[i].Value) {
			t.Fatalf("%s\nwas read as %s\nand not as %s", text, encode(emitted[i].Value), encode(want))
		}
	}
}

type document struct {
	Text   string
	Number float64
	Flag   bool
	Items  []document
}

func (d document) isMirroredBy(value any) bool {
	mirror, _ := value.([]any)
	if len(mirror) != 4 {
		return false
	}
	number, isNumber := mirror[1].(float64)
	items, isList := mirror[3].([]any)
	near := math.Abs(number-d.Number) <= math.Abs(d.Number)*1e-15 // AssemblyScript's parseFloat can miss the last bit
	return mirror[0] == d.Text && isNumber && near && mirror[2] == d.Flag && isList && slices.EqualFunc(d.Items, items, document.isMirroredBy)
}

// A generator writes JSON in more ways than an encoder would.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) space() string { return g.pick("", "", " ", "\n\t", "\r\n ") }

func (g generator) document(depth int) string {
	var items []string
	for range g.IntN(depth + 1) {
		items = append(items, g.document(depth-1))
	}
	fields := []string{
		g.pick(`"text"`, `"t\u0065xt"`) + g.space() + ":" + g.space() + g.text(),
		`"number":` + g.space() + g.pick("0", "-1", "0.1", "1E3", "-2.5e-7", "1e+21", "9007199254740991", fmt.Sprint(g.NormFloat64()*1e6)),
		`"flag":` + g.space() + g.pick("true", "false"),
		`"items":` + g.join("[", items, "]"),
		g.text() + `:{"text":` + g.text() + `,"items":[[],{},null]}`,
	}
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return g.join("{", fields[g.IntN(3):], "}")
}

func (g generator) join(open string, parts []string, end string) string {
	return g.space() + open + g.space() + strings.Join(parts, g.space()+","+g.space()) + g.space() + end + g.space()
}

func (g generator) text() string {
	pieces := strings.Fields(`a u 0 é 世 🌍 { } [ ] , : \" \\ \/ \b \f \n \r \t \u0000 \u001f \u007f \u0080 \u07FF \u0800
		\uffff \ud83c\udf0d \uDBFF\uDFFF \ud83c \udf0d \\u0041`)
	var text strings.Builder
	for range g.IntN(12) {
		text.WriteString(g.pick(pieces...))
	}
	return `"` + text.String() + `"`
}

func (g generator) damage(text string) string {
	runes := []rune(text)
	at := g.IntN(len(runes))
	return string(runes[:at]) + g.pick("", `\`, `"`, `\u`, `\u1é`, "]", "}", ",") + g.pick("", string(runes[at+1:]))
}
