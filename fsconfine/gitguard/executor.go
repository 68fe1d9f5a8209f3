package gitguard

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

const executorName = "rssrun-git-sweep"

// The second tier has no mounts, so what a killed run leaves cannot wait for the next one.
func init() {
	if len(os.Args) == 3 && os.Args[0] == executorName {
		sweepAfterKill(os.Args[1], os.Args[2])
		os.Exit(0)
	}
}

// Configure has a sandbox note its end for the next Guard, and sweep if this process is killed.
func (g *Guard) Configure(config *sandbox.Config) {
	if g.ledger.path == "" {
		return
	}
	config.EndFile = g.ledger.path + endSuffix
	config.Executor.Argv = []string{executorName, g.layout.workspace, g.ledger.path}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"} {
		config.Executor.Env = append(config.Executor.Env, name+"="+os.Getenv(name))
	}
}

// sweepAfterKill leaves its notes for the workspace's next run to tell.
func sweepAfterKill(workspace, ledgerPath string) {
	if !exists(ledgerPath) {
		return
	}
	if g, err := Open(workspace, filepath.Dir(ledgerPath)); err == nil {
		if g.Begin(nil); len(g.notes) > 0 {
			replaceFile(ledgerPath+notesSuffix, []byte(strings.Join(g.notes, "\n")))
		}
	}
}
