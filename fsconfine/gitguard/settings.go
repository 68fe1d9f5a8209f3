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
	for _, path := range []string{
		"/etc/gitconfig", os.Getenv("GIT_CONFIG_SYSTEM"), os.Getenv("GIT_CONFIG_GLOBAL"),
		expandHome("~/.gitconfig"), expandHome("~/.config/git/config"),
		filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git", "config"),
	} {
		if filepath.IsAbs(path) {
			all = append(all, in.config(path, &repository{own: true}, 0)...)
		}
	}
	return all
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
	if file.writable {
		settings = in.cleanConfig(file, repo)
		in.protectIf(repo.own || depth > 0, file.path)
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
	var cuts []gitconfig.Span
	var keys []string
	needed := map[gitconfig.Span]bool{}
	for _, s := range settings {
		users := in.trust.allows(file.path, file.info, s.Key+"\x00"+s.Value)
		if !in.harmless(s, repo) {
			if !users {
				cuts, keys = append(cuts, s.Text), append(keys, s.Kind())
				continue
			}
			repo.customised = true
			in.protectIf(true, file.path)
		}
		kept, needed[s.Header] = append(kept, s), true
	}
	for _, s := range settings {
		if !needed[s.Header] {
			cuts, needed[s.Header] = append(cuts, s.Header), true
		}
	}
	if valid < len(data) && !in.trust.allows(file.path, file.info, string(data[valid:])) {
		cuts, keys = append(cuts, gitconfig.Span{Start: valid, End: len(data)}), append(keys, "text that is not git config")
	}
	if len(cuts) > 0 {
		slices.Sort(keys)
		keys = slices.Compact(keys)
		in.cut(file, data, cuts, strings.Join(keys[:min(len(keys), 8)], ", "))
	}
	return kept
}

// harmless reports whether a setting is known to run nothing. Git keeps gaining
// settings that do, so this lists the others.
func (in *inspection) harmless(s gitconfig.Setting, repo *repository) bool {
	kind := s.Kind()
	switch kind {
	case "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates",
		"core.ignorecase", "core.precomposeunicode", "core.symlinks", "core.autocrlf", "core.eol",
		"core.safecrlf", "core.quotepath", "core.longpaths", "core.abbrev", "core.compression",
		"core.sparsecheckout", "core.sparsecheckoutcone", "core.untrackedcache", "index.sparse", "index.version",
		"extensions.objectformat", "extensions.refstorage", "extensions.worktreeconfig", "extensions.relativeworktrees",
		"init.defaultbranch", "commit.gpgsign", "tag.gpgsign", "pull.rebase", "pull.ff", "merge.ff",
		"merge.conflictstyle", "push.default", "push.autosetupremote", "fetch.prune", "rerere.enabled",
		"rebase.autostash", "rebase.autosquash", "diff.renames", "diff.algorithm", "maintenance.auto",
		"receive.denynonfastforwards", "receive.denycurrentbranch", "lfs.repositoryformatversion", "lfs.*.access",
		"remote.*.fetch", "remote.*.push", "remote.*.tagopt", "remote.*.mirror", "remote.*.prune",
		"remote.*.promisor", "remote.*.partialclonefilter", "remote.*.gh-resolved",
		"submodule.active", "submodule.*.active", "submodule.*.branch", "gc.auto", "gc.autodetach":
		return true
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url":
		return isNetworkURL(s.Value) || in.isSweptRemote(s.Value, repo)
	case "branch.*.remote", "branch.*.pushremote", "remote.pushdefault":
		return isNetworkURL(s.Value) || !strings.ContainsAny(s.Value, `/\:~`) && s.Value != ".."
	case "core.worktree": // else a checkout could write anywhere
		top := in.follow(realpath.From(repo.gitDir, s.Value), nil)
		return repo.gitDir != "" && top.direct && gitDirOf(top.path) == repo.gitDir
	case "core.fsmonitor", "core.hookspath":
		return s.Value == "false" && kind == "core.fsmonitor" || s.Value == os.DevNull
	case "branch.*.mergeoptions":
		return false
	}
	section, _, _ := strings.Cut(kind, ".")
	return slices.Contains([]string{"user", "author", "committer", "branch", "color", "advice"}, section)
}

func isNetworkURL(url string) bool {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		return slices.Contains([]string{"https", "http", "ssh", "git"}, scheme) && !strings.HasPrefix(rest, "-")
	}
	host, path, ok := strings.Cut(url, ":")
	return ok && len(host) > 1 && host[0] != '-' && !strings.ContainsAny(host, `/\`) && !strings.HasPrefix(path, ":")
}

// isSweptRemote reports whether a local remote, whose hooks a push would run, is under guard too.
func (in *inspection) isSweptRemote(url string, repo *repository) bool {
	path := strings.TrimPrefix(url, "file://")
	if repo.gitDir == "" || strings.ContainsAny(path, ":%") || strings.HasPrefix(path, "~") {
		return false
	}
	for _, suffix := range []string{"", ".git"} {
		remote := in.follow(realpath.From(repo.runsIn(), path+suffix), nil)
		if remote.info == nil && suffix != "" {
			continue
		}
		if !remote.direct || remote.info != nil && !remote.info.IsDir() {
			return false
		}
	}
	return true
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
