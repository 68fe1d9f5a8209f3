//go:build unix

package repository

import (
	"io/fs"
	"os"
	"syscall"
)

// trustedOwner reports whether a file is the user's, or belongs to whoever owns the workspace.
func trustedOwner(file fs.FileInfo, workspace string) bool {
	owner := file.Sys().(*syscall.Stat_t).Uid
	folder, err := os.Stat(workspace)
	return int(owner) == os.Geteuid() || err == nil && owner == folder.Sys().(*syscall.Stat_t).Uid
}
