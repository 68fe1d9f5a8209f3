// Package textfile reads the text, TOML and JSON that people write, however
// they saved it, and says where and why it is wrong.
package textfile

import (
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

// ReadAll is [ReadString] for a parser.
func ReadAll(name string, source io.Reader, limit int64) ([]byte, error) {
	text, err := ReadString(name, source, limit)
	if err != nil {
		return nil, err
	}
	return []byte(text), nil
}

// ReadString returns UTF-8 with LF line endings. The limit is a whole number of MiB, in bytes.
func ReadString(name string, source io.Reader, limit int64) (string, error) {
	decoded, buffer := transform.NewReader(source, unicode.BOMOverride(transform.Nop)), Buffer{Room: int(limit + 1)}
	size, err := io.Copy(&buffer, io.LimitReader(decoded, limit+1))
	text := buffer.String()
	switch {
	case err != nil:
		return "", err
	case size > limit:
		return "", fmt.Errorf("%s is over the limit of %dMiB", name, limit>>20)
	case !utf8.ValidString(text), strings.IndexByte(text, 0) >= 0:
		return "", fmt.Errorf("%s is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8", name)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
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
