package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

var gitInit = lazyregexp.New(`\bgit\b[^;&|\n]*\sinit\b`)

// withFileModes returns the environment for a command, which keeps file modes on if it spells out "git init".
// That tries chmod on the config, which the first tier shows as a symlink, and then turns core.fileMode off.
func (c *Confinement) withFileModes(command sandbox.Command, now sandbox.Protection) ([]string, error) {
	line := strings.Join(command.Argv, " ")
	if c.sandbox.Tier() != sandbox.TierNamespaces || !strings.Contains(line, "init") || !gitInit().MatchString(line) {
		return command.Env, nil
	}
	modesOn := filepath.Join(c.scratch.dir, "git", "modes.config")
	if !realpath.Exists(modesOn) {
		if err := os.WriteFile(modesOn, []byte("[core]\n\tfileMode = true\n"), 0o600); err != nil {
			return nil, fmt.Errorf("cannot prepare git's settings: %w", err)
		}
	}
	turnsOff := func(s gitconfig.Setting) bool {
		return s.Key == "core.filemode" && wordlist.Has("false no off 0", strings.ToLower(s.Value))
	}
	var includes []gitconfig.Setting
	for _, path := range now.Guarded {
		if settings, _ := gitconfig.Parse([]byte(readSettings(path + now.StandInSuffix))); filepath.Base(path) == "config" && len(settings) > 0 && !slices.ContainsFunc(settings, turnsOff) {
			for _, below := range []string{"", "/worktrees/*"} {
				includes = append(includes, gitconfig.Setting{Key: "includeIf.gitdir:" + realpath.Pattern(filepath.Dir(path)) + below + ".path", Value: modesOn})
			}
		}
	}
	return withGitSettings(command.Env, includes), nil
}
