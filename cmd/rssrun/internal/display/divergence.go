package display

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/plainjson"
)

const (
	requestWidth = 600 // characters of a request that are shown from its start
	leadIn       = 30  // characters shown before a difference
	excerptWidth = 100
)

// ShowDivergence names the step at which a replay went another way, shows both
// requests and, unless a glance will do, where they differ.
func (s *Screen) ShowDivergence(d *host.Divergence) {
	s.line(span{red, "diverged: "}, span{plain, d.Error()})
	s.showPair(clip(d.Want, requestWidth), clip(d.Got, requestWidth))

	want, got := decodeRequest(d.Want), decodeRequest(d.Got)
	if max(len(d.Want), len(d.Got)) <= excerptWidth || strings.HasPrefix(d.Want, "(") || strings.HasPrefix(d.Got, "(") {
		return
	}
	path, wantText, gotText := "", d.Want, d.Got
	if want != nil && got != nil {
		path, wantText, gotText = firstDifference("", want, got)
	}
	a, b := []rune(wantText), []rune(gotText)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	s.line(span{plain, "They first differ in " + Line(cmp.Or(strings.TrimPrefix(path, "."), "the request"), lineWidth) + ":"})
	s.showPair(excerpt(a, same), excerpt(b, same))
}

func (s *Screen) showPair(want, got string) {
	hang := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n          | ") }
	s.line(span{dim, "  recorded: "}, span{plain, hang(want)})
	s.line(span{dim, "  replayed: "}, span{plain, hang(got)})
}

func excerpt(text []rune, at int) string {
	if at <= leadIn {
		return clip(string(text), excerptWidth)
	}
	return clip("…"+string(text[at-leadIn:]), excerptWidth)
}

// decodeRequest returns nil for what is not a JSON object.
func decodeRequest(text string) (request map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&request)
	return request
}

// firstDifference descends to the smallest parts of two JSON values that differ.
// It takes fields in the order of their names, since their own order means nothing.
func firstDifference(path string, want, got any) (at, wantText, gotText string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			names := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))
			slices.Sort(names)
			for _, name := range slices.Insert(names, 0, "op") {
				if !reflect.DeepEqual(want[name], got[name]) {
					return firstDifference(path+"."+name, want[name], got[name])
				}
			}
		}
	case []any:
		if got, ok := got.([]any); ok {
			for i := range max(len(want), len(got)) {
				if a, b := element(want, i), element(got, i); !reflect.DeepEqual(a, b) {
					return firstDifference(fmt.Sprintf("%s[%d]", path, i), a, b)
				}
			}
		}
	}
	return path, spell(want), spell(got)
}

func element(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

func spell(value any) string {
	if value == nil {
		return "(nothing)"
	}
	text, _ := plainjson.Marshal(value) // it came from JSON
	return string(text)
}
