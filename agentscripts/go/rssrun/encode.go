package rssrun

import (
	"slices"
	"strconv"
	"unicode/utf8"
)

// An Object is a JSON object to send. Its values may be nil, bool, int, int64,
// float64, string, [Value], Object, or a slice of any, string or Object.
type Object map[string]any

// JSON encodes a value of one of the types that an [Object] can hold.
func JSON(value any) Value { return Value(appendJSON(nil, value)) }

type encoder interface{ encode(request) request }

func encodeObject[T encoder](object T) Value { return Value(append(object.encode(request("{")), '}')) }

func encodeObjects[T encoder](objects []T) []any {
	return convert(objects, func(object T) any { return encodeObject(object) })
}

func appendJSON(out []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case int:
		return strconv.AppendInt(out, int64(value), 10)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case float64:
		return strconv.AppendFloat(out, value, 'g', -1, 64)
	case string:
		return appendString(out, value)
	case Value:
		if value == "" {
			return append(out, "null"...)
		}
		return append(out, value...)
	case Object:
		return appendObject(out, value)
	case map[string]any:
		return appendObject(out, value)
	case []any:
		return appendArray(out, value)
	case []string:
		return appendArray(out, value)
	case []Object:
		return appendArray(out, value)
	default:
		panic("rssrun: an Object holds a type that it cannot encode; encode it yourself, as a Value")
	}
}

// appendObject sorts the fields, because a replay compares requests byte for byte.
func appendObject(out []byte, object Object) []byte {
	names := make([]string, 0, 8)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	out = append(out, '{')
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(append(appendString(out, name), ':'), object[name])
	}
	return append(out, '}')
}

func appendArray[T any](out []byte, items []T) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(out, item)
	}
	return append(out, ']')
}

func appendString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(slices.Grow(out, len(text)+2), '"')
	plain := 0
	for plain < len(text) && text[plain]-' ' < utf8.RuneSelf-' ' && text[plain] != '"' && text[plain] != '\\' {
		plain++
	}
	out = append(out, text[:plain]...)
	for _, r := range text[plain:] {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		case r < utf8.RuneSelf:
			out = append(out, byte(r))
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
