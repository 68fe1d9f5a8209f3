package schema

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// readings lists what a value that misses its schema may stand for, the plainest first.
func (c *coercion) readings(schema *jsonschema.Schema, value any, at field) (readings []any) {
	// A file's text that arrives as another type has lost its spacing and spelling on the way.
	isFileText := slices.Contains([]string{"content", "old_string", "new_string"}, at.name)
	if isFileText && namesType(schema, "string") {
		return nil
	}
	canBeItem := true
	switch value := value.(type) {
	case string:
		readings = c.textReadings(schema, strings.TrimSpace(value), at)
		canBeItem = !strings.ContainsAny(value, ",;[{") && !strings.ContainsFunc(value, unicode.IsSpace) // else it may be several
	case json.Number:
		if value == "0" || value == "1" {
			readings = append(readings, value == "1")
		}
		if canBeItem = !at.optional || value != "0"; canBeItem { // else it may mean "none"
			readings = append(readings, string(value))
		}
	case bool:
		if canBeItem = !at.optional || value; canBeItem {
			readings = append(readings, strconv.FormatBool(value))
		}
	case []any:
		if len(value) == 1 && !namesType(schema, "array") && !isPlaceholder(value[0]) {
			return append([]any{value[0]}, c.readings(schema, value[0], at)...)
		}
		return nil
	case map[string]any:
		canBeItem = len(value) > 0
	}
	if canBeItem && namesType(schema, "array") && !namesTypeOf(schema, value) {
		readings = append(readings, []any{value})
	}
	return readings
}

func (c *coercion) textReadings(schema *jsonschema.Schema, text string, at field) []any {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return []any{strings.EqualFold(text, "true")}
	}
	decoded, err := parse([]byte(text), maxValues)
	if err != nil {
		if strings.IndexAny(text, "[{") == 0 && !namesType(schema, "string") {
			c.doubt(at, "came as a string that %v", err)
		}
		return nil
	}
	switch decoded := decoded.(type) {
	case string: // encoded once more
		return c.textReadings(schema, strings.TrimSpace(decoded), at)
	case json.Number:
		if decoded == "0" || decoded == "1" {
			return []any{decoded, decoded == "1"}
		}
	case map[string]any:
		if namesType(schema, "array") && len(decoded) > 0 {
			return []any{decoded, []any{decoded}}
		}
	}
	return []any{decoded}
}

// IsPlaceholder reports whether text is what models write in a field for which they have no value.
func IsPlaceholder(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc([]string{"", "null", "none", "nil", "undefined", "n/a"}, func(word string) bool {
		return strings.EqualFold(text, word)
	})
}

func isPlaceholder(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && IsPlaceholder(text)
}

// spellsNull tells a null in quotes from a blank: to some tools, null clears what absence would keep.
func spellsNull(value any) bool { return value == "null" || value == "None" }

// meansAbsent reports whether a value that an optional field does not accept stands for no value.
func meansAbsent(schema *jsonschema.Schema, value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	case json.Number:
		return strings.Trim(string(value), "0.") == "" && anyPart(schema, startsAtOne)
	}
	if value == "none" && anyPart(schema, func(part *jsonschema.Schema) bool { return part.Enum != nil }) {
		return false // a choice that is not on offer, and the default may be its opposite
	}
	return isPlaceholder(value)
}

func startsAtOne(schema *jsonschema.Schema) bool {
	return schema.Minimum != nil && schema.Minimum.Cmp(big.NewRat(1, 1)) == 0 ||
		schema.ExclusiveMinimum != nil && schema.ExclusiveMinimum.Sign() == 0
}

// asInteger respells 2.0 and 1e3, which a schema counts as integers and most decoders do not.
func asInteger(schema *jsonschema.Schema, value any) any {
	if digits, whole := wholeDecimal(value); whole && namesType(schema, "integer") && !namesType(schema, "number") {
		return digits
	}
	return value
}

func wholeDecimal(value any) (json.Number, bool) {
	number, _ := value.(json.Number)
	if !strings.ContainsAny(string(number), ".eE") {
		return "", false
	}
	exact, ok := new(big.Rat).SetString(string(number))
	if !ok || !exact.IsInt() || exact.Num().BitLen() > 128 {
		return "", false
	}
	return json.Number(exact.Num().String()), true
}

func hasWholeDecimal(value any) bool {
	return AnyLeaf(value, func(leaf any) bool { _, whole := wholeDecimal(leaf); return whole })
}
