package source

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/programcache/internal/python"
)

func cpython() *language {
	return &language{
		name:         "python",
		sources:      []string{".py"},
		runsNoSource: true,
		recognises: func(dir, file string) bool {
			return filepath.Ext(file) == ".py" || file == "" && findPythonEntry(dir) != ""
		},
		gather:    gatherPython,
		template:  addPythonTypings,
		toolchain: func(*snapshot) (string, error) { return python.EngineID(), nil },
		build: func(ctx context.Context, j *job) ([]byte, error) {
			caches := python.Caches{Bytecode: j.cache}
			if j.options.CacheDir != "" {
				caches.MachineCode = filepath.Join(j.options.CacheDir, "programs") // the host's, which will run the result
			}
			return python.Link(ctx, j.source.relativeTo(j.source.dir), caches)
		},
	}
}

// findPythonEntry returns the file that a folder starts at, or "". A main.py
// beside a script of another language is more likely a helper.
func findPythonEntry(dir string) string {
	switch {
	case holds(dir, "loop.py"):
		return "loop.py"
	case holds(dir, "main.py") && findScript(dir) == "":
		return "main.py"
	}
	return ""
}

// gatherPython leaves the snapshot with the files as the guest sees them, wherever they came from.
func gatherPython(s *snapshot) error {
	var folders []fs.FS
	for _, dir := range append([]string{s.dir}, packageFolders(findVenv(s.dir))...) {
		tree, err := s.openTree(dir)
		if err != nil {
			return err
		}
		defer tree.root.Close()
		folders = append(folders, &importedFiles{StatFS: os.DirFS(dir).(fs.StatFS), tree: tree, root: dir})
	}
	files, err := python.Gather(s.ctx, folders[0], cmp.Or(s.file, findPythonEntry(s.dir)), folders[1:]...)
	clear(s.files)
	for name, content := range files {
		s.files[filepath.Join(s.dir, name)] = content
	}
	return err
}

// findVenv returns the virtual environment of a loop's folder, or of the project
// that it lies in, or else the one that is active, if any.
func findVenv(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		isRepository := exists(filepath.Join(at, ".git"))
		if at == dir || isRepository || exists(filepath.Join(at, "pyproject.toml")) || exists(filepath.Join(at, "requirements.txt")) {
			for _, name := range []string{".venv", "venv"} {
				if exists(filepath.Join(at, name, "pyvenv.cfg")) {
					return filepath.Join(at, name)
				}
			}
		}
		if isRepository || filepath.Dir(at) == at {
			return os.Getenv("VIRTUAL_ENV")
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// packageFolders returns the real paths of an environment's site-packages, and of its editable installs.
func packageFolders(venv string) (dirs []string) {
	if !filepath.IsAbs(venv) {
		return nil
	}
	project, _ := filepath.EvalSymlinks(filepath.Dir(venv))
	for _, pattern := range []string{"lib/python*/site-packages", "Lib/site-packages"} {
		found, _ := fs.Glob(os.DirFS(venv), pattern)
		for _, name := range found {
			if dir, err := filepath.EvalSymlinks(filepath.Join(venv, name)); err == nil {
				dirs = append(append(dirs, dir), editableFolders(dir, project)...)
			}
		}
	}
	return dirs
}

// editableFolders returns the folders of a project that .pth files add to the path. It runs none of their code.
func editableFolders(sitePackages, project string) (dirs []string) {
	files, _ := fs.Glob(os.DirFS(sitePackages), "*.pth")
	for _, name := range files {
		text, _ := textfile.Read(filepath.Join(sitePackages, name), 1<<20)
		for line := range strings.Lines(string(text)) {
			dir, err := filepath.EvalSymlinks(strings.TrimSpace(line))
			if err == nil && filepath.IsAbs(dir) && realpath.Within(dir, project) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
