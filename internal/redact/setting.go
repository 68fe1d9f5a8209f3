package redact

import "strings"

// A setting is a name that has been given a value, in a file of settings, in code or on a command line.
type setting struct {
	name, value string
	kind        nameKind
	colon       bool // the separator, rather than an equals sign
	tight       bool // no space is round the separator
	quoted      bool
	first       bool // on its line
	alone       bool // nothing else is on the line, or only a comment
}

// setting matches the value after the separator at i.
func (s *scanner) setting(i int) Span {
	start, end := s.nameBefore(i)
	it := setting{name: s.text[start:end], colon: s.text[i] == ':'}
	if it.kind = kindOf(it.name); it.kind == ordinary {
		return Span{}
	}
	after := i + 1
	for _, key := range s.keys {
		if !base64URL.has(key[0]) {
			s.mayStart(after) // what follows may be punctuation, or the key
		}
	}
	switch next := s.peek(after); {
	case it.colon && next == '=', !it.colon && next == '>':
		after++
		it.colon = false
	case next == '=', next == ':':
		return Span{}
	}
	from := s.run(after, blank, 64)
	it.tight = from == after && !blank.has(s.behind(i))

	quote := s.quoteAt(from)
	from += len(quote)
	if it.kind == header {
		return s.credentials(from)
	}
	s.mayStart(from)
	it.quoted = quote != ""
	body := inline
	if it.first = s.startsLine(start); it.first {
		body = bare
	}
	stop := func(limit int) int {
		if it.quoted {
			return s.closing(from, quote, limit)
		}
		return s.run(from, body, limit)
	}
	to := stop(sample)
	it.value = s.text[from:to]
	if !it.quoted {
		it.alone = it.first && strings.IndexByte("\r\n#", s.peek(s.run(to, blank, 64))) >= 0
	} else if len(it.value) < sample && !s.has(to, quote) {
		return Span{}
	}
	if !it.isSecret() {
		return Span{}
	}
	if to = stop(maxSecret); !it.quoted && strings.IndexByte(",;", s.behind(to)) >= 0 {
		to--
	}
	return Span{from, to}
}

// mayFollowName is a quick first look at what nameBefore would find.
func (s *scanner) mayFollowName(i int) bool {
	if digit.has(s.text[i-1]) {
		return dotted.has(s.behind(s.runBack(i, digit, 8)))
	}
	for stop := max(i-2, 2); i > stop && !dotted.has(s.text[i-1]); {
		i-- // a space or a quote
	}
	end := s.text[i-2 : i]
	return mayEndSecretName(end) || end == "tr" // or the type str
}

// nameBefore returns the name before a separator, less its quotes and any type.
func (s *scanner) nameBefore(i int) (start, end int) {
	end = s.runBack(i, blank, 64)
	for _, closer := range [...]string{"]", "\"'", `\`} {
		if b := s.behind(end); b == closer[0] || b == closer[len(closer)-1] {
			end--
		}
	}
	start = s.runBack(end, dotted, 80)
	if end-start <= len("string") && s.text[i] == '=' && isOneOf(s.text[start:end], "str", "string") {
		for end = start; start-end < 4 && strings.IndexByte(" :&", s.behind(end)) >= 0; {
			end--
		}
		start = s.runBack(end, dotted, 80)
	}
	return start, end
}

// startsLine reports whether a name at i is the first on its line, but for the likes of "export".
func (s *scanner) startsLine(i int) bool {
	i = s.runBack(i, blank, 64)
	for _, word := range [...]string{"export", "ENV", "set", "#", "-"} {
		if strings.HasSuffix(s.text[:i], word) {
			i = s.runBack(i-len(word), blank, 64)
		}
	}
	return s.behind(i) == '\n' || s.behind(i) == '\r'
}

// quoteAt returns the quote that opens at i, which is escaped in JSON within JSON.
func (s *scanner) quoteAt(i int) string {
	for _, quote := range [...]string{`"`, `'`, `\"`} {
		if s.has(i, quote) {
			return quote
		}
	}
	return ""
}

// closing returns where the quoted text at i ends, or its line does.
func (s *scanner) closing(i int, quote string, limit int) int {
	for at, escaped := i, false; ; at++ {
		b := s.peek(at)
		if at == i+limit || b == '\n' || b == '\r' || b == quote[0] && !escaped && s.has(at, quote) {
			return at
		}
		escaped = b == '\\' && !escaped
	}
}

// credentials matches the value of an Authorization header, after its scheme.
func (s *scanner) credentials(i int) Span {
	s.mayStart(i)
	scheme := s.text[i:s.run(i, letter, 12)]
	named := isOneOf(scheme, "bearer", "basic", "token", "bot", "apikey", "negotiate", "ntlm") && s.peek(i+len(scheme)) == ' '
	if named {
		i = s.run(i+len(scheme), blank, 8)
	}
	value := s.text[i:s.run(i, dotted|base64, sample)]
	if len(value) < 8 || isStandIn(value) || !looksRandom(value) && (!named || isName(value)) {
		return Span{}
	}
	return Span{i, s.run(i, dotted|base64, maxSecret)}
}

func (s *scanner) followsUser(i int) bool {
	return strings.HasSuffix(s.text[:s.runBack(i, userinfo, 256)], "://")
}

// urlPassword matches what follows the colon at i in scheme://user:password@host.
func (s *scanner) urlPassword(i int) Span {
	if s.text[i] != ':' || !s.followsUser(i) {
		return Span{}
	}
	start := i + 1
	s.mayStart(start)
	end := s.run(start, userinfo, 2048)
	for colons := 0; colons < 4 && s.peek(end) == ':'; colons++ {
		end = s.run(end+1, userinfo, sample)
	}
	password := s.text[start : start+max(strings.LastIndexByte(s.text[start:end], '@'), 0)]
	isPort := strings.IndexAny(password, "?#,") == leading(password, digit)
	if password == "" || isPort || isStandIn(password) || isOneOf(password, "password", "passwd", "pass", "pwd") {
		return Span{}
	}
	return Span{start, start + len(password)}
}
