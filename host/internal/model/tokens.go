package model

import "unicode"

// fewestTokens is a lower bound for the tokenizers in use. They split text into words, short
// numbers and runs of punctuation before they merge anything, and seldom merge across those.
func fewestTokens(text string) int {
	type class int
	const space, letter, digit, ideograph, mark class = 0, 1, 2, 3, 4
	longest := [...]int{space: 0, letter: 16, digit: 3, ideograph: 3, mark: 128} // in a token, as a rule
	pieces, last, length := 0, space, 0
	for _, r := range text {
		now := mark
		switch {
		case r <= ' ' || r > unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsMark(r):
			now = space // some tokenizers drop or join what is not a letter
		case '0' <= r && r <= '9':
			now = digit
		case r >= '\u2e80':
			now = ideograph
		case r > unicode.MaxASCII || 'a' <= r|0x20 && r|0x20 <= 'z':
			now = letter
		}
		switch {
		case now == space:
		case now == last && length < longest[now]:
			length++
		case last == mark && length == 1 && now != digit && now != mark: // as in ".name"
			length = 1
		default:
			pieces, length = pieces+1, 1
		}
		last = now
	}
	return pieces - pieces/10
}
