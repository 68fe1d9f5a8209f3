package catalog

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed models.tsv
var tableText string

type key struct{ service, foldedName string }

type table struct {
	models []Model
	index  map[key]int
}

// load trusts the text, which is generated, and which a test checks.
var load = sync.OnceValue(func() *table {
	rows := strings.Count(tableText, "\n")
	t := &table{models: make([]Model, 0, rows), index: make(map[key]int, rows)}
	aliases := map[key]key{}
	for line := range strings.Lines(tableText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSpace(line), "\t")
		id := key{fields[0], fold(fields[1])}
		if len(fields) == 3 {
			aliases[id] = key{fields[0], fold(fields[2])}
			continue
		}
		t.index[id] = len(t.models)
		t.models = append(t.models, parseModel(fields))
	}
	for alias, target := range aliases {
		if at, ok := t.index[target]; ok {
			t.index[alias] = at
		}
	}
	return t
})

func parseModel(fields []string) Model {
	can := func(letter string) bool { return strings.Contains(fields[4], letter) }
	model := Model{
		Service: fields[0], Name: fields[1], Window: int(number(fields[2])), MaxOutput: int(number(fields[3])),
		Tools: can("t"), Reasoning: can("r"), Images: can("i"), PDF: can("p"), FixedSampling: can("f"),
		Shutdown: fields[5], Successor: fields[6],
	}
	for rate := range strings.SplitSeq(fields[7], ";") {
		if n := strings.Split(rate, ","); len(n) == 5 {
			model.Rates = append(model.Rates, Rate{int(number(n[0])), number(n[1]), number(n[2]), number(n[3]), number(n[4])})
		}
	}
	return model
}

func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}
