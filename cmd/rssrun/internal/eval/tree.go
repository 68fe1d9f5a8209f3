package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A filter picks files by their relative names, with slashes. A nil one picks all.
type filter func(name string) bool

// walk visits a file, or a folder and its folders, files and links. It follows a link only at the top.
func walk(top string, pick filter, visit func(path, name string, info fs.FileInfo) error) error {
	top = realpath.Of(top)
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(top, path)
		switch name = filepath.ToSlash(name); {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "__pycache__": // Python would run it in place of a restored file
			return fs.SkipDir
		case !entry.IsDir() && entry.Name() == ".git": // it leads to the repository that holds the known fix
			return nil
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0, pick != nil && !pick(name):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(path, name, info)
	})
}

// overlay copies from over the path under in the folder to, replacing whatever is in the way.
// It writes through no link, since a model may have made those.
func overlay(to, under, from string, pick filter) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	made := map[string]bool{".": true}
	return walk(from, pick, func(path, name string, info fs.FileInfo) error {
		if name = filepath.Join(under, name); info.IsDir() {
			return makeFolder(root, name, made)
		}
		if err := makeFolder(root, filepath.Dir(name), made); err != nil {
			return err
		}
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			return copyFile(root, name, path, info)
		}
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	})
}

func makeFolder(root *os.Root, name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	if err := makeFolder(root, filepath.Dir(name), made); err != nil {
		return err
	}
	made[name] = true
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	return errors.Join(root.RemoveAll(name), root.Mkdir(name, 0o755))
}

// copyFile keeps the file's time, by which build tools tell what is stale.
func copyFile(root *os.Root, name, path string, info fs.FileInfo) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}

// digestFiles returns a digest of each file and link, by name.
func digestFiles(top string, pick filter) (map[string]string, error) {
	digests := map[string]string{}
	return digests, walk(top, pick, func(path, name string, info fs.FileInfo) (err error) {
		if info.Mode().IsRegular() {
			digests[name], err = digestFile(path)
			digests[name] += fmt.Sprint(" ", info.Mode()&0o100)
		} else if !info.IsDir() {
			digests[name], err = os.Readlink(path)
		}
		return err
	})
}

func digestFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := blake3.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func digestOf(values ...any) string {
	hash := blake3.New()
	_ = json.NewEncoder(hash).Encode(values) // they are plain data
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
