package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A rustInstall is a toolchain, and a Wasm target whose standard library it has.
type rustInstall struct{ cargo, rustc, library, target string }

func (r rustInstall) identity() string {
	return fileIdentity(r.cargo) + fileIdentity(r.rustc) + fileIdentity(r.library)
}

// findRust returns the first toolchain that can build Wasm.
func findRust(s *snapshot) (rustInstall, error) {
	const install = "run `rustup target add wasm32-wasip1`, or install conda-forge's rust and rust-std-wasm32-unknown-unknown and put them on PATH"
	var found []string
	for _, root := range rustRoots(s) {
		cargo, noCargo := exec.LookPath(filepath.Join(root, "bin", "cargo"))
		rustc, noRustc := exec.LookPath(filepath.Join(root, "bin", "rustc"))
		if noCargo != nil { // some systems package it apart
			cargo, noCargo = exec.LookPath("cargo")
		}
		if noCargo != nil || noRustc != nil {
			continue
		}
		for _, target := range []string{"wasm32-wasip1", "wasm32-unknown-unknown"} {
			if library := filepath.Join(root, "lib", "rustlib", target, "lib"); holds(library, "libstd-*.rlib") {
				return rustInstall{cargo, rustc, library, target}, nil
			}
		}
		found = append(found, root)
	}
	if len(found) == 0 {
		return rustInstall{}, errors.New("cargo and rustc are not on PATH, or lack the toolchain that is asked for; install Rust from https://rustup.rs and " + install)
	}
	return rustInstall{}, fmt.Errorf("the Rust in %s has no Wasm target; %s", found[0], install)
}

// rustRoots lists the toolchains that PATH leads to, the preferred first.
func rustRoots(s *snapshot) (roots []string) {
	for _, dir := range toolFolders() {
		if _, err := exec.LookPath(filepath.Join(dir, "rustup")); err == nil {
			roots = append(roots, rustupRoots(s)...)
		} else if rustc, err := exec.LookPath(filepath.Join(dir, "rustc")); err == nil {
			rustc, _ = filepath.EvalSymlinks(rustc)
			roots = append(roots, filepath.Dir(filepath.Dir(rustc)))
		}
	}
	return roots
}

// rustupRoots lists the toolchain that is pinned, or else the default and then the rest.
func rustupRoots(s *snapshot) (roots []string) {
	user, _ := os.UserHomeDir() // without one there are no toolchains to list
	home := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(user, ".rustup"))
	var settings struct {
		Default   string `toml:"default_toolchain"`
		Toolchain struct{ Channel string }
	}
	text, _ := os.ReadFile(filepath.Join(home, "settings.toml"))
	_ = toml.Unmarshal(text, &settings) // these only order the search
	_ = toml.Unmarshal(s.files[s.above("rust-toolchain.toml")], &settings)
	pinned := cmp.Or(os.Getenv("RUSTUP_TOOLCHAIN"), settings.Toolchain.Channel)
	preferred := cmp.Or(pinned, settings.Default)

	entries, _ := os.ReadDir(filepath.Join(home, "toolchains"))
	for _, entry := range entries {
		root := filepath.Join(home, "toolchains", entry.Name())
		if strings.HasPrefix(entry.Name()+"-", preferred+"-") {
			roots = slices.Insert(roots, 0, root)
		} else if pinned == "" {
			roots = append(roots, root)
		}
	}
	return roots
}
