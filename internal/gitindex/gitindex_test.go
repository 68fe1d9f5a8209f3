package gitindex_test

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/gitindex"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestGitReadsWhatWasParsedAndEncoded(t *testing.T) {
	need.Program(t, "git")
	for _, format := range []string{"sha1", "sha256"} {
		for _, version := range []string{"2", "3", "4"} {
			dir := t.TempDir()
			sh := func(line string) string {
				cmd := exec.Command("sh", "-ec", line)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", line, err, out)
				}
				return string(out)
			}
			sh(`git init -q --object-format=` + format + `; long=$(printf %0200d 0); mkdir $long; touch $long/a $long/b c; git add .; git write-tree
				touch later; git add -N later; id=$(git hash-object c); printf '100644 %s 1\tx\n100644 %s 2\tx\n' $id $id | git update-index --index-info
				git update-index --index-version ` + version)
			const list = "git ls-files -s; git status -s"
			want := sh(list)
			data, _ := os.ReadFile(dir + "/.git/index")
			index, err := gitindex.Parse(data)
			if err != nil {
				t.Fatal(format, version, err)
			}
			if err := os.WriteFile(dir+"/.git/index", index.Encode(), 0o644); err != nil || sh(list) != want {
				t.Errorf("%s, version %s: got %s, want %s", format, version, sh(list), want)
			}
		}
	}
}

func FuzzWhatParsesComesBack(f *testing.F) {
	for _, version := range "\x02\x04" {
		f.Add("\x00\x00\x00" + string(version) + "\x00\x00\x00\x01" + strings.Repeat("\x00", 62) + "\x00a\x00")
		f.Add("\x00\x00\x00" + string(version) + "\x00\x00\x00\x01" + strings.Repeat("\x00", 62) + "a\x00")
	}
	f.Fuzz(func(t *testing.T, body string) {
		index, err := gitindex.Parse([]byte("DIRC" + body + strings.Repeat("\x00", 20)))
		if err != nil {
			return
		}
		if again, err := gitindex.Parse(index.Encode()); err != nil || !maps.EqualFunc(again.Paths, index.Paths, gitindex.Same) {
			t.Errorf("got %v, %v", again, err)
		}
	})
}
