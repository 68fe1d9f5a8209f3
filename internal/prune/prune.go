// Package prune bounds a cache whose entries are folders with hex names, each
// with its last use as its modification time.
package prune

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// DefaultLimit is the size, in bytes, to which each of the caches is held.
const DefaultLimit = 2 << 30

// To keeps the most recently used entries of dir that fit the limit, and passes
// each of the others to remove, which reports whether it went.
func To(dir string, limit int64, remove func(name string) bool) {
	children, _ := os.ReadDir(dir) // the next entry brings another try
	var entries []fs.FileInfo
	for _, child := range children {
		if info, err := child.Info(); err == nil && info.IsDir() && IsEntry(info.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, entry := range entries {
		size := Size(filepath.Join(dir, entry.Name()))
		if total+size <= limit || !remove(entry.Name()) {
			total += size
		}
	}
}

// IsEntry spares a folder of the user's, even one called "2024".
func IsEntry(name string) bool {
	sum, err := hex.DecodeString(name)
	return err == nil && len(sum) >= 8
}

// Size adds up the files of a tree. It follows no link, and counts what it can read.
func Size(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
