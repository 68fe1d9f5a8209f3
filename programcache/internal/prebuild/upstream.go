package prebuild

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
)

// Upstream is a tar archive of another project's source, pinned by its hash.
type Upstream struct {
	// File is the archive's name, which holds its version.
	File   string
	SHA256 string
	// Download is a package manager's command. It runs in an empty folder, and leaves File there.
	Download []string
	// Cached is a pattern for the folder that holds File instead, if the command has a cache of its own.
	Cached string
}

// Crate is a source that cargo downloads.
func Crate(name, version, sha256 string) Upstream {
	home, _ := os.UserHomeDir()
	return Upstream{
		File:     name + "-" + version + ".crate",
		SHA256:   sha256,
		Download: []string{"cargo", "info", "--quiet", name + "@" + version},
		Cached:   filepath.Join(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), "registry", "cache", "*"),
	}
}

// Release is a source that its makers publish at url.
func Release(url, sha256 string) Upstream {
	return Upstream{File: path.Base(url), SHA256: sha256, Download: []string{"curl", "--fail", "--silent", "--show-error", "--location", "--remote-name", url}}
}

// Unpack fills dir with the archive's contents, less their top folder. The archive is
// downloaded once, unless the folder $RSSRUN_UPSTREAM has it, and is checked every time.
func (u Upstream) Unpack(dir string) error {
	downloads, err := Kept("source-"+u.SHA256, u.download)
	if err != nil {
		return fmt.Errorf("download %s: %w", u.File, err)
	}
	archive := filepath.Join(downloads, u.File)
	if _, err := u.read(archive); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return Run(dir, "tar", "-xf", archive, "--strip-components=1", "--no-same-owner")
}

func (u Upstream) download(dir string) error {
	found, err := u.find(dir)
	if err != nil {
		return err
	}
	archive, err := u.read(found)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, u.File), archive, 0o644)
}

// find returns the path of the archive, which it downloads in dir if the user has not supplied it.
func (u Upstream) find(dir string) (string, error) {
	if folder := os.Getenv("RSSRUN_UPSTREAM"); folder != "" {
		supplied := filepath.Join(folder, u.File)
		if _, err := os.Stat(supplied); err == nil {
			return supplied, nil
		}
	}
	if err := Run(dir, u.Download...); err != nil {
		return "", fmt.Errorf("%w\nor put the file in a folder, and name that in RSSRUN_UPSTREAM", err)
	}
	found, _ := filepath.Glob(filepath.Join(cmp.Or(u.Cached, dir), u.File))
	if len(found) == 0 {
		return "", fmt.Errorf("%s left no such file", u.Download[0])
	}
	return found[0], nil
}

func (u Upstream) read(file string) ([]byte, error) {
	archive, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); sum != u.SHA256 {
		return nil, fmt.Errorf("%s has the SHA-256 %s, and not the pinned %s", file, sum, u.SHA256)
	}
	return archive, nil
}

// Kept returns a folder in the user's cache. If it is not there yet, fill makes its
// contents, in another folder that gets the name only if fill succeeds.
func Kept(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rssrun-generate", name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
}

// Run runs a command in dir. What it prints is shown only if it fails.
func Run(dir string, command ...string) error {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, output[max(len(output)-4000, 0):])
	}
	return nil
}
