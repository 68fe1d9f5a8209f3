package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/programcache/internal/javascript"
)

// bundleFile is where gathering leaves the script, in the snapshot.
const bundleFile = ".rssrun-bundle.js"

func scriptEndings() []string { return []string{".ts", ".mts", ".js", ".mjs", ".cts", ".cjs"} }

func js() *language {
	return &language{
		name:         "js",
		sources:      append(scriptEndings(), "package.json", "tsconfig.json"),
		output:       []string{"node_modules"}, // but for the files that are imported
		runsNoSource: true,
		recognises: func(dir, file string) bool {
			return slices.Contains(scriptEndings(), filepath.Ext(file)) ||
				file == "" && (findScript(dir) != "" || holds(dir, "*.ts", "*.js", "*.mjs"))
		},
		gather:    gatherScript,
		toolchain: func(*snapshot) (string, error) { return javascript.EngineID(), nil },
		build: func(ctx context.Context, j *job) ([]byte, error) {
			return javascript.Link(ctx, j.source.files[filepath.Join(j.source.dir, bundleFile)])
		},
	}
}

// findScript returns the slash-separated path of the script that a folder starts at, or "".
func findScript(dir string) string {
	for _, stem := range strings.Fields("loop main index src/loop src/main src/index") {
		for _, ending := range scriptEndings() {
			if _, err := os.Lstat(filepath.Join(dir, stem+ending)); err == nil {
				return stem + ending
			}
		}
	}
	return ""
}

// gatherScript bundles as well, as only the bundler knows which files a script
// imports. So a script can lie in a large project, or beside a large node_modules.
func gatherScript(s *snapshot) error {
	root, entry := s.dir, s.file
	if entry == "" {
		if entry = findScript(root); entry == "" {
			return errors.New("it has no loop.ts, main.ts or index.ts (or .js); name the file to start at")
		}
		if err := s.addTree(root); err != nil {
			return err
		}
	} else if filepath.Base(root) == "src" && holds(filepath.Dir(root), "package.json") {
		root, entry = filepath.Dir(root), path.Join("src", entry)
	}
	if workspace := scriptWorkspace(root); workspace != "" {
		inside, _ := filepath.Rel(workspace, root)
		root, entry = workspace, path.Join(filepath.ToSlash(inside), entry)
	}
	tree, err := s.openTree(root)
	if err != nil {
		return err
	}
	defer tree.root.Close()
	script, err := s.bundle(&importedFiles{StatFS: os.DirFS(root).(fs.StatFS), tree: tree, root: root}, entry)
	s.files[filepath.Join(s.dir, bundleFile)] = script
	return err
}

// importedFiles is a folder whose files are read through a snapshot.
type importedFiles struct {
	fs.StatFS
	root string

	mu   sync.Mutex
	tree *walk
}

// ReadFile implements [fs.ReadFileFS].
func (f *importedFiles) ReadFile(name string) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tree.addFile(f.root, filepath.Join(f.root, name))
}

// RealPath implements [javascript.LinkedFS].
func (f *importedFiles) RealPath(name string) (string, error) {
	return f.tree.resolve(name, filepath.Join(f.root, name))
}
