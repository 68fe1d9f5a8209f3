// Package wordlist looks words up in lists that are written as one string, and so cost nothing at start-up.
package wordlist

import "strings"

// Has reports whether word is one of those that white space separates in list.
func Has(list, word string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}
