package javascript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// nodeModules are those of Node.js that people import without "node:".
const nodeModules = "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain " +
	"events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream " +
	"string_decoder timers tls tty url util v8 vm wasi worker_threads zlib"

var (
	errNode    = errors.New(`a loop has no Node.js modules; reach files and commands with callTool from "rssrun"`)
	errLeftOut = errors.New("its package leaves it out where there is no Node.js")
)

// A LinkedFS is a tree that may hold symlinks. A package finds its dependencies from where it really
// is, which pnpm's layout and workspaces rely on.
type LinkedFS interface {
	fs.FS
	// RealPath returns a name without its symlinks. It fails if they lead out of the tree.
	RealPath(name string) (string, error)
}

// resolver follows imports as Node.js and TypeScript do, inside one tree.
// esbuild's own would also read the folders above it.
type resolver struct {
	tree      fs.FS
	manifests *sync.Map // by folder
	required  bool      // by require(), not by import
}

// manifest is a package.json.
type manifest struct {
	Main, Module              string
	Browser, Exports, Imports any
}

// resolveFrom is resolve, with the replacements that packages list under "browser".
func (r resolver) resolveFrom(importer, name string) (string, error) {
	dir := path.Dir(importer)
	if pkg, replacements := r.replacements(importer); !strings.HasPrefix(name, ".") {
		switch replacement := replacements[name].(type) {
		case bool:
			return "", errLeftOut
		case string:
			dir, name = pkg, replacement
		}
	}
	file, err := r.resolve(dir, name)
	if err != nil {
		return "", err
	}
	pkg, replacements := r.replacements(file)
	inside := strings.TrimPrefix(file, pkg+"/")
	switch replacement := cmp.Or(replacements["./"+inside], replacements[inside], replacements["./"+strings.TrimSuffix(inside, ".js")]).(type) {
	case bool:
		return "", errLeftOut
	case string:
		return r.fileOrFolder(path.Join(pkg, replacement))
	}
	return file, nil
}

// replacements returns the installed package that holds a file, and its table of replacements, if any.
func (r resolver) replacements(file string) (pkg string, table map[string]any) {
	const folder = "node_modules/"
	at := strings.LastIndex(file, folder)
	if at < 0 {
		return "", nil
	}
	name, _ := splitPackage(file[at+len(folder):])
	pkg = file[:at] + folder + name
	m, _ := r.manifest(pkg) // a damaged one is reported when the package is looked up
	table, _ = m.Browser.(map[string]any)
	return pkg, table
}

// resolve returns the file that an import in dir names.
func (r resolver) resolve(dir, name string) (string, error) {
	switch first, _, _ := strings.Cut(name, "/"); {
	case strings.HasPrefix(name, "node:"):
		return "", errNode
	case first == "." || first == "..":
		return r.fileOrFolder(path.Join(dir, name))
	case first == "" || strings.ContainsAny(name, `:\`):
		return "", errors.New("only relative paths and packages in node_modules can be imported")
	case name[0] == '#':
		return r.private(dir, name)
	}
	return r.installed(dir, name)
}

func (r resolver) fileOrFolder(name string) (string, error) {
	if !fs.ValidPath(name) {
		return "", errors.New("it is outside the loop's folder")
	}
	if file, ok := r.file(name); ok {
		return file, nil
	}
	m, err := r.manifest(name)
	if err != nil {
		return "", err
	}
	browser, _ := m.Browser.(string)
	starts := []string{browser, m.Module, m.Main}
	if r.required {
		starts = []string{browser, m.Main, m.Module}
	}
	for _, start := range append(starts, "index") {
		for _, candidate := range []string{path.Join(name, start), path.Join(name, start, "index")} {
			if file, ok := r.file(candidate); ok && start != "" {
				return file, nil
			}
		}
	}
	return "", fmt.Errorf("there is no file %s", name)
}

// file tries the extensions that an import may leave out, and x.ts for x.js.
func (r resolver) file(name string) (string, bool) {
	candidates := []string{name, name + ".ts", name + ".js", name + ".mjs", name + ".cjs", name + ".json"}
	if strings.Contains(name, "node_modules/") {
		candidates[1], candidates[2] = candidates[2], candidates[1] // some packages ship their source too
	}
	if stem, ok := strings.CutSuffix(name, "js"); ok {
		candidates = append(candidates, stem+"ts")
	}
	for _, candidate := range candidates {
		if info, err := fs.Stat(r.tree, candidate); err == nil && !info.IsDir() {
			return candidate, true
		}
	}
	return "", false
}

func (r resolver) manifest(dir string) (m manifest, err error) {
	if known, ok := r.manifests.Load(dir); ok {
		return known.(manifest), nil
	}
	file := path.Join(dir, "package.json")
	if _, err := fs.Stat(r.tree, file); err != nil {
		return m, nil
	}
	data, err := readText(r.tree, file)
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", file, err)
	}
	r.manifests.Store(dir, m)
	return m, nil
}

// upward lists dir and the folders above it.
func upward(dir string) []string {
	if dir == "." {
		return []string{dir}
	}
	return append([]string{dir}, upward(path.Dir(dir))...)
}

// splitPackage cuts an import into a package's name and a subpath, such as "." or "./a".
func splitPackage(name string) (pkg, subpath string) {
	parts, length := strings.Split(name, "/"), 1
	if strings.HasPrefix(name, "@") && len(parts) > 1 {
		length = 2
	}
	return path.Join(parts[:length]...), strings.Join(append([]string{"."}, parts[length:]...), "/")
}

func (r resolver) installed(from, name string) (string, error) {
	pkg, subpath := splitPackage(name)
	for _, dir := range upward(from) {
		dir = path.Join(dir, "node_modules", pkg)
		if _, err := fs.Stat(r.tree, dir); err == nil {
			return r.exported(pkg, dir, subpath)
		}
	}
	if slices.Contains(strings.Fields(nodeModules), pkg) {
		return "", errNode
	}
	return "", fmt.Errorf("there is no node_modules/%s in the loop's folder; run npm install there, or start a file's path with ./", pkg)
}

// exported returns the file at a subpath of the package that is installed in dir.
func (r resolver) exported(pkg, dir, subpath string) (file string, err error) {
	if linked, ok := r.tree.(LinkedFS); ok {
		if dir, err = linked.RealPath(dir); err != nil {
			return "", err
		}
	}
	m, err := r.manifest(dir)
	if err != nil {
		return "", err
	}
	if m.Exports == nil {
		return r.fileOrFolder(path.Join(dir, subpath))
	}
	if target := cmp.Or(r.lookUp(m.Exports, subpath), r.lookUp(map[string]any{".": m.Exports}, subpath)); target != "" {
		return r.fileOrFolder(path.Join(dir, target))
	}
	return "", fmt.Errorf("the package %s does not export %s, or only for Node.js", pkg, subpath)
}

// private resolves a #name, from the imports of the nearest package.json that has some.
func (r resolver) private(from, name string) (string, error) {
	for _, dir := range upward(from) {
		m, err := r.manifest(dir)
		if err != nil {
			return "", err
		}
		if target := r.lookUp(m.Imports, name); target != "" && target[0] != '#' {
			return r.resolve(dir, target)
		}
	}
	return "", errors.New("no package.json has it among its imports")
}

// lookUp returns the target of name in a table of exports or imports, or "".
func (r resolver) lookUp(table any, name string) string {
	entries, _ := table.(map[string]any)
	if target, ok := entries[name]; ok {
		return r.choose(target)
	}
	var best, match string
	for pattern := range entries {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		rest, hasSuffix := strings.CutSuffix(rest, suffix)
		if wild && hasPrefix && hasSuffix && cmp.Or(len(prefix)-strings.Index(best, "*"), len(pattern)-len(best)) > 0 {
			best, match = pattern, rest
		}
	}
	return strings.ReplaceAll(r.choose(entries[best]), "*", match)
}

// choose picks among conditions. A browser's build needs no Node.js, and a worker's no page either.
func (r resolver) choose(target any) string {
	var options []any
	switch target := target.(type) {
	case string:
		return target
	case []any:
		options = target
	case map[string]any:
		options = []any{target["worker"], target["browser"], target["import"], target["default"], target["require"]}
		if r.required {
			options[2], options[4] = options[4], options[2]
		}
	}
	for _, option := range options {
		if chosen := r.choose(option); chosen != "" {
			return chosen
		}
	}
	return ""
}
