package gitconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func FuzzConfigIsReadAsGitReadsIt(f *testing.F) {
	need.Program(f, "git")
	for _, seed := range []string{
		"[core]\n\tbare = false\n", "\ufeff[a]\r\nb\r\nc=1\r\n", "[a][B.c]d=\"x ; y\" # z", "[a \"B\\\"\\c\"]d = e\\\n  f\\t ",
		"a=1", "[a \"b\x00\"]c=d\x00e", "[a]b=\"c\n", "[a]b=\\q", "[]", "[ \"a\"]b", "[a]\rb\r=1", "[a]b= \"\" c \\\n", "[a]\vb",
	} {
		f.Add([]byte(seed))
	}
	// Versions of git differ on which blank stands for a tab within a value.
	blanks := strings.NewReplacer("\t", " ", "\r", " ")
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		listing, err := exec.Command("git", "config", "-z", "--list", "--file", path).Output()
		settings, valid := Parse(data)
		if (err == nil) != (valid == len(data)) {
			t.Fatalf("git: %v; well formed up to %d of %d", err, valid, len(data))
		}
		var got, want string
		for _, s := range settings {
			got += s.Key + "\n" + s.Value + "\x00"
		}
		for entry := range strings.FieldsFuncSeq(string(listing), func(r rune) bool { return r == 0 }) {
			key, value, _ := strings.Cut(entry, "\n")
			want += key + "\n" + value + "\x00"
		}
		if err == nil && blanks.Replace(got) != blanks.Replace(want) {
			t.Errorf("got %q, git has %q", got, want)
		}
	})
}
