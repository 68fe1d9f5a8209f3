package redact

import (
	"strconv"
	"strings"
	"unicode"
)

// isLabel reports whether a value is what a form calls a secret, as in a file of translations.
func (it setting) isLabel(value string) bool {
	if strings.Contains(value, `\u`) {
		if unquoted, err := strconv.Unquote(`"` + value + `"`); err == nil {
			value = unquoted
		}
	}
	if strings.ContainsFunc(value, isWrittenWithoutSpaces) {
		return true // a sentence, which may hold a number
	}
	value = strings.TrimRight(value, ":?!.*")
	if value == "" || strings.ContainsFunc(value, isNotInWords) {
		return false
	}
	if translatesPassword(value) || !strings.ContainsFunc(value, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) {
		return true
	}
	// A person may choose a capitalised word for a password, but no machine makes a token of one.
	return isCapitalised(value) && (it.kind != password || !only(value, letter|hyphen) || namesFormField(it.name))
}

func isWrittenWithoutSpaces(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func isNotInWords(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Mark) && !strings.ContainsRune("-'’", r)
}

// isCapitalised allows for compounds, such as Zugriffs-Token and API-sleutel.
func isCapitalised(value string) bool {
	for word := range strings.SplitSeq(value, "-") {
		if isAcronym := len(word) <= 4 && only(word, upper); len(word) > 24 || !isAcronym && strings.LastIndexFunc(word, unicode.IsUpper) > 0 {
			return false
		}
	}
	return strings.IndexFunc(value, unicode.IsUpper) == 0 && strings.ContainsFunc(value, unicode.IsLower) && strings.Count(value, "-") <= 2
}

func translatesPassword(value string) bool {
	return isAmong(value, "passwort kennwort wachtwoord wagwoord contraseña contrasena contrasenya contrasinal senha "+
		"palavra-passe lösenord adgangskode kodeord passord lykilorð salasana salasõna parool parola parolă parole slaptažodis "+
		"hasło heslo geslo lozinka jelszó şifre pasahitza cyfrinair nenosiri fjalëkalimi pasvorto")
}

func namesFormField(name string) bool {
	for rest, word := lastWord(name); word != ""; rest, word = lastWord(rest) {
		if isAmong(word, "old new current confirm repeat retype enter forgot forgotten reset change show hide wrong invalid label") {
			return true
		}
	}
	return false
}

func isAmong(word, words string) bool {
	for other := range strings.SplitSeq(words, " ") {
		if strings.EqualFold(word, other) {
			return true
		}
	}
	return false
}
