package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/agentscripts"
)

// New writes a working loop into dir, with its SDK, a scenario and a README.
// The folder must be missing or empty, but for a Git repository of its own.
func New(languageName, dir string) error {
	all := languages()
	i := slices.IndexFunc(all, func(l *language) bool { return l.name == languageName })
	if i < 0 {
		return fmt.Errorf("there is no template for the language %q; choose from %s", languageName, strings.Join(Languages(), ", "))
	}
	files, err := all[i].templateFiles()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot put a loop in %s: %w", dir, err)
	}
	for _, entry := range entries {
		if entry.Name() != ".git" {
			return fmt.Errorf("%s is not empty (it holds %s); name a new or empty folder", dir, entry.Name())
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return writeFiles(dir, files, 0o666)
}

func (l *language) templateFiles() (map[string][]byte, error) {
	scenario, err := agentscripts.Files.ReadFile("scenario.toml")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{ScenarioFolder + "/greeting.toml": scenario}
	if err := addEmbedded(files, l.name+"/template", "."); err != nil {
		return nil, err
	}
	if l.template != nil {
		err = l.template(files)
	}
	return files, err
}

// addEmbedded adds a folder of agentscripts to files, under the name to.
func addEmbedded(files map[string][]byte, from, to string) error {
	return fs.WalkDir(agentscripts.Files, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		target := filepath.Join(to, strings.TrimSuffix(strings.TrimPrefix(name, from), ".tmpl"))
		files[target], err = agentscripts.Files.ReadFile(name)
		return err
	})
}
