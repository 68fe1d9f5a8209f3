package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
)

const (
	digits   = "0123456789"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// isVariableName is stricter than a shell, so that a pasted key is never taken
// for a name and then quoted in an error.
func isVariableName(name string) bool {
	const shortestKey = 16
	for word := range strings.SplitSeq(name, "_") {
		if len(word) >= shortestKey && strings.ContainsAny(word, digits) {
			return false
		}
	}
	return name != "" && strings.Trim(name, capitals+digits+"_") == "" && !strings.Contains(digits, name[:1])
}

func isHeaderName(name string) bool {
	return name != "" && strings.Trim(name, capitals+strings.ToLower(capitals)+digits+"-_.") == ""
}

// expand replaces each ${NAME} or $NAME with what lookup gives, and $$ with $.
func expand(value string, lookup func(name string) string) string {
	return os.Expand(value, func(name string) string {
		if name == "$" {
			return name
		}
		return lookup(name)
	})
}

func variablesIn(value string) (names []string) {
	expand(value, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

func checkHeaders(headers map[string]string) error {
	seen := map[string]bool{}
	for name, value := range headers {
		wellFormed := strings.Count(value, "${") <= strings.Count(value, "}") && !strings.Contains(value, "${}")
		for _, used := range variablesIn(value) {
			wellFormed = wellFormed && isVariableName(used)
		}
		switch {
		case !isHeaderName(name):
			return errors.New(`a header's name has a character that HTTP cannot carry; write headers = { "X-Name" = "value" }`)
		case seen[strings.ToLower(name)]:
			return fmt.Errorf("header %s is given twice", name)
		case strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("header %s holds a line break or another control character", name)
		case !wellFormed:
			return fmt.Errorf("header %s: write a variable as ${NAME}, in capitals, and a dollar sign as $$", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

// fillHeaders returns headers with the values of their variables.
func fillHeaders(headers map[string]string) (filled map[string]string, err error) {
	filled = map[string]string{}
	for header, value := range headers {
		filled[header] = expand(value, func(name string) string {
			if variable(name) == "" {
				err = cmp.Or(err, fmt.Errorf("header %s needs the variable %s, which is not set", header, name))
			}
			return variable(name)
		})
	}
	return filled, err
}
