package grants

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

const (
	systemGitConfig = "/etc/gitconfig"
	maxGitIncludes  = 10 // git's own depth
	// gitPathKinds name a file or folder that git reads.
	gitPathKinds = `core.excludesfile core.attributesfile core.hookspath init.templatedir commit.template blame.ignorerevsfile
		diff.orderfile mailmap.file fsck.skiplist gpg.ssh.allowedsignersfile http.sslcainfo http.*.sslcainfo http.sslcapath http.*.sslcapath`
)

// A gitSettings copies the user's git settings, less logins, and opens the files that they name.
type gitSettings struct {
	*plan
	dir    string            // holds the copies of files that are included on a condition
	copies map[string]string // by the original's path
	err    error
}

// writeGitConfig gives commands a global git config that stands for all of the user's.
func (p *plan) writeGitConfig() error {
	g := &gitSettings{plan: p, dir: filepath.Join(p.scratch.dir, "git"), copies: map[string]string{}}
	if err := os.MkdirAll(g.dir, 0o700); err != nil {
		return err
	}
	p.add(g.dir, readable)
	xdg := filepath.Join(cmp.Or(p.host["XDG_CONFIG_HOME"], g.expand("~/.config")), "git")
	var config string
	for _, name := range [][2]string{{"core.excludesfile", "ignore"}, {"core.attributesfile", "attributes"}} {
		if path := filepath.Join(xdg, name[1]); filepath.IsAbs(path) && realpath.Exists(path) {
			config += g.setting(gitconfig.Setting{Key: name[0], Value: path}, nil, true)
		}
	}
	if skip := strings.ToLower(p.host["GIT_CONFIG_NOSYSTEM"]); slices.Contains([]string{"", "0", "false", "no", "off"}, skip) {
		system := cmp.Or(p.host["GIT_CONFIG_SYSTEM"], systemGitConfig)
		// Git can read the usual one for itself, unless what comes before would override it.
		if text := g.file(system, 0); config != "" || system != systemGitConfig || p.access(realpath.Of(system)) < readable || strings.Contains(readSettings(system), "[include") {
			config, p.env["GIT_CONFIG_NOSYSTEM"] = config+text, "1"
		}
	}
	if global, set := p.host["GIT_CONFIG_GLOBAL"]; set {
		config += g.file(global, 0)
	} else {
		config += g.file(filepath.Join(xdg, "config"), 0) + g.file(g.expand("~/.gitconfig"), 0)
	}
	g.closeOwnLFSStorage()
	p.env.unset("GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM")
	fromVariables := gitconfig.FromVariables(func(name string) string { return p.host[name] })
	maps.Copy(p.env, parseVariables(gitconfig.Variables(fromVariables, g.variable)))
	// Other users' files seem to be nobody's in the sandbox, where a repository can do no more than a command.
	config += "[safe]\n\tdirectory = *\n" + gitconfig.Setting{Key: "include.path", Value: p.sharedHooksFile()}.Format(nil)

	// What commands have set stays for as long as the user's settings are the same.
	if last := filepath.Join(g.dir, "global"); readSettings(last) != config {
		g.err = errors.Join(g.err, os.WriteFile(last, []byte(config), 0o600), RemoveTree(filepath.Join(p.scratch.home, ".gitconfig")))
	}
	return errors.Join(g.err, p.scratch.write(".gitconfig", []byte(config)))
}

// file returns the settings of a file, with those that it always includes.
func (g *gitSettings) file(path string, depth int) string {
	if depth > maxGitIncludes || g.forbids(realpath.Of(path)) {
		return ""
	}
	data := []byte(readSettings(path))
	settings, _ := gitconfig.Parse(data)
	byUser := !g.planted(path)
	var text strings.Builder
	for _, s := range settings {
		switch included := realpath.From(filepath.Dir(path), g.expand(s.Value)); s.Kind() {
		case "include.path":
			text.WriteString(g.file(included, depth+1))
		case "includeif.*.path": // git decides, for each repository and branch
			s.Key, s.Value = g.anchorCondition(s.Key, path), g.copyOf(included, depth+1)
			if _, ok := (gitconfig.Setting{Key: s.Key}).WithoutLogin(); ok {
				text.WriteString(s.Format(data))
			}
		default:
			text.WriteString(g.setting(s, data, byUser))
		}
	}
	return text.String()
}

func (g *gitSettings) copyOf(path string, depth int) string {
	if g.copies[path] == "" {
		g.copies[path] = filepath.Join(g.dir, "include-"+strconv.Itoa(len(g.copies)))
		text := g.file(path, depth)
		g.err = errors.Join(g.err, os.WriteFile(g.copies[path], []byte(text), 0o600))
	}
	return g.copies[path]
}

// anchorCondition spells out a gitdir pattern that starts at the home or at the config file.
func (g *gitSettings) anchorCondition(key, config string) string {
	kind, pattern, _ := strings.Cut(key, ":")
	if kind != "includeif.gitdir" && kind != "includeif.gitdir/i" {
		return key
	}
	if rest, ok := strings.CutPrefix(pattern, "./"); ok {
		pattern = realpath.Pattern(filepath.Dir(realpath.Of(config))) + "/" + rest
	} else if rest, ok := strings.CutPrefix(pattern, "~/"); ok && len(g.homes) > 0 {
		pattern = g.homes[0] + "/" + rest
	}
	return kind + ":" + pattern
}

// variable returns a setting of the environment as commands get it. Its logins are gone already, unless the user has passed it by name.
func (g *gitSettings) variable(s gitconfig.Setting) (_ gitconfig.Setting, kept bool) {
	if kind := s.Kind(); kind == "include.path" || kind == "includeif.*.path" {
		s.Value = g.copyOf(g.expand(s.Value), 1)
		return s, true
	}
	return g.open(s, true)
}

// setting returns one setting of a file as commands get it.
func (g *gitSettings) setting(s gitconfig.Setting, data []byte, byUser bool) string {
	s, kept := s.WithoutLogin()
	if kept {
		s, kept = g.open(s, byUser)
	}
	if !kept {
		return ""
	}
	return s.Format(data)
}

// open grants what a setting names. A file that commands could have written opens nothing.
func (g *gitSettings) open(s gitconfig.Setting, byUser bool) (_ gitconfig.Setting, kept bool) {
	switch kind := s.Kind(); {
	case kind == "user.signingkey":
		return s, false
	case kind == "lfs.storage":
		g.closeLFSStorage(s.Value)
	case s.IsCommand():
		s.Value = g.openPrograms(s.Value, byUser)
	case strings.HasPrefix(kind, "alias."):
	case strings.HasSuffix(kind, ".proxy") && !g.options.Network:
		return s, false
	case wordlist.Has(gitPathKinds, kind):
		if s.Value = g.expand(s.Value); byUser {
			g.openPath(kind, s.Value)
		}
	}
	return s, true
}

// closeLFSStorage makes git-lfs fail where it would otherwise store a commit's files in a private folder, which does not last.
func (g *gitSettings) closeLFSStorage(path string) {
	if common := g.git.Common(); common != "" {
		path = realpath.From(common, path)
	}
	target := realpath.Of(path)
	if !filepath.IsAbs(path) || g.access(target) != unreachable || g.tooWide(target) ||
		slices.ContainsFunc(g.chosen, func(chosen string) bool { return realpath.Within(chosen, target) }) {
		return
	}
	// Only what exists can be closed. Git-lfs would make the folder too, at its first use.
	if !g.options.ReadOnly && !g.planted(filepath.Dir(filepath.Clean(path))) {
		_ = os.MkdirAll(target, 0o755)
	}
	if realpath.Exists(target) {
		g.config.Read, g.config.Hidden = append(g.config.Read, target), append(g.config.Hidden, target)
		if g.lfsStorage = target; filepath.Clean(path) != target { // with the links on the way
			g.config.Read = append(g.config.Read, path)
		}
	}
}

// closeOwnLFSStorage closes those that the repository's own config files name.
func (g *gitSettings) closeOwnLFSStorage() {
	for _, data := range gitguard.ReadConfigs(g.options.Workspace) {
		settings, _ := gitconfig.Parse(data)
		for _, s := range settings {
			if s.Key == "lfs.storage" {
				g.closeLFSStorage(s.Value)
			}
		}
	}
}

func (g *gitSettings) openPath(kind, path string) {
	if !g.grantTool(path) {
		return
	}
	if kind == "core.excludesfile" {
		g.gitExcludes = path
	}
	if kind == "init.templatedir" {
		g.withholdIfLogin(filepath.Join(path, "config"))
		path = filepath.Join(path, "hooks")
	} else if kind != "core.hookspath" {
		return
	}
	for _, hook := range matches(path, "*") { // each may be a link into the user's dotfiles
		if isProgram(hook) {
			g.grantTool(hook)
		}
	}
}

// openPrograms opens a command's program, or its interpreter and script, and spells out their paths.
func (g *gitSettings) openPrograms(command string, byUser bool) string {
	words := strings.Fields(strings.TrimPrefix(command, "!"))
	for _, word := range words[:min(len(words), 2)] {
		word = strings.Trim(word, `"'`)
		path := g.expand(strings.Replace(word, "$HOME/", "~/", 1))
		isScript := slices.Contains([]string{".sh", ".py", ".pl", ".rb", ".js"}, filepath.Ext(path))
		if byUser && (isProgram(path) || isScript) && g.grantTool(path) && !strings.ContainsAny(path, " \t\n'\"$`\\;&|<>()*?") {
			command = strings.Replace(command, word, path, 1)
		}
	}
	return command
}

func (g *gitSettings) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && filepath.IsAbs(g.host["HOME"]) {
		return filepath.Join(g.host["HOME"], rest)
	}
	return path
}

// missedByGit says what the user's git obeys and commands cannot read, since git would not.
func (p *plan) missedByGit() (notes []string) {
	const most = 5
	if p.git.Closed() != "" { // git finds no repository, and [Confinement.GitHint] says why
		return nil
	}
	configs := p.git.Configs(nil)
	for _, path := range p.git.Needs() {
		if p.access(path) < readable && !realpath.Within(path, "/dev") && !p.forbids(path) && !configs.HoldsLogin(path) && len(notes) < most {
			notes = append(notes, fmt.Sprintf("%q is a hook or settings file of this repository that git in the sandbox goes without; the user can open it with %s",
				path, p.options.Names.Of("Sandbox.AllowRead")))
		}
	}
	return notes
}

// showCheckouts lets git see that other worktrees exist, and no more. With a .git that
// could be read, such a folder would pass for a checkout whose files were all deleted.
func (p *plan) showCheckouts() {
	for _, pointer := range p.git.Checkouts() {
		if p.access(pointer) == unreachable && !realpath.Within(pointer, "/dev") {
			p.config.Read, p.config.Hidden = append(p.config.Read, pointer), append(p.config.Hidden, pointer)
		}
	}
}
