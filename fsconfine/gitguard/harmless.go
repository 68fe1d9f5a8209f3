package gitguard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

// Git keeps gaining settings that run programs, so these list the others.
const (
	// harmlessSections are so but for the names that have one of riskyWords in them.
	harmlessSections = `add advice apply author blame branch checkout clean color column commit committer diff feature fetch gc
		grep gui i18n index log merge pack pretty pull push rebase rerere stash status tag user versionsort`
	riskyWords = `hook cmd command tool program helper path file template dir uri external editor pager textconv driver
		mergeoptions twohead octopus strategy instructionformat filterto`
	harmlessKinds = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode
		core.symlinks core.autocrlf core.eol core.safecrlf core.quotepath core.longpaths core.abbrev core.compression core.whitespace
		core.sparsecheckout core.sparsecheckoutcone core.untrackedcache core.commentchar core.preloadindex core.commitgraph core.splitindex
		core.trustctime core.checkstat core.excludesfile extensions.objectformat extensions.refstorage extensions.worktreeconfig
		extensions.relativeworktrees init.defaultbranch maintenance.auto maintenance.strategy receive.denynonfastforwards
		receive.denycurrentbranch lfs.repositoryformatversion lfs.*.access remote.*.fetch remote.*.push remote.*.tagopt remote.*.mirror
		remote.*.prune remote.*.prunetags remote.*.promisor remote.*.partialclonefilter remote.*.gh-resolved submodule.active
		submodule.recurse submodule.*.active submodule.*.branch submodule.*.ignore blame.ignorerevsfile commit.template
		status.relativepaths feature.manyfiles diff.dirstat merge.directoryrenames gpg.format format.pretty help.autocorrect
		http.postbuffer protocol.version mergetool.keepbackup mergetool.prompt difftool.prompt`
	// plainAliasWords are the commands and options of an alias that only shortens what the user could type.
	plainAliasWords = `add branch checkout cherry-pick commit diff log reset restore show stash status switch HEAD -- -1 -a -b -m -p -s -sb -v
		--all --amend --cached --decorate --graph --no-edit --oneline --short --staged --stat`
)

// harmless reports whether a setting is known to run nothing, and to move no credentials.
func (in *inspection) harmless(s gitconfig.Setting, repo *repository) bool {
	kind := s.Kind()
	switch kind {
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url":
		return isNetworkURL(s.Value) || in.isSafeLocalRemote(s.Value, repo)
	case "branch.*.remote", "branch.*.pushremote", "remote.pushdefault":
		return isNetworkURL(s.Value) || !strings.ContainsAny(s.Value, `/\:~`) && s.Value != ".."
	case "core.worktree": // else a checkout could write anywhere
		top := in.follow(realpath.From(repo.gitDir, s.Value), nil)
		return repo.gitDir != "" && top.direct && (top.info == nil || gitDirOf(top.path) == repo.gitDir)
	case "core.fsmonitor":
		return s.Value == "false" || s.Value == "true" || s.Value == os.DevNull
	case "core.hookspath":
		return s.Value == os.DevNull && !in.trust.protects(filepath.Join(repo.gitDir, "config"))
	case "submodule.*.update":
		return wordlist.Has("checkout rebase merge none", s.Value)
	}
	section, name := kind[:max(strings.IndexByte(kind, '.'), 0)], kind[strings.LastIndexByte(kind, '.')+1:]
	switch {
	case wordlist.Has(harmlessKinds, kind), section == "color", section == "advice":
		return true
	case section == "alias":
		return !slices.ContainsFunc(strings.Fields(s.Value), func(word string) bool { return !wordlist.Has(plainAliasWords, word) })
	}
	return wordlist.Has(harmlessSections, section) && !slices.ContainsFunc(strings.Fields(riskyWords), func(word string) bool { return strings.Contains(name, word) })
}

func isNetworkURL(url string) bool {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		return wordlist.Has("https http ssh git", scheme) && !strings.HasPrefix(rest, "-")
	}
	host, path, ok := strings.Cut(url, ":")
	return ok && len(host) > 1 && host[0] != '-' && !strings.ContainsAny(host, `/\`) && !strings.HasPrefix(path, ":")
}

// isSafeLocalRemote reports whether a local remote, whose hooks a push would run, is either swept or out of commands' reach.
func (in *inspection) isSafeLocalRemote(url string, repo *repository) bool {
	path := strings.TrimPrefix(url, "file://")
	if repo.gitDir == "" || strings.ContainsAny(path, ":%") || strings.HasPrefix(path, "-") {
		return false
	}
	path = realpath.From(repo.runsIn(), expandHome(path))
	for _, suffix := range []string{"", ".git"} {
		remote := in.follow(path+suffix, nil)
		_, links := realpath.Follow(path + suffix)
		// What /proc names depends on who asks.
		unswept := slices.ContainsFunc(append(links, remote.path), func(step string) bool {
			return in.layout.areaOf(step) == "" && realpath.Within(step, append(slices.Clip(in.layout.unswept), "/proc", "/dev")...)
		})
		if remote.path == "" || unswept || remote.writable && remote.info != nil && !remote.info.IsDir() {
			return false
		}
	}
	return true
}
