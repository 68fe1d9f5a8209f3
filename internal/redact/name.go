package redact

import "strings"

// A nameKind is how strongly the name of a setting says that its value is secret.
type nameKind int

const (
	ordinary   nameKind = iota
	possible            // CACHE_KEY and STRIPE_KEY alike: only the value can tell
	credential          // API_KEY
	password            // which a person chose, so it may be short, or words
	header              // Authorization
)

func kindOf(name string) nameKind {
	if len(name) < len("pwd") || !mayEndSecretName(name[len(name)-2:]) {
		return ordinary
	}
	rest, word := lastWord(name)
	if kind := kindOfEnding(rest, word); kind != ordinary {
		return kind
	}
	if isVariant(word) {
		return kindOfVariant(rest, word)
	}
	if !isShouted(name) {
		return ordinary
	}
	// API_KEY_EUROPE is a secret; API_KEY_FILE says something about one.
	if isOneOf(word, "id", "file", "path", "dir", "url", "uri", "name", "type", "header", "prefix", "env", "var", "arn",
		"hash", "sha", "size", "length", "len", "pattern", "regex", "endpoint", "fingerprint", "algorithm", "format") {
		return ordinary
	}
	if kindOfEnding(lastWord(rest)) >= credential {
		return possible
	}
	return ordinary
}

// isVariant reports whether a word after a secret's name only says which one it is, or in what form.
func isVariant(word string) bool {
	return word != "" && only(word, digit) ||
		isOneOf(word, "base", "hex", "b64", "base64", "value", "prod", "production", "staging", "live", "dev", "test", "old", "new")
}

func kindOfVariant(rest, word string) nameKind {
	switch kind := kindOfEnding(lastWord(rest)); {
	case kind < credential:
		return ordinary
	case kind == credential && isOneOf(word, "base"): // secret_key_base
		return credential
	}
	return possible
}

// mayEndSecretName turns most names away by their last two bytes.
func mayEndSecretName(end string) bool {
	switch end {
	case "ey", "en", "on", "rd", "wd", "se", "ss", "et", "th", "al", "ls", "ex", "ue", "od", "ng", "ve", "ev", "st", "ld", "ew":
		return true
	}
	return !lower.has(end[1])
}

func kindOfEnding(rest, word string) nameKind {
	if len(word) < 3 {
		return ordinary
	}
	switch word[len(word)-1] | ' ' {
	case 'y':
		if hasSuffixFold(word, "apikey", "secretkey", "accesskey", "privatekey") {
			return credential
		}
		if isOneOf(word, "key") {
			return kindOfKey(rest)
		}
	case 'n':
		if isOneOf(word, "authorization") {
			return header
		}
		if hasSuffixFold(word, "token") {
			return kindOfToken(rest, word)
		}
	case 'd', 'e', 's':
		if hasSuffixFold(word, "password", "passwd", "passphrase") || rest != "" && isShouted(word) && isOneOf(word, "pass", "pwd") {
			return password
		}
		if isOneOf(word, "pass", "pwd", "credentials") {
			return possible
		}
	case 't':
		if hasSuffixFold(word, "secret") {
			return credential
		}
	case 'h', 'l':
		if isOneOf(word, "auth", "credential") && (rest != "" || word != "AUTH") {
			return possible
		}
	}
	return ordinary
}

func kindOfKey(rest string) nameKind {
	switch _, word := lastWord(rest); {
	case isOneOf(word, "api", "secret", "access", "private", "auth", "master", "encryption", "signing", "license", "account"):
		return credential
	case word == "", isOneOf(word, "public", "pub", "publishable", "cache", "primary", "foreign", "sort", "partition",
		"idempotency", "storage", "gpg", "websocket", "registry", "object"):
		return ordinary
	}
	return possible
}

func kindOfToken(rest, word string) nameKind {
	if len(word) == len("token") {
		_, word = lastWord(rest)
	}
	switch {
	case hasPrefixFold(word, "api", "access", "auth", "refresh", "secret", "bearer", "private", "bot"):
		return credential
	case hasPrefixFold(word, "page", "pagination", "next", "request", "idempotency", "change", "continuation", "publickey") || isOneOf(word, "key"):
		return ordinary
	}
	return possible
}

// lastWord splits a name in snake, kebab or camel case before its last word.
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !alphanumeric.has(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && (lower | digit).has(name[start-1]) {
		start--
	}
	capitals := !hasAny(name[start:end], lower)
	for first := true; start > 0 && upper.has(name[start-1]) && (first || capitals); first = false {
		start--
	}
	return strings.TrimRight(name[:start], "-_."), name[start:end]
}

// isShouted reports whether a name is spelled like an environment variable.
func isShouted(name string) bool { return only(name, upper|digit|underscore) }
