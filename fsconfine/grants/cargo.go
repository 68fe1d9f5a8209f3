package grants

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/rssrun/rssrun/internal/realpath"
)

// prepareCargo gives Cargo a home of its own in the build cache. Without the
// network, links in it lead to the crates that the user has downloaded. If it
// may fetch, Cargo must write where they stand, so it gets only the crates that are locked.
func (s *search) prepareCargo() error {
	cache, err := os.OpenRoot(s.cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	// A command can run a Cargo that is not on PATH, or that the user has no home for.
	if err := clearSettings(cache, "cargo", "credentials"); err != nil || !s.has("cargo") {
		return err
	}
	offline := !s.mayFetch()
	if offline {
		s.env["CARGO_NET_OFFLINE"] = "true"
	}
	user := s.locate("CARGO_HOME", ".cargo")
	if user == "" || s.planted(user) {
		return nil
	}
	for _, name := range []string{"credentials", "credentials.toml"} {
		s.withhold(filepath.Join(user, name))
	}
	if err := makeFolders(cache, "cargo", "cargo/registry", "cargo/git"); err != nil {
		return err
	}
	s.grantTool(filepath.Join(user, "registry"))
	for _, store := range []string{"registry/index", "registry/cache", "git/db"} {
		theirs, ours := filepath.Join(user, store), filepath.Join("cargo", store)
		if s.grantTool(theirs) && offline {
			linkMissing(cache, ours, theirs)
		} else {
			removeLinks(cache, ours)
		}
	}
	for _, config := range matches(user, "git/db/*/config") {
		s.withholdIfLogin(config)
	}
	s.seed(user, "cargo", seedCargo)
	for _, found := range s.settings {
		// Cargo also reads it as that of a folder above the workspace, and stops if it cannot.
		above := realpath.Within(s.options.Workspace, realpath.Of(filepath.Dir(user)))
		if found.programs == "cargo" && above && !containsAny(readSettings(found.path), "token", "@") {
			s.grantTool(found.path)
		}
	}
	return nil
}

// makeFolders makes each folder, in place of anything else that a command left there.
func makeFolders(root *os.Root, names ...string) error {
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil && !info.IsDir() {
			_ = root.Remove(name)
		}
		if err := root.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// linkMissing links to whatever theirs has and ours lacks, by whole folders
// where it can. A link that fails is a crate that Cargo reports as missing.
func linkMissing(root *os.Root, ours, theirs string) {
	info, err := root.Lstat(ours)
	if err != nil {
		_ = root.Symlink(theirs, ours)
	} else if info.IsDir() {
		entries, _ := os.ReadDir(theirs)
		for _, entry := range entries {
			linkMissing(root, filepath.Join(ours, entry.Name()), filepath.Join(theirs, entry.Name()))
		}
	}
}

func removeLinks(root *os.Root, name string) {
	if _, err := root.Readlink(name); err == nil {
		_ = root.Remove(name)
		return
	}
	_ = fs.WalkDir(root.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			_ = root.Remove(path)
		}
		return nil
	})
}

// cargoTables leaves out a target folder that all the user's projects share, as commands cannot write there.
func cargoTables(s *scrubber, text string) (string, error) {
	return cleanTables(s, text, func(text []byte, into any) error {
		err := toml.Unmarshal(text, into)
		if build, ok := (*into.(*map[string]any))["build"].(map[string]any); ok {
			delete(build, "target-dir")
		}
		return err
	}, toml.Marshal)
}
