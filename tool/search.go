package tool

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// search returns the tools that a query names or fits best, and then the others that it fits.
func search(specs []Spec, query string) (found, others []Spec) {
	const maxQueryRunes, maxGuessed, enoughBytes = 2000, 5, 2 << 10
	query = string([]rune(query)[:min(len([]rune(query)), maxQueryRunes)])
	if found = named(specs, query); len(found) > 0 {
		return found[:min(len(found), maxFound)], found[min(len(found), maxFound):]
	}
	scores := score(specs, terms(query))
	ranked := slices.DeleteFunc(slices.Clone(specs), func(spec Spec) bool { return scores[spec.Name] == 0 })
	slices.SortStableFunc(ranked, func(a, b Spec) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	count, bytes := 0, 0
	for count < min(len(ranked), maxGuessed) && bytes < enoughBytes && scores[ranked[count].Name] >= scores[ranked[0].Name]/2 {
		count, bytes = count+1, bytes+len(ranked[count].Description)+len(ranked[count].Schema)
	}
	return ranked[:count], ranked[count:]
}

// named finds the tools whose names are in a query, with or without their source's prefix.
// An ordinary word counts as a name only if it is the whole query.
func named(specs []Spec, query string) (found []Spec) {
	words := strings.FieldsFunc(query, func(r rune) bool { return CheckName(string(r)) != nil })
	for _, spec := range specs {
		if slices.ContainsFunc(words, func(word string) bool {
			return (len(words) == 1 || strings.ContainsAny(word, "_-")) && (spec.Name == word || strings.HasSuffix(spec.Name, "__"+word))
		}) {
			found = append(found, spec)
		}
	}
	return found
}

// score weighs each term by how rare it is, and by where a tool has it.
func score(specs []Spec, wanted []string) map[string]float64 {
	weights := map[string]map[string]float64{} // by term, and then by tool
	for _, term := range wanted {
		weights[term] = map[string]float64{}
	}
	for _, spec := range specs {
		name := terms(spec.Name)
		for _, place := range []struct {
			terms  []string
			weight float64
		}{{terms(string(spec.Schema)), 0.3}, {terms(spec.Description), 1}, {name, 2 + 4/float64(len(name)+1)}} {
			for _, term := range place.terms {
				if tools := weights[term]; tools != nil {
					tools[spec.Name] = place.weight
				}
			}
		}
	}
	scores := map[string]float64{}
	for _, term := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		for name, weight := range weights[term] {
			scores[name] += weight * math.Log(1+float64(len(specs))/float64(len(weights[term])))
		}
	}
	return scores
}

// terms splits text into stems, also within snake_case and camelCase. Each Han or kana character is a term.
func terms(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(last) || isUnspaced(r) || isUnspaced(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		for _, ending := range []string{"ies", "ing", "ed", "es", "s", "e", "y"} {
			if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) >= 3 && (ending != "s" || !strings.HasSuffix(stem, "s")) {
				words[i] = stem
				break
			}
		}
	}
	return words
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
