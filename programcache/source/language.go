package source

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// languages lists the languages in the order in which they are tried.
// JavaScript is last, as AssemblyScript also ends in .ts.
func languages() []*language {
	return []*language{golang(), rust(), assemblyScript(), cpython(), clang(), js()}
}

// A language says how one kind of source becomes Wasm. Its errors are clauses,
// to follow the program's name.
type language struct {
	// name is what `rssrun new --lang` takes, and its folder in agentscripts.
	name string
	// sources are the endings of its source files and manifests. They are read
	// as UTF-8 with LF, however they were saved.
	sources []string
	// output names the files and folders that builds leave in a tree, at any depth.
	output []string
	// variables are passed on to its tools, beside those that every build gets.
	variables []string
	// runsNoSource is set if no build can run code from the tree or from a
	// dependency. All programs then share one build cache; otherwise each has its own.
	runsNoSource bool

	// recognises reports whether a program is in this language. dir is a real,
	// absolute path. file is the name of a file in it, or "" for the whole folder.
	recognises func(dir, file string) bool
	// gather adds the program and its local dependencies to the snapshot.
	gather func(s *snapshot) error
	// toolchain identifies the compiler and its flags, or says what to install.
	// It starts no process.
	toolchain func(s *snapshot) (string, error)
	// build compiles the job's copy of the snapshot.
	build func(ctx context.Context, j *job) ([]byte, error)
	// template, if set, completes the files for `rssrun new`, which start as
	// agentscripts/NAME/template and the scenario. Keys are slash-separated.
	template func(files map[string][]byte) error
}

func (l *language) isSource(name string) bool {
	return slices.ContainsFunc(l.sources, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Languages returns the names that [New] takes.
func Languages() []string {
	var names []string
	for _, l := range languages() {
		names = append(names, l.name)
	}
	slices.Sort(names)
	return names
}

func recognise(dir, file string) *language {
	for _, l := range languages() {
		if l.recognises(dir, file) {
			return l
		}
	}
	return nil
}

// holds reports whether a name in dir matches one of the patterns, such as "*.c".
func holds(dir string, patterns ...string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no program
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return matchesAny(entry.Name(), patterns) })
}

func matchesAny(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	})
}

// findTool returns the real path of a program on PATH, and an identity that
// changes when the program does. install says how to get it.
func findTool(name, install string) (path, identity string, err error) {
	if path, err = exec.LookPath(name); err != nil {
		return "", "", fmt.Errorf("%s is not on PATH; %s", name, install)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", "", err
	}
	return path, fileIdentity(path), nil
}

// fileIdentity describes a part of a toolchain, which may be missing, without reading it.
func fileIdentity(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path + " missing\n"
	}
	return fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
}

// toolFolders lists where to look for a compiler.
func toolFolders() []string {
	if conda := os.Getenv("CONDA_PREFIX"); filepath.IsAbs(conda) {
		return append(pathFolders(), filepath.Join(conda, "bin"))
	}
	return pathFolders()
}

// pathFolders leaves out PATH's relative entries, which would lead into the tree and have a fetch run one of its files.
func pathFolders() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}
