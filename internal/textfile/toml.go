package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// An UnknownKeyError is a key of a TOML file for which there is no field.
type UnknownKeyError struct {
	File   string
	Line   int
	Key    string // dotted
	Advice string
}

func (e *UnknownKeyError) Error() string {
	return fmt.Sprintf("%s:%d: unknown key %q; %s", e.File, e.Line, e.Key, e.Advice)
}

// DecodeTOML fills the struct that into points to. An error gives the name, the
// line and the key, but not the line's text, which may hold a secret.
func DecodeTOML(name string, text []byte, into any) error {
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if err == nil {
		return checkSpellings(name, text)
	}
	cause, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, column := cause.Position()
	key, root := strings.Join(cause.Key(), "."), reflect.TypeOf(into).Elem()
	at := typeAt(root, cause.Key())
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		advice := "the keys are " + listKeys(root)
		if at != root && at.Kind() == reflect.Struct {
			advice = "this table has " + listKeys(at) + "; other keys go above the first table, and a name with a dot goes in quotes"
		}
		return &UnknownKeyError{File: name, Line: line, Key: key, Advice: advice}
	}
	reason := strings.TrimPrefix(cause.Error(), "toml: ")
	switch {
	case strings.HasPrefix(reason, "cannot decode"), strings.HasPrefix(reason, "cannot store"): // these name Go types
		reason = "takes " + describe(key, at)
	case strings.HasSuffix(reason, "at start of value"), strings.HasPrefix(reason, "expected keyword"):
		reason += "; text goes in quotes"
	case strings.Contains(reason, "escape"):
		reason += "; text with backslashes goes in single quotes"
	}
	reason = explainSyntax(reason, textFrom(text, line, column))
	if key != "" {
		reason = key + ": " + reason
	}
	return fmt.Errorf("%s:%d: %s", name, line, reason)
}

// checkSpellings refuses [[rule]] beside [[Rule]]. The decoder takes both for one field, and keeps only the later tables.
func checkSpellings(name string, text []byte) error {
	var top map[string]any
	if err := toml.Unmarshal(text, &top); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	spelled := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		lower := strings.ToLower(key)
		if other, ok := spelled[lower]; ok {
			return fmt.Errorf("%s: %q and %q are the same key; write both as %q", name, other, key, lower)
		}
		spelled[lower] = key
	}
	return nil
}

// textFrom counts lines and bytes from 1.
func textFrom(text []byte, line, column int) []byte {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text[min(column-1, len(text)):]
}

// keysOf returns the keys of a table, and their types.
func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(table) {
		if key := field.Tag.Get("toml"); key != "-" && key != "" {
			keys[key] = field.Type
		}
	}
	return keys
}

func listKeys(table reflect.Type) string {
	return strings.Join(slices.Sorted(maps.Keys(keysOf(table))), ", ")
}

// typeAt follows a dotted key as far as it is known, and returns the type there.
func typeAt(at reflect.Type, key []string) reflect.Type {
	for _, part := range key {
		if at.Kind() == reflect.Slice && at.Elem().Kind() == reflect.Struct {
			at = at.Elem()
		}
		switch {
		case at.Kind() == reflect.Map:
			at = at.Elem()
		case at.Kind() == reflect.Struct && keysOf(at)[strings.ToLower(part)] != nil:
			at = keysOf(at)[strings.ToLower(part)]
		default:
			return at
		}
	}
	return at
}

// describe says what a key's value looks like.
func describe(key string, value reflect.Type) string {
	if value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	switch kind := value.Kind(); {
	case kind == reflect.Int:
		return "a whole number, without quotes"
	case kind == reflect.Float64:
		return "a number, without quotes"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice && value.Elem().Kind() == reflect.Struct:
		return fmt.Sprintf("tables, each under a line [[%s]]", key)
	case kind == reflect.Slice:
		return `a list, such as ["A", "B"]`
	case kind == reflect.Map && value.Elem().Kind() == reflect.Struct:
		return fmt.Sprintf("tables, each under a line [%s.NAME], with %s", key, listKeys(value.Elem()))
	case kind == reflect.Map:
		return `a table, such as { name = "text" }`
	case kind == reflect.Struct && len(keysOf(value)) > 0:
		return "a table of its own, with " + listKeys(value)
	default:
		return "text in quotes"
	}
}
