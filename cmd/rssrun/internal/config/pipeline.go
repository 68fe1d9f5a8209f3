package config

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isCommandOutput reports whether stdin is a pipe that a live process has as its standard output,
// as in `make test | rssrun run`. Only Linux tells.
func isCommandOutput(stdin io.Reader) bool {
	if stdin != io.Reader(os.Stdin) {
		return false
	}
	pipe, _ := os.Readlink("/proc/self/fd/0")
	if !strings.HasPrefix(pipe, "pipe:") {
		return false
	}
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/1")
	return slices.ContainsFunc(outputs, func(output string) bool {
		target, _ := os.Readlink(output)
		return target == pipe
	})
}
