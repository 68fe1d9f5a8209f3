package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// gatherGo adds the module that holds the program, those of a workspace that
// uses it, and the folders that any of them names in a replace.
func gatherGo(s *snapshot) error {
	manifest := findAbove(s.dir, "go.mod")
	if manifest == "" {
		return gatherLooseGo(s)
	}
	module := filepath.Dir(manifest)
	if err := addGoModule(s, module, true); err != nil {
		return err
	}
	if s.file != "" { // the walk may have passed over its folder
		if _, err := s.addFile(s.dir, filepath.Join(s.dir, s.file)); err != nil {
			return err
		}
	}
	if work := findAbove(s.dir, "go.work"); work != "" {
		return addGoWorkspace(s, work, module)
	}
	return nil
}

// addGoModule adds a module. Go heeds the replacements only of a main one.
func addGoModule(s *snapshot, dir string, main bool) error {
	path := filepath.Join(dir, "go.mod")
	text, err := s.addFile(dir, path) // first, so that a replace cannot name just any folder
	if err != nil {
		return err
	}
	if err := s.addTree(dir); err != nil || !main {
		return err
	}
	manifest, err := modfile.Parse(path, text, nil)
	if err != nil {
		return err
	}
	return addGoReplacements(s, path, manifest.Replace)
}

func addGoReplacements(s *snapshot, manifest string, replacements []*modfile.Replace) error {
	for _, replace := range replacements {
		if replace.New.Version != "" {
			continue
		}
		if err := addGoModule(s, goFolder(s, manifest, replace.New.Path), false); err != nil {
			return fmt.Errorf("%s replaces %s: %w", manifest, replace.Old.Path, err)
		}
	}
	return nil
}

// goFolder returns the folder that a manifest names. It makes an absolute name
// relative in the snapshot, so that the copy leads to the copy.
func goFolder(s *snapshot, manifest, name string) string {
	if !filepath.IsAbs(name) {
		return filepath.Join(filepath.Dir(manifest), name)
	}
	if relative, err := filepath.Rel(filepath.Dir(manifest), name); err == nil {
		written := regexp.MustCompile(`(?m)(^|\s)` + regexp.QuoteMeta(modfile.AutoQuote(name)) + `(\s|$)`)
		quoted := modfile.AutoQuote("./" + filepath.ToSlash(relative))
		s.files[manifest] = written.ReplaceAll(s.files[manifest], []byte("${1}"+strings.ReplaceAll(quoted, "$", "$$")+"${2}"))
	}
	return filepath.Clean(name)
}

// addGoWorkspace passes over a workspace that does not use the module, as when
// a new loop is started inside another project.
func addGoWorkspace(s *snapshot, path, module string) error {
	dir := filepath.Dir(path)
	text, err := s.addFile(dir, path)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(path, text, nil)
	if err != nil {
		return err
	}
	var modules []string
	for _, use := range work.Use {
		modules = append(modules, goFolder(s, path, use.Path))
	}
	if !slices.Contains(modules, module) {
		delete(s.files, path)
		return nil
	}
	for _, used := range modules {
		if err := addGoModule(s, used, true); err != nil {
			return err
		}
	}
	if holds(dir, "go.work.sum") {
		if _, err := s.addFile(dir, path+".sum"); err != nil {
			return err
		}
	}
	if holds(filepath.Join(dir, "vendor"), "modules.txt") {
		if err := s.addTree(filepath.Join(dir, "vendor")); err != nil {
			return err
		}
	}
	return addGoReplacements(s, path, work.Replace)
}

// gatherLooseGo makes a module for source that has none. It can import the
// standard library and the SDK.
func gatherLooseGo(s *snapshot) error {
	if s.file == "" {
		if err := s.addTree(s.dir); err != nil {
			return err
		}
	} else if err := addGoFile(s); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.files)), func(text []byte) bool { return bytes.Contains(text, []byte(goSDKFolder)) }) {
		if err := addEmbedded(s.files, "go/rssrun", filepath.Join(s.dir, goSDKFolder)); err != nil {
			return err
		}
	}
	s.files[filepath.Join(s.dir, "go.mod")] = []byte("module " + goSDKModule + "\n\ngo 1.26\n")
	return nil
}

// addGoFile adds a lone file and what it embeds, and nothing else of its folder.
func addGoFile(s *snapshot) error {
	text, err := s.addFile(s.dir, filepath.Join(s.dir, s.file))
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		patterns, ok := strings.CutPrefix(strings.TrimSpace(line), "//go:embed ")
		if !ok {
			continue
		}
		for pattern := range strings.FieldsSeq(patterns) {
			// The compiler explains a pattern that is bad or matches nothing.
			names, _ := fs.Glob(os.DirFS(s.dir), strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
			for _, name := range names {
				path := filepath.Join(s.dir, name)
				if target, _ := filepath.EvalSymlinks(path); target == path && holds(path, "*") {
					err = s.addTree(path)
				} else {
					_, err = s.addFile(s.dir, path)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// needsModules reports whether the program may import what must be downloaded:
// Go uses no such module without its checksum.
func needsModules(s *snapshot) bool {
	for path, content := range s.files {
		if name := filepath.Base(path); (name == "go.sum" || name == "go.work.sum") && len(content) > 0 {
			return true
		}
	}
	return false
}
