// Package textfile reads the text, TOML and JSON that people write, however
// they saved it, and says where and why it is wrong.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read is [ReadAll] for a file.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(path, file, limit)
}

// ReadAll returns UTF-8 with LF line endings. The limit is a whole number of MiB, in bytes.
func ReadAll(name string, source io.Reader, limit int64) ([]byte, error) {
	decoded := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(text)) > limit:
		return nil, fmt.Errorf("%s is over the limit of %dMiB", name, limit>>20)
	case !utf8.Valid(text), bytes.IndexByte(text, 0) >= 0:
		return nil, fmt.Errorf("%s is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8", name)
	case bytes.IndexByte(text, '\r') < 0:
		return text, nil
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}

// explainSyntax replaces a parser's reason when it stopped at a character beyond
// ASCII, such as a no-break space or a curly quote: parsers name only its first byte.
func explainSyntax(reason string, rest []byte) string {
	r, size := utf8.DecodeRune(rest)
	if size < 2 {
		return reason
	}
	return fmt.Sprintf("%#U cannot stand outside plain quotes; if it was pasted and looks like a space, a quote or a sign, type it again", r)
}
