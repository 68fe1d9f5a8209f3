package grants

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// openHooks opens the hooks folders that the repository and its submodules name, and the programs that their hooks are links to.
// It follows the guard's first look, which sets aside any link or setting that a run has made.
func (p *plan) openHooks() {
	common := p.git.Common()
	open := func(named string) {
		target, links := realpath.Follow(named)
		// A link in the work tree may have come with a commit.
		links = slices.DeleteFunc(links, func(link string) bool { return realpath.Within(link, common) })
		withheld := p.forbids(target) || realpath.Within(target, p.config.Hidden...)
		holdsMore := p.tooWide(target) || slices.ContainsFunc(slices.Concat(p.forbidden, p.chosen, []string{common}), func(path string) bool { return realpath.Within(path, target) })
		inCheckout := slices.ContainsFunc(links, func(link string) bool { return realpath.Within(link, p.git.Readable()...) })
		if !withheld && !holdsMore && !inCheckout && !p.anyWritable(links) {
			p.add(named, readable)
		}
	}
	for _, hooks := range p.git.Hooks() {
		if common == "" || !hooks.Own || len(hooks.Present) == 0 {
			continue
		}
		if folder := filepath.Clean(hooks.Folder); hooks.Named && filepath.Base(folder) == "_" {
			open(filepath.Dir(folder)) // husky's stubs run their namesakes there
		} else if hooks.Named {
			open(hooks.Folder)
		}
		for _, name := range hooks.Present {
			open(hooks.Folder + separator + name)
		}
	}
}

// withHooks returns a command's environment, with what keeps git from passing over a hook. Those that a
// command has chosen run for commands alone. One that cannot run is replaced by a script that says why.
func (c *Confinement) withHooks(env []string) ([]string, error) {
	settings, err := c.hookSettings()
	if err == nil && c.patrol.hooksShared {
		err = c.shareHooks(settings)
	}
	return withGitSettings(env, settings), err
}

func withGitSettings(env []string, settings []gitconfig.Setting) []string {
	if len(settings) == 0 {
		return env
	}
	all := parseVariables(env)
	count, _ := strconv.Atoi(all["GIT_CONFIG_COUNT"])
	for i, s := range settings {
		all["GIT_CONFIG_KEY_"+strconv.Itoa(count+i)], all["GIT_CONFIG_VALUE_"+strconv.Itoa(count+i)] = s.Key, s.Value
	}
	all["GIT_CONFIG_COUNT"] = strconv.Itoa(count + len(settings))
	return all.list()
}

// sharedHooksFile is included by the commands' global config, and is missing until a patrol finds something.
func (p *plan) sharedHooksFile() string { return filepath.Join(p.scratch.dir, "git", "hooks.config") }

// shareHooks gives the settings to commands that are already running, whose environment is fixed.
func (c *Confinement) shareHooks(settings []gitconfig.Setting) error {
	var text strings.Builder
	for _, s := range settings {
		s.Key = strings.Replace(s.Key, "includeIf", "includeif", 1) // as Format reads it back
		text.WriteString(s.Format(nil))
	}
	c.patrol.hooksShared = true
	path := c.sharedHooksFile()
	if err := cmp.Or(os.WriteFile(path+".new", []byte(text.String()), 0o600), os.Rename(path+".new", path)); err != nil {
		return fmt.Errorf("cannot prepare git's hooks: %w", err)
	}
	return nil
}

func (c *Confinement) hookSettings() (settings []gitconfig.Setting, _ error) {
	for _, hooks := range c.git.Hooks() {
		folder, config := hooks.Folder, filepath.Join(c.scratch.dir, "git", "hooks-"+CacheName(hooks.GitDir))
		if scripts, anyMissed := c.hookScripts(hooks); anyMissed {
			folder = config + "-" + CacheName(fmt.Sprint(scripts)) // an earlier command may be using another
			if err := writeScripts(folder, scripts); err != nil {
				return nil, fmt.Errorf("cannot prepare git's hooks: %w", err)
			}
		} else if otherHome := c.sandbox.Tier() != sandbox.TierNamespaces; !hooks.ByCommand && (!hooks.InHome || !otherHome) {
			continue
		}
		config += "-" + CacheName(folder) + ".config"
		if !realpath.Exists(config) {
			if err := os.WriteFile(config, []byte(gitconfig.Setting{Key: "core.hookspath", Value: folder}.Format(nil)), 0o600); err != nil {
				return nil, fmt.Errorf("cannot prepare git's hooks: %w", err)
			}
		}
		settings = append(settings, gitconfig.Setting{Key: "includeIf.gitdir:" + realpath.Pattern(hooks.GitDir) + ".path", Value: config})
	}
	return settings, nil
}

// hookScripts returns, by name, a script that runs each hook or says why it cannot.
func (c *Confinement) hookScripts(hooks gitguard.Hooks) (scripts map[string]string, anyMissed bool) {
	scripts = map[string]string{}
	miss := func(name, why string) {
		scripts[name], anyMissed = "echo "+shellWord(fmt.Sprintf("the sandbox cannot run git's %s hook: %s", name, why))+" >&2", true
		if !strings.HasPrefix(name, "post-") && name != "reference-transaction" { // those come too late to stop anything, or would stop everything
			scripts[name] += "; exit 1"
		}
	}
	for _, name := range hooks.Present {
		path := hooks.Folder + separator + name
		if target := realpath.Of(path); c.access(target) >= readable {
			scripts[name] = "exec " + shellWord(path) + ` "$@"`
		} else {
			miss(name, c.pathHint(target, false))
		}
	}
	for _, name := range hooks.SetAside {
		miss(name, "a command installed it, so it was set aside; the user can restore it, or install it outside the sandbox")
	}
	return scripts, anyMissed
}

func writeScripts(folder string, scripts map[string]string) error {
	if realpath.Exists(folder) {
		return nil
	}
	err := os.Mkdir(folder, 0o700)
	for name, script := range scripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	return nil
}
