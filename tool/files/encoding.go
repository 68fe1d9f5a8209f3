package files

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/tool"
)

// checkEncoding refuses edits that give the document new bytes in two encodings:
// UTF-8 from a model, beside what is left of an older one.
func (d *document) checkEncoding(raw []byte, edits iter.Seq[udiff.Edit]) error {
	if d.mark != "" || d.binary() {
		return nil
	}
	var addsNonASCII, addsCJK bool
	for edit := range edits {
		addsNonASCII = addsNonASCII || !isASCII(edit.New)
		addsCJK = addsCJK || strings.ContainsFunc(edit.New, isCJK)
	}
	if !addsNonASCII {
		return nil
	}
	misread, legacy := d.legacy(addsCJK)
	remains := !utf8.Valid(raw) || hasISO2022(raw) || bytes.ContainsFunc(raw, func(r rune) bool { return r >= utf8.RuneSelf && misread[r] })
	if !legacy || !remains {
		return nil
	}
	return tool.Errorf(tool.NotText, "the file does not seem to be UTF-8 (it may be GBK, Shift-JIS or Latin-1), so text other than ASCII "+
		"would mix two encodings, and nothing was written. Add only ASCII, or convert the file first (with iconv, say), or edit it with a command")
}

// legacy tells a file in an older encoding from UTF-8, even with a few stray bytes.
// It also returns the characters that only seem to be in such a file, where its
// bytes are valid UTF-8 by chance. Less evidence will do if the text to be added
// is Chinese, Japanese or Korean, as the file's own then probably is too.
func (d *document) legacy(addsCJK bool) (misread map[rune]bool, legacy bool) {
	if hasISO2022(d.raw) {
		return nil, true
	}
	lossy := d.lossy()
	if !lossy && !isDoubleByte(d.raw) {
		return nil, false
	}
	misread = map[rune]bool{}
	var likely, unlikely, oddCharacters int
	for run, inWord := range nonASCIIRuns(d.raw) {
		if utf8.Valid(run) && (!isDoubleByte(run) || looksWritten([]rune(string(run)), inWord)) {
			likely++
		} else {
			unlikely++
			oddCharacters += utf8.RuneCount(run)
		}
		for _, r := range string(run) {
			misread[r] = r != utf8.RuneError
		}
	}
	return misread, unlikely >= likely && (lossy || oddCharacters > 1 || oddCharacters == 1 && addsCJK)
}

// nonASCIIRuns yields each stretch of bytes outside ASCII, and whether an ASCII letter touches it.
func nonASCIIRuns(raw []byte) iter.Seq2[[]byte, bool] {
	letterAt := func(i int) bool { return i >= 0 && i < len(raw) && unicode.IsLetter(rune(raw[i])) }
	return func(yield func([]byte, bool) bool) {
		for end := 0; end < len(raw); end++ {
			start := end
			for end < len(raw) && raw[end] >= utf8.RuneSelf {
				end++
			}
			if end > start && !yield(raw[start:end], letterAt(start-1) || letterAt(end)) {
				return
			}
		}
	}
}

// isDoubleByte reports whether valid UTF-8 could as well be everyday characters
// of GBK, Big5, EUC-KR or EUC-JP, or Shift-JIS's narrow kana. Their bytes all
// lie above 0xA0, and many such characters are also two-byte ones of UTF-8.
func isDoubleByte(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf && b <= 0xa0 || b >= 0xe0 })
}

// looksWritten reports whether a run of two-byte characters is one that people write.
// Misread ones are a jumble of scripts, cases and rare signs.
func looksWritten(run []rune, inWord bool) bool {
	within := func(low, high rune) bool { return slices.Min(run) >= low && slices.Max(run) <= high }
	for i := 1; i < len(run); i++ {
		if unicode.IsLower(run[i-1]) && unicode.IsUpper(run[i]) {
			return false
		}
	}
	switch {
	case within('¡', '¿'), within('Α', 'Ω'), within('α', 'ω'): // signs, and the Greek letters that serve as signs
		return true
	case within('¡', 'ÿ') && len(run) == 1:
		return true
	case within('¡', '\u036f'): // Latin letters and their accents
		return inWord
	}
	return len(run) > 1 && (within('Ά', 'ώ') || within('Ѐ', 'џ') || within('Ա', 'և') || within('א', 'ת') || within('ء', 'ي'))
}

// hasISO2022 looks for a switch to Japanese in the encoding of older mail, which is all 7-bit.
func hasISO2022(raw []byte) bool { return bytes.Contains(raw, []byte("\x1b$B")) }

func isCJK(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
