package gitguard

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const maxIncludeDepth = 10 // git's own

// userConfig returns the settings that hold in every repository.
func (in *inspection) userConfig() (all []gitconfig.Setting) {
	for _, path := range userConfigFiles() {
		all = append(all, in.config(path, &repository{own: true}, 0)...)
	}
	return all
}

func userConfigFiles() []string {
	return slices.DeleteFunc([]string{
		"/etc/gitconfig", os.Getenv("GIT_CONFIG_SYSTEM"), os.Getenv("GIT_CONFIG_GLOBAL"),
		expandHome("~/.gitconfig"), expandHome("~/.config/git/config"),
		filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git", "config"),
	}, func(path string) bool { return !filepath.IsAbs(path) })
}

// config cleans a config file and those that it includes, under whatever
// condition, and returns the settings that are left.
func (in *inspection) config(path string, repo *repository, depth int) []gitconfig.Setting {
	file := in.reach(path)
	if file.info == nil || depth > maxIncludeDepth {
		return nil
	}
	settings, seen := in.configs[file.path]
	if seen {
		return settings
	}
	if !file.writable && repo.gitDir != "" {
		in.beyond[file.path] = true
	}
	if file.writable {
		settings = in.cleanConfig(file, repo)
		in.protectOwn(repo, file.path)
		in.protectIf(depth > 0, file.path)
	} else if settings, seen = in.trust.outside[file.path]; !seen {
		data, _ := readSmall(os.OpenFile, file.path)
		settings, _ = gitconfig.Parse(data)
		in.trust.outside[file.path] = settings
	}
	in.configs[file.path] = nil // ends a circle of includes
	dir, _ := filepath.Split(path)
	for _, s := range settings {
		if kind := s.Kind(); kind == "include.path" || kind == "includeif.*.path" {
			settings = append(slices.Clip(settings), in.config(realpath.From(dir, expandHome(s.Value)), repo, depth+1)...)
		}
	}
	in.configs[file.path] = settings
	return settings
}

func (in *inspection) cleanConfig(file place, repo *repository) (kept []gitconfig.Setting) {
	data, ok := in.read(file)
	if !ok {
		return nil
	}
	settings, valid := gitconfig.Parse(data)
	earlier := in.trust.Originals[file.path].Content
	before, _ := gitconfig.Parse(earlier)
	protected := in.trust.protects(file.path)
	var cuts []gitconfig.Span
	var keys, kinds []string
	needed := map[gitconfig.Span]bool{}
	for _, s := range settings {
		harmless := in.harmless(s, repo)
		if in.ledAstray(file.path, s, repo) || (!harmless || protected && redirects(s, before)) && !in.allows(file, settingFact(s)) {
			cuts, keys, kinds = append(cuts, s.Text), append(keys, s.Key), append(kinds, s.Kind())
			if in.patrol == nil || protected { // a command may yet take back what a patrol leaves
				in.trust.refuse(s, repo)
			}
			continue
		}
		if !harmless {
			repo.customised = true
			in.protectIf(true, file.path)
		}
		kept, needed[s.Header] = append(kept, s), true
	}
	for _, s := range settings {
		if !needed[s.Header] && slices.Contains(cuts, s.Text) {
			cuts, needed[s.Header] = append(cuts, s.Header), true
		}
	}
	if valid < len(data) && !in.allows(file, string(data[valid:])) {
		cuts, kinds = append(cuts, gitconfig.Span{Start: valid, End: len(data)}), append(kinds, "text that is not git config")
	}
	var overwritten []byte
	lost := false
	for _, s := range before {
		switch {
		case slices.ContainsFunc(settings, sameAs(s)):
		case slices.Contains(keys, s.Key):
			overwritten = slices.Concat(overwritten, []byte("\n"), earlier[s.Header.Start:s.Header.End], earlier[s.Text.Start:s.Text.End])
			kept = append(kept, s)
		default:
			lost = lost || s.Kind() == "remote.*.url" || !in.harmless(s, repo)
		}
	}
	if lost && protected && !in.trust.quiet && !in.trust.Mounted && in.patrol == nil {
		in.keepEarlier(file, earlier)
	}
	if len(cuts) > 0 {
		slices.Sort(kinds)
		kinds = slices.Compact(kinds)
		data = in.cut(file, data, cuts, overwritten, strings.Join(kinds[:min(len(kinds), 8)], ", "))
	}
	if in.trust.first { // commands can then change it through a stand-in
		_, hasLogin := gitconfig.WithoutLogins(data)
		in.protectIf(hasLogin, file.path)
	}
	if in.patrol == nil { // the sweep is yet to compare the two
		in.trust.keep(file, data)
	}
	return kept
}

// ledAstray reports whether a setting names a path that was safe when it was last
// seen, and that a command has since made lead elsewhere. It notes those that are safe.
func (in *inspection) ledAstray(config string, s gitconfig.Setting, repo *repository) bool {
	var safe bool
	switch s.Kind() {
	case "core.worktree":
		safe = in.follow(realpath.From(repo.gitDir, s.Value), nil).direct
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url":
		safe = in.harmless(s, repo)
	default:
		return false
	}
	if safe {
		in.trust.accept(config, "safe "+settingFact(s))
	}
	return !safe && !in.trust.quiet && in.trust.Facts[factOf(config, "safe "+settingFact(s))]
}

// keepEarlier saves a config that has lost settings, which the user may or may not have meant.
func (in *inspection) keepEarlier(file place, earlier []byte) {
	aside := in.keepPrivately(file.path, original{earlier, 0o600})
	if aside == "" {
		aside = in.asideOf(file.path)
		if in.inArea(aside, func(root *os.Root, name string) error { return root.WriteFile(name, earlier, 0o600) }) != nil {
			return
		}
	}
	in.report(file.path, nil, "lost settings while a command ran. If the user did not mean that, they can restore it with: cp "+quote(aside)+" "+quote(file.path))
}

// keepRemotes is keepEarlier for a config that keeps its logins. No mount covers the new file yet, so that has none.
func (in *inspection) keepRemotes(path string, earlier []byte) {
	clean, hasLogin := gitconfig.WithoutLogins(earlier)
	if !hasLogin {
		in.keepEarlier(place{path: path}, earlier)
		return
	}
	aside := in.asideOf(path)
	if in.inArea(aside, func(root *os.Root, name string) error { return root.WriteFile(name, clean, 0o600) }) == nil {
		in.report(path, nil, "lost settings while a command ran. If the user did not mean that, they can find them in "+quote(aside)+", which lacks the file's logins.")
	}
}

func settingFact(s gitconfig.Setting) string { return s.Key + "\x00" + s.Value }

func isSettingFact(what string) bool {
	key, _, found := strings.Cut(what, "\x00")
	return found && !strings.HasPrefix(key, "-") // as a program's does, with its mode
}

func sameAs(s gitconfig.Setting) func(gitconfig.Setting) bool {
	return func(other gitconfig.Setting) bool { return other.Key == s.Key && other.Value == s.Value }
}

// redirects reports whether a setting gives a new address to a remote that the user had.
func redirects(s gitconfig.Setting, before []gitconfig.Setting) bool {
	if kind := s.Kind(); kind != "remote.*.url" && kind != "remote.*.pushurl" || slices.ContainsFunc(before, sameAs(s)) {
		return false
	}
	url := s.Key[:strings.LastIndexByte(s.Key, '.')] + ".url"
	return slices.ContainsFunc(before, func(other gitconfig.Setting) bool { return other.Key == url })
}

// namesProgram reports whether git runs a setting's value in the course of ordinary work.
func namesProgram(kind string) bool {
	switch kind {
	case "core.fsmonitor", "core.sshcommand", "core.editor", "core.pager", "core.askpass", "sequence.editor",
		"filter.*.clean", "filter.*.smudge", "filter.*.process", "diff.external", "diff.*.command",
		"diff.*.textconv", "merge.*.driver", "credential.helper", "credential.*.helper",
		"gpg.program", "gpg.*.program", "hook.*.command":
		return true
	}
	return false
}

func expandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(path[1:], "/")
	if name == "" {
		if home, err := os.UserHomeDir(); err == nil {
			return realpath.From(home, rest)
		}
	} else if account, err := user.Lookup(name); err == nil {
		return realpath.From(account.HomeDir, rest)
	}
	return path
}
