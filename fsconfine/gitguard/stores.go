package gitguard

import (
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// addStores adds the files in which git's credential store keeps logins, if they lie in a checkout or a git folder.
func (c Configs) addStores(tops ...string) {
	users := Configs{}
	for _, path := range userConfigFiles() {
		users.addFile(path, 0)
	}
	names := append(users.storeNames(), c.storeNames()...)
	if len(names) == 0 {
		return
	}
	tops = slices.Clone(tops)
	for path := range c {
		if dir := filepath.Dir(path); filepath.Base(path) == "config" && exists(filepath.Join(dir, "HEAD")) {
			if tops = append(append(tops, dir), declaredWorkTrees(dir)...); filepath.Base(dir) == ".git" {
				tops = append(tops, filepath.Dir(dir))
			}
		}
	}
	tops = slices.DeleteFunc(tops, func(top string) bool { return top == "" })
	for _, top := range tops {
		for _, name := range names {
			if path := realpath.Of(realpath.From(top, expandHome(name))); realpath.Within(path, tops...) {
				c.addFile(path, maxIncludeDepth)
			}
		}
	}
}

func (c Configs) storeNames() (names []string) {
	for _, data := range c {
		settings, _ := gitconfig.Parse(data)
		for _, s := range settings {
			if name := s.StoreFile(); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// store has a mount hold the file of a credential store, unless the run may have made its repository.
func (in *inspection) store(name string, repo *repository) {
	file := in.follow(realpath.From(repo.runsIn(), expandHome(name)), nil)
	if file.writable && file.info != nil && file.info.Mode().IsRegular() {
		data, _ := in.read(file)
		in.protectIf((repo.own || in.trust.first) && !IsStaged(file.path, data), file.path)
	}
}
