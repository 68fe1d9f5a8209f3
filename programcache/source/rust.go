package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rssrun/rssrun/agentscripts"
)

const cargoManifest = "Cargo.toml"

func rust() *language {
	return &language{
		name:      "rust",
		sources:   []string{".rs", cargoManifest, "Cargo.lock"},
		output:    []string{"target", "node_modules"},
		variables: strings.Fields("CARGO_HOME RUSTUP_HOME CARGO_HTTP_CAINFO CARGO_HTTP_PROXY"),
		recognises: func(dir, file string) bool {
			return filepath.Ext(file) == ".rs" || file == cargoManifest || file == "" && holds(dir, cargoManifest)
		},
		gather: gatherRust,
		toolchain: func(s *snapshot) (string, error) {
			found, err := findRust(s)
			return found.identity(), err
		},
		build: func(ctx context.Context, j *job) ([]byte, error) {
			found, err := findRust(j.source)
			if err != nil {
				return nil, err
			}
			return buildRust(ctx, j, found)
		},
	}
}

func gatherRust(s *snapshot) error {
	manifest := findAbove(s.dir, cargoManifest)
	if manifest == "" {
		return gatherLooseRust(s)
	}
	if err := addCrate(s, filepath.Dir(manifest), map[string]bool{}); err != nil {
		return err
	}
	// A folder called target is a module, not output, where it lies among source.
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		dir := filepath.Dir(path)
		if filepath.Ext(path) != ".rs" || s.files[filepath.Join(dir, cargoManifest)] != nil {
			continue
		}
		if info, err := os.Lstat(filepath.Join(dir, "target")); err == nil && info.IsDir() {
			if err := s.addTree(filepath.Join(dir, "target")); err != nil {
				return err
			}
		}
	}
	return nil
}

// addCrate adds a crate, its path dependencies, and the workspace that it is in.
func addCrate(s *snapshot, dir string, seen map[string]bool) error {
	if seen[dir] {
		return nil
	}
	seen[dir] = true
	path := filepath.Join(dir, cargoManifest)
	manifest, err := readCargoManifest(s, path) // first, so that a dependency cannot name just any folder
	if err != nil {
		return err
	}
	if err := s.addTree(dir); err != nil {
		return err
	}
	for _, name := range dependencyPaths(manifest, false) {
		folder := filepath.Join(dir, name)
		if relative, err := filepath.Rel(dir, name); filepath.IsAbs(name) && err == nil { // the copy must lead to the copy
			folder = filepath.Clean(name)
			relative = filepath.ToSlash(relative)
			rewrite := strings.NewReplacer(fmt.Sprintf("%q", name), fmt.Sprintf("%q", relative), "'"+name+"'", "'"+relative+"'")
			s.files[path] = []byte(rewrite.Replace(string(s.files[path])))
		}
		if err := addCrate(s, folder, seen); err != nil {
			return fmt.Errorf("%s depends on %s: %w", path, name, err)
		}
	}
	for manifest["workspace"] == nil {
		if path = findAbove(filepath.Dir(dir), cargoManifest); path == "" || filepath.Dir(dir) == dir {
			return nil
		}
		dir = filepath.Dir(path)
		if manifest, err = readCargoManifest(s, path); err != nil {
			return err
		}
	}
	return addCrate(s, dir, seen)
}

func readCargoManifest(s *snapshot, path string) (manifest map[string]any, err error) {
	text, err := s.addFile(filepath.Dir(path), path)
	if err != nil {
		return nil, err
	}
	err = toml.Unmarshal(text, &manifest)
	if cause, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := cause.Position()
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return manifest, nil
}

// dependencyPaths lists each `path` below a table of dependencies or patches.
func dependencyPaths(table map[string]any, below bool) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch value := table[key].(type) {
		case string:
			if below && key == "path" {
				paths = append(paths, value)
			}
		case map[string]any:
			if below || key != "metadata" {
				paths = append(paths, dependencyPaths(value, below || matchesAny(key, []string{"*dependencies", "patch", "replace"}))...)
			}
		}
	}
	return paths
}

// gatherLooseRust makes a crate for a lone file. It can use the standard library and the SDK.
func gatherLooseRust(s *snapshot) error {
	if _, err := s.addFile(s.dir, filepath.Join(s.dir, s.file)); err != nil {
		return err
	}
	manifest, err := agentscripts.Files.ReadFile("rust/template/" + cargoManifest)
	if err != nil {
		return err
	}
	s.files[filepath.Join(s.dir, cargoManifest)] = fmt.Appendf(manifest, "\n[[bin]]\nname = \"agent\"\npath = %q\n", s.file)
	return addEmbedded(s.files, "rust/template/rssrun", filepath.Join(s.dir, "rssrun"))
}

// fetchCrates keeps Cargo from settings that can name programs to run: the tree's,
// any that were left above it, and those of the Git clones in the cache.
func fetchCrates(ctx context.Context, j *job, env, command []string) error {
	if err := os.RemoveAll(filepath.Join(j.folder, ".cargo")); err != nil {
		return err
	}
	outside := *j
	outside.dir = j.folder
	return outside.fetch(ctx, append(slices.Clip(env), "CARGO_NET_GIT_FETCH_WITH_CLI=false"), command...)
}

func buildRust(ctx context.Context, j *job, found rustInstall) ([]byte, error) {
	// Cargo judges freshness by time stamps, so two snapshots must not share a target folder.
	env := []string{"RUSTC=" + found.rustc, "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=", "CARGO_TARGET_DIR=" + j.out, "CARGO_TERM_COLOR=never"}
	manifest := j.source.above(cargoManifest)
	cargo := func(args ...string) []string {
		return slices.Concat([]string{found.cargo}, args, []string{"--quiet", "--target", found.target, "--manifest-path", j.copyOf(manifest)})
	}
	if j.run(ctx, env, cargo("fetch", "--offline")...) != nil {
		if err := fetchCrates(ctx, j, env, cargo("fetch")); err != nil {
			return nil, err
		}
	}
	const remap = "--remap-path-prefix="
	flags := fmt.Sprintf("target.%s.rustflags=[%q,%q]", found.target, remap+j.top+"=.", remap+j.cache+"=.")
	build := cargo("build", "--release", "--offline", "--config", flags)
	switch crate, file := filepath.Dir(manifest), j.source.file; {
	case file != "" && filepath.Base(j.source.dir) == "bin" && crate != j.source.dir:
		build = append(build, "--bin", strings.TrimSuffix(file, ".rs"))
	case file == "", file == "main.rs", file == cargoManifest, !holds(crate, cargoManifest):
		build = append(build, "--bins")
	default:
		return nil, fmt.Errorf("it is one file of the crate in %s; name that folder, or a file in its src/bin", crate)
	}
	if err := j.run(ctx, env, build...); err != nil {
		return nil, err
	}

	release := filepath.Join(j.out, found.target, "release")
	entries, _ := os.ReadDir(release) // a crate with no binary may leave no folder
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) != ".wasm" })
	if len(entries) != 1 {
		return nil, fmt.Errorf("it has %d binaries, and a loop is one: give it a src/main.rs, or name a file in src/bin", len(entries))
	}
	return j.read(filepath.Join(release, entries[0].Name()))
}
