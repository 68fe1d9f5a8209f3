// Package gitconfig reads git's config files as git does, since a setting that
// only git sees would get past a guard. Go's libraries for the format differ:
// gcfg, for one, refuses "[core] key=value".
package gitconfig

import (
	"bytes"
	"strings"
)

// A Span is a range of bytes in a file.
type Span struct{ Start, End int }

// A Setting is one line of a config file.
type Setting struct {
	Key, Value string // the key as "git config --list" spells it
	Text       Span
	Header     Span // of its section
}

// Parse returns the settings in data, and how many of its bytes are well formed.
func Parse(data []byte) (settings []Setting, valid int) {
	p := parser{data: data, at: len(data) - len(bytes.TrimPrefix(data, []byte("\ufeff")))}
	var section string
	var header Span
	for lineStart := p.at; p.at < len(data); {
		start, ok := p.at, true
		switch c := p.next(); {
		case isBlank(c):
			continue
		case c == '\n':
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			section, ok = p.section()
			header = Span{lineStart, p.at}
			if p.at < len(data) && data[p.at] == '\n' {
				p.at++
				header.End++
			}
		case isLetter(c):
			p.at = start
			s := Setting{Header: header}
			if s.Key, s.Value, ok = p.setting(); ok {
				s.Key, s.Text = section+s.Key, Span{lineStart, p.at}
				s.Key, _, _ = strings.Cut(s.Key, "\x00") // git holds both in C strings
				s.Value, _, _ = strings.Cut(s.Value, "\x00")
				settings = append(settings, s)
			}
		default:
			ok = false
		}
		if !ok {
			return settings, lineStart
		}
		lineStart = p.at
	}
	return settings, len(data)
}

type parser struct {
	data []byte
	at   int
}

// next gives a newline for CRLF and at the end.
func (p *parser) next() byte {
	if p.at == len(p.data) {
		return '\n'
	}
	if bytes.HasPrefix(p.data[p.at:], []byte("\r\n")) {
		p.at++
	}
	p.at++
	return p.data[p.at-1]
}

func (p *parser) skipLine() {
	for p.next() != '\n' {
		continue
	}
}

// name reads a name in lower case, and the byte after it.
func (p *parser) name(punctuation string) (string, byte) {
	for start := p.at; ; {
		end := p.at
		if c := p.next(); !isLetter(c) && (c < '0' || c > '9') && strings.IndexByte(punctuation, c) < 0 {
			return strings.ToLower(string(p.data[start:end])), c
		}
	}
}

// section returns the prefix that a header gives to keys.
func (p *parser) section() (prefix string, ok bool) {
	name, c := p.name("-.")
	if !isBlank(c) {
		return name + ".", c == ']' && name != ""
	}
	for isBlank(c) {
		c = p.next()
	}
	if c != '"' {
		return "", false
	}
	var sub []byte
	for c = p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", false
		}
		sub = append(sub, c)
	}
	return name + "." + string(sub) + ".", p.next() == ']'
}

func (p *parser) setting() (name, value string, ok bool) {
	name, c := p.name("-")
	for c == ' ' || c == '\t' {
		c = p.next()
	}
	if c != '=' {
		return name, "", c == '\n'
	}
	value, ok = p.value()
	return name, value, ok
}

func (p *parser) value() (string, bool) {
	var text []byte
	quoted, keep := false, 0 // blanks after keep are dropped unless more follows
	for {
		switch c := p.next(); {
		case c == '\n':
			return string(text[:keep]), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(text[:keep]), true
		case !quoted && isBlank(c):
			if len(text) > 0 {
				text = append(text, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			c = p.next()
			if i := strings.IndexByte(`tbn\"`, c); i >= 0 {
				text = append(text, "\t\b\n\\\""[i])
			} else if c != '\n' {
				return "", false
			}
		default:
			text = append(text, c)
		}
		keep = len(text)
	}
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// Kind returns the key with a star for its subsection.
func (s Setting) Kind() string {
	first, last := strings.IndexByte(s.Key, '.'), strings.LastIndexByte(s.Key, '.')
	if first == last {
		return s.Key
	}
	return s.Key[:first] + ".*" + s.Key[last:]
}

// Format writes a setting of the file data with its section's header, and without any comment.
// It returns "" if git would not read that as the same setting.
func (s Setting) Format(data []byte) string {
	section, name := s.Key[:max(strings.LastIndexByte(s.Key, '.'), 0)], s.Key[strings.LastIndexByte(s.Key, '.')+1:]
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	if first, sub, ok := strings.Cut(section, "."); ok {
		section = first + ` "` + escape(sub) + `"`
	}
	text := "[" + section + "]\n\t" + name
	if s.Value != "" || bytes.Contains(data[s.Text.Start:s.Text.End], []byte("=")) { // a bare name means true
		text += ` = "` + escape(s.Value) + `"`
	}
	text += "\n"
	if again, valid := Parse([]byte(text)); valid < len(text) || len(again) != 1 || again[0].Key != s.Key || again[0].Value != s.Value {
		return ""
	}
	return text
}
