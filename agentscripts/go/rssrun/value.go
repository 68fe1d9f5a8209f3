package rssrun

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// A Value is JSON text, read on demand. Asking for what is absent, or of
// another type, gives the zero value.
type Value string

const space = " \t\r\n"

// Exists reports whether the value is there and not null.
func (v Value) Exists() bool { return v.trim() != "" && v.trim() != "null" }

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.trim() == "true" }

// Float returns a number.
func (v Value) Float() float64 {
	number, _ := strconv.ParseFloat(v.trim(), 64)
	return number
}

// Int returns a number without its fraction.
func (v Value) Int() int {
	if !v.Exists() {
		return 0
	}
	if whole, err := strconv.Atoi(string(v)); err == nil {
		return whole
	}
	return int(v.Float())
}

// String returns the text of a JSON string. Convert the Value itself to get its JSON.
func (v Value) String() string {
	return v.text(func(escaped string) []byte { return make([]byte, 0, len(escaped)) })
}

// text decodes a JSON string. If that has escapes, it does so in the empty buffer that room gives.
func (v Value) text(room func(escaped string) []byte) string {
	quoted := v.trim()
	if len(quoted) < 2 || quoted[0] != '"' {
		return ""
	}
	rest := quoted[1 : len(quoted)-1]
	if strings.IndexByte(rest, '\\') < 0 {
		return rest
	}
	for text := room(rest); ; {
		plain, escape, _ := strings.Cut(rest, `\`)
		if text = append(text, plain...); escape == "" {
			return unsafe.String(unsafe.SliceData(text), len(text))
		}
		var r rune
		r, rest = unescape(escape)
		text = utf8.AppendRune(text, r)
	}
}

// Get returns a field of an object.
func (v Value) Get(name string) Value { return v.fields().Get(name) }

// Items returns the elements of an array.
func (v Value) Items() []Value { return v.children('[') }

// fields are an object's names and values in turn, so that reading many of them takes one scan.
type fields []Value

func (v Value) fields() fields {
	members := v.children('{')
	for i := 0; i < len(members); i += 2 {
		members[i] = Value(members[i].String())
	}
	return members
}

// Get returns the last field of that name.
func (f fields) Get(name string) Value {
	for i := len(f)&^1 - 2; i >= 0; i -= 2 {
		if string(f[i]) == name {
			return f[i+1]
		}
	}
	return ""
}

// take removes a string field and decodes it where it lies, which works because no escape is shorter than its
// meaning. It overwrites the JSON, so it is only for a reply that nothing but these fields refers to.
func (f fields) take(name string) string {
	for i := len(f)&^1 - 2; i >= 0; i -= 2 {
		if value := f[i+1]; string(f[i]) == name {
			f[i+1] = ""
			return value.text(func(escaped string) []byte { return unsafe.Slice(unsafe.StringData(escaped), len(escaped))[:0] })
		}
	}
	return ""
}

func (v Value) trim() string {
	if v == "" || v[0] > ' ' && v[len(v)-1] > ' ' {
		return string(v)
	}
	return strings.Trim(string(v), space)
}

// children splits an array into its elements, or an object into names and values.
func (v Value) children(open byte) []Value {
	text := v.trim()
	if text == "" || text[0] != open {
		return nil
	}
	children := make([]Value, 0, 16)
	start, depth := 1, 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 || depth == 1 && (c == ',' || c == ':') {
			if child := Value(text[start:i]).trim(); child != "" {
				children = append(children, Value(child))
			}
			if start = i + 1; depth == 0 {
				break
			}
		}
	}
	return children
}

// closingQuote leaps from quote to quote: in Wasm, IndexByte is many times faster than a loop in Go.
func closingQuote(text string, open int) int {
	for i := open; ; {
		ahead := strings.IndexByte(text[i+1:], '"')
		if ahead < 0 {
			return len(text)
		}
		i += 1 + ahead
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// unescape reads what follows a backslash.
func unescape(escape string) (rune, string) {
	if i := strings.IndexByte("bfnrt", escape[0]); i >= 0 {
		return rune("\b\f\n\r\t"[i]), escape[1:]
	}
	first, ok := codeUnit(escape)
	if !ok {
		return rune(escape[0]), escape[1:]
	}
	rest := escape[5:]
	if next, escaped := strings.CutPrefix(rest, `\`); escaped {
		second, _ := codeUnit(next)
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, next[5:]
		}
	}
	return first, rest
}

func codeUnit(escape string) (rune, bool) {
	if len(escape) < 5 || escape[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(escape[1:5], 16, 16)
	return rune(unit), err == nil
}

// convert returns nil for no items.
func convert[From, To any](items []From, change func(From) To) (changed []To) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}

func each[T any](array Value, read func(Value) T) []T { return convert(array.Items(), read) }

func eachObject[T any](array Value, decode func(fields) T) []T {
	return each(array, func(item Value) T { return decode(item.fields()) })
}

func optional[T any](object Value, decode func(fields) T) *T {
	if !object.Exists() {
		return nil
	}
	return new(decode(object.fields()))
}
