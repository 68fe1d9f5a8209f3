package chat

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFilesAreCompleted(t *testing.T) {
	dir := folderWith(t, map[string]string{
		".gitignore": "build/\n", ".git/HEAD": "", "build/parser.o": "", "src/deep/parser.go": "", "src/lexer.go": "", "my notes/to do.md": "",
	})
	for sent, want := range map[string]string{
		"see @parser\t":          "see @src/deep/parser.go ",
		"@sdpg\r":                "@src/deep/parser.go ",
		"@sr\t\x1b[B\t":          "@src/lexer.go ",
		"@build/\t":              "@build/parser.o ",
		"@my\t\t":                `@"my notes/to do.md" `,
		"@src/lexer.go":          "@src/lexer.go",
		"mail me@lexer":          "mail me@lexer",
		"@HEAD\t":                "@HEAD",
		"a z\x1b[D\x1b[D @lex\t": "a @src/lexer.go z",
	} {
		if got := enteredIn(dir, &History{}, sent+"\r"); !slices.Equal(got, []string{want}) {
			t.Errorf("%q entered %q, want %q", sent, got, want)
		}
	}
}

func TestAPromptNamesItsFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are written as on Unix")
	}
	dir := folderWith(t, map[string]string{"a.go": "", "my shot.PNG": "", "it's.png": "", "logo.png": "", "paper.pdf": "", "sub/b": "", "at 9\u202fAM.png": ""})
	for text, want := range map[string]string{
		"what's in @a.go? And @a.go's tests": "a.go",
		"(@a.go)":                            "a.go",
		`@"my shot.PNG", please`:             "my shot.PNG",
		"it's '" + dir + "/my shot.PNG' ":    "my shot.PNG",
		dir + `/my\ shot.PNG`:                "my shot.PNG",
		dir + "/at\\ 9\u202fAM.png":          "at 9\u202fAM.png",
		"file://" + dir + "/my%20shot.PNG":   "my shot.PNG",
		"'" + dir + `/it'\''s.png'`:          "it's.png",
		"describe logo.png.":                 "logo.png",
		dir + "/paper.pdf":                   "paper.pdf",
		"a.go paper.pdf @sub @bob me@a.go gone.png file://elsewhere" + dir + "/logo.png": "",
	} {
		var got string
		for _, file := range mentionsIn(text, dir) {
			got += file.path[len(dir)+1:]
		}
		if got != want {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}
