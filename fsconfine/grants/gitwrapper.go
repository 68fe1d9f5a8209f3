package grants

import (
	_ "embed" // for the script
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

//go:embed gitwrapper.sh
var gitWrapper string

const takenBackAdvice = "the sandbox keeps it from changing files outside the workspace"

// wrapGit puts a git first on a subfolder's PATH that refuses or takes back a command which could only change some of its files.
func (p *plan) wrapGit() error {
	outer := p.git.Readable()
	if len(outer) == 0 || p.options.ReadOnly || p.access(outer[0]) == writable {
		return nil
	}
	for _, dir := range filepath.SplitList(p.env["PATH"]) {
		git := filepath.Join(dir, "git")
		if !filepath.IsAbs(git) || !isProgram(git) || p.access(realpath.Of(git)) < readable {
			continue
		}
		bin := filepath.Join(p.scratch.dir, "git", "bin")
		if err := os.MkdirAll(bin, 0o700); err != nil {
			return err
		}
		p.env["PATH"] = bin + string(filepath.ListSeparator) + p.env["PATH"]
		// A login shell resets PATH before it reads this.
		if err := p.scratch.write(".profile", []byte("PATH="+shellWord(bin)+":$PATH\n")); err != nil {
			return err
		}
		head := fmt.Sprintf("#!/bin/sh\ngit=%s top=%s advice=%s\n", shellWord(git), shellWord(outer[0]), shellWord(takenBackAdvice))
		head += fmt.Sprintf("inside() { \"$@\" --%s; }\noutside() { \"$@\" -- .%s; }\n", p.pathspecs(outer[0], "literal"), p.pathspecs(outer[0], "literal,exclude"))
		return os.WriteFile(filepath.Join(bin, "git"), []byte(head+gitWrapper), 0o700)
	}
	return nil
}

// pathspecs names to git, with its magic words, each path of the checkout at top that commands can write.
func (p *plan) pathspecs(top, magic string) (words string) {
	for _, path := range realpath.OfAll(append([]string{p.options.Workspace}, p.options.AllowWrite...)) {
		if name, ok := strings.CutPrefix(path, top+separator); ok {
			words += " " + shellWord(":("+magic+")"+name)
		}
	}
	return words
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
