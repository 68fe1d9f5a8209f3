package prebuild

import (
	"fmt"
	"path/filepath"
)

// ZigVersion pins the C compiler, and the wasi-libc that comes with it.
const ZigVersion = "0.17.1"

// Zig returns the path of the zig program, which pip installs at the first call.
// The sources of its C library, with their licences, are in lib/libc beside it.
func Zig() (string, error) {
	dir, err := Kept("zig-"+ZigVersion, func(dir string) error {
		return Run(dir, "python3", "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", "--target=.", "ziglang=="+ZigVersion)
	})
	if err != nil {
		return "", fmt.Errorf("install zig %s: %w", ZigVersion, err)
	}
	return filepath.Join(dir, "ziglang", "zig"), nil
}

// CC runs the C compiler in dir, with WASI as its target.
func CC(dir string, args ...string) error {
	zig, err := Zig()
	if err != nil {
		return err
	}
	return Run(dir, append([]string{zig, "cc", "-target", "wasm32-wasi"}, args...)...)
}
