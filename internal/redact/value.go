package redact

import "strings"

// isSecret weighs a setting's value against its name. The less the name and the
// syntax say, the more the value must look like something that a machine made up.
func (it setting) isSecret() bool {
	value := it.value
	if !it.quoted {
		value = strings.TrimRight(value, ",;")
	}
	if len(value) < 4 || value[0] == '\\' || isStandIn(value) || isLocation(value) {
		return false
	}
	variable := isShouted(it.name) && it.tight && !it.colon && !strings.HasSuffix(it.value, ",")
	switch {
	case it.kind == possible && isObjectKey(value), (it.colon || !isShouted(it.name)) && it.isLabel(value):
		return false
	case !it.quoted && isExpression(value):
		return variable && it.alone && it.kind >= credential && isDottedPhrase(it.value)
	case variable && isConstant(value) && !looksRandom(value):
		return !isName(value) && (it.kind >= credential || len(value) >= 12 && hasAny(value, digit))
	case hasAny(value, blank):
		return it.kind >= credential && variable || it.kind == password && isShouted(it.name) && hasAny(value, digit)
	case !it.quoted && !variable && only(value, identifier|dot) && strings.Contains(value, "Key"):
		return false
	case looksRandom(value):
		return it.kind >= credential || it.isNamedCredential() || len(value) >= 20
	case variable && it.kind == possible:
		return (it.first || !it.quoted || !only(value, letter|underscore)) && len(value) >= 8 && !only(value, digit) && !isOneOf(it.name, "pwd")
	case variable:
		return it.kind == password || len(value) >= 6
	case len(value) < 6, isConstant(value):
		return false
	case it.kind == possible:
		return len(value) >= 12 && it.isNamedCredential() && hasAny(value, digit) && hasAny(value, letter) &&
			only(value, base64URL) && (it.quoted || !only(value, identifier))
	case it.quoted:
		return hasAny(value, digit) || len(value) >= 8 && !it.repeatsName()
	}
	return it.isBareSecret(value)
}

// isNamedCredential picks out the names that settings have, from those that code gives its keys and tokens.
func (it setting) isNamedCredential() bool {
	return isShouted(it.name) || hasSuffixFold(it.name, "token")
}

// isBareSecret tells a value in YAML or an ini file from a variable or a type in code.
func (it setting) isBareSecret(value string) bool {
	switch {
	case !only(value, identifier):
		return alphanumeric.has(value[0]) && (it.alone || it.tight) && (hasAny(value, digit) || len(value) >= 12 && only(value, base64URL))
	case it.value != value, !it.alone && !it.tight, hasPrefixFold(value, "int", "uint", "bytes", "float", "base64"):
		return false
	case hasAny(value, digit):
		return !isName(value) || it.alone && !hasAny(value, underscore) && len(value)-len(strings.TrimRight(value, "0123456789")) > 1
	}
	return it.alone && (it.colon || it.tight) && len(value) >= 8 && only(value, lower) && !isName(value) &&
		(it.kind == password || isShouted(it.name))
}

// repeatsName reports whether the value only names the secret, as ACCESS_TOKEN = "x-access-token" does.
func (it setting) repeatsName() bool {
	rest, word := lastWord(it.name)
	valueRest, valueWord := lastWord(it.value)
	if !strings.EqualFold(word, valueWord) {
		return it.kind == password && hasPrefixFold(it.value, "passw")
	}
	_, word = lastWord(rest)
	_, valueWord = lastWord(valueRest)
	return valueWord == "" || strings.EqualFold(word, valueWord)
}

// isStandIn reports whether a value refers to a secret, or keeps its place.
func isStandIn(value string) bool {
	for _, sign := range [...]string{"${", "$(", "{{", "#{", "%s", "%(", "...", "…", "***", "REDACTED"} {
		if strings.Contains(value, sign) {
			return true
		}
	}
	switch first, last := value[0], value[len(value)-1]; {
	case first == '$' && only(value[1:], identifier|hyphen|dot) && !looksRandom(value):
		return true
	case first == '<' && strings.Contains(value, ">"), first == '[' && last == ']', first == '{' && last == '}', first == '%' && last == '%':
		return true
	}
	return isFiller(value) || hasPrefixFold(value, "your", "&lt;", "$env:") || hasSuffixFold(value, "_here", "-here") ||
		isOneOf(value, "true", "false", "null", "none", "undefined", "changeme", "required", "optional", "placeholder", "string")
}

// isFiller reports whether a value ends the way that examples do.
func isFiller(value string) bool {
	return len(value) >= 4 && len(strings.TrimRight(value, "xX")) <= min(len(value)-4, 12)
}

func isLocation(value string) bool {
	return hasPrefixFold(value, "./", "../", "~/", "http://", "https://", "file:", "arn:") || value[0] == '/' && !looksRandom(value)
}

// isObjectKey reports whether a value is a relative path or a file's name. A key in base64 has slashes too.
func isObjectKey(value string) bool {
	if hasSuffixFold(value, ".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".pdf", ".csv", ".json", ".txt", ".zip", ".gz", ".mp4", ".parquet") {
		return true
	}
	folder, _, found := strings.Cut(value, "/")
	if !found || len(folder) < 3 || !only(folder, dotted) || looksRandom(folder) || strings.Contains(value, "+") {
		return false
	}
	return !hasAny(value, upper) || !looksRandom(value) || !hasAny(folder, upper) && (!only(value, base64) || len(folder) >= 6 && only(folder, lower))
}

// isExpression reports whether a value without quotes reads as code: a call, an index, a field or a number.
func isExpression(value string) bool {
	value = strings.TrimLeft(value, "&*!@")
	n := leading(value, identifier|dot)
	if n < len(value) {
		rest := value[n:]
		return strings.IndexByte("([{<", rest[0]) >= 0 && !looksRandom(value[:n]) ||
			hasPrefixFold(rest, "::", "->", "?.", ")") || n == 0 && rest[0] == '-'
	}
	if hasPrefixFold(value, "0x") && len(value) <= 18 {
		return true
	}
	for part := range strings.SplitSeq(value, ".") {
		if looksRandom(part) || part != "" && digit.has(part[0]) {
			return false
		}
	}
	return hasAny(value, dot)
}

// isDottedPhrase tells words joined by dots from a field that holds a secret, such as settings.API_KEY.
func isDottedPhrase(value string) bool {
	dotAt := strings.LastIndexByte(value, '.')
	return dotAt > 0 && only(value, identifier|dot) && !isName(value[dotAt+1:]) && !isConstant(value[dotAt+1:])
}

// isConstant reports whether a value is itself the name of a constant or an environment variable.
func isConstant(value string) bool { return isShouted(value) && hasAny(value, underscore) }

// isName reports whether a value is an identifier for a secret, such as new_password2.
func isName(value string) bool {
	if !only(value, identifier) {
		return false
	}
	word := strings.TrimRight(value, "0123456789")
	return hasSuffixFold(word, "key", "token", "secret", "password", "passwd", "pass", "credentials", "authentication")
}

// isProse reports whether the body of a token is only words, as in a CSS class.
func isProse(body string) bool {
	if looksRandom(body) {
		return false
	}
	for word := range strings.SplitSeq(body, "-") {
		if len(word) >= 20 && !hasAny(word, underscore) || len(word) >= 4 && hasAny(word, digit) && !hasPrefixFold(body, "ecdsa-", "ssh-") {
			return false
		}
	}
	return true
}

// looksRandom reports whether text changes between digits, capitals and small
// letters more often than words and names do.
func looksRandom(text string) bool {
	text = text[:min(len(text), sample)]
	changes, digits := 0, 0
	for i := 1; i < len(text); i++ {
		a, b := classes[text[i-1]]&alphanumeric, classes[text[i]]&alphanumeric
		if a != b && a != 0 && b != 0 && (a != upper || b != lower) {
			changes++
		}
		if b == digit {
			digits++
		}
	}
	if digits == 0 {
		return len(text) >= 16 && changes*9 >= len(text)*2
	}
	return len(text) >= 10 && changes >= 4 && changes*5 >= len(text)
}
