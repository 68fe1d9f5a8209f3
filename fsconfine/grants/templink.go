package grants

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// longestTemp leaves room in a socket's path for what Chromium adds, as that aborts otherwise.
	longestTemp    = 107 - len("/.org.chromium.Chromium.XXXXXX/SingletonSocket")
	tempLinkPrefix = "rssrun-tmp-"
)

// shortName returns the name by which commands know the temporary folder where no mount can give it a short one.
// For a long path that is a symlink in parent, which has the same name when a later sandbox takes up the scratch.
func (s *scratch) shortName(parent string) string {
	if len(s.temp) <= longestTemp {
		return s.temp
	}
	for _, link := range matches(parent, tempLinkPrefix+"*") { // a host that was killed leaves its own
		if _, err := os.Stat(link); errors.Is(err, fs.ErrNotExist) && isOwnLink(link) {
			_ = os.Remove(link)
		}
	}
	if s.lasting && s.lock.RLock() != nil { // a session's runs may have a sandbox each
		return s.temp
	}
	link := filepath.Join(parent, tempLinkPrefix+CacheName(s.dir))
	_ = os.Symlink(s.temp, link) // or it is there already
	if target, _ := os.Readlink(link); target != s.temp || !isOwnLink(link) {
		return s.temp
	}
	s.tempLink = link
	return link
}

// dropTempLink removes the link, unless another sandbox is using it.
func (s *scratch) dropTempLink() {
	if s.tempLink != "" {
		if alone, _ := s.lock.TryLock(); alone {
			_ = os.Remove(s.tempLink) // or a later sandbox does
		}
	}
	if s.lasting {
		_ = s.lock.Close()
	}
}

// isOwnLink is false of another user's, who could point it elsewhere at any time.
func isOwnLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0 && isOwn(info)
}
