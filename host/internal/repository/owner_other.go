//go:build !unix

package repository

import "io/fs"

func trustedOwner(fs.FileInfo, string) bool { return true }
