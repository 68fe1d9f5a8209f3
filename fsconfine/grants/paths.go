package grants

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rssrun/rssrun/internal/realpath"
)

const separator = string(filepath.Separator)

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// matches is filepath.Glob for a folder whose own name is no pattern.
func matches(dir, pattern string) []string {
	if !strings.Contains(pattern, "*") {
		if !realpath.Exists(dir, pattern) {
			return nil
		}
		return []string{filepath.Join(dir, pattern)}
	}
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	found, _ := filepath.Glob(filepath.Join(escaped, pattern)) // the patterns are constants
	return found
}

// readSettings returns a small file's text, or nothing if there is no such file.
// A relative path names none: it would be read in a folder that commands may write.
func readSettings(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 1<<20))
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
