package command

import (
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestTheSecondTierRunsAForkserverAndExplainsOtherSockets(t *testing.T) {
	if testing.Short() {
		t.Skip("drives other processes")
	}
	sandboxtest.Machine{NoNamespaces: true}.Run(t, func(t *testing.T) {
		newHome(t)
		python := need.Program(t, "/usr/bin/python3")
		f := newConfined(t, grants.Options{})
		if tier().Tier != sandbox.TierLandlock {
			t.Fatal("the tier is", tier().Tier)
		}
		f.succeeds(python + ` -c 'import multiprocessing as m; assert m.get_context("forkserver").Pool(1).map(abs, [-1]) == [1]'`)
		for _, use := range []string{`s.sendto(b"x", own)`, `s.sendmsg([b"x"], [], 0, own)`, `s.bind(own)`, `socket(AF_UNIX).bind("\0name")`} {
			f.file("use.py", "from socket import *\ns = socket(type=SOCK_DGRAM)\nown = '127.0.0.1', s.getsockname()[1]\n"+use, 0o644)
			f.hints(f.sh(python+" use.py"), "this machine's sandbox")
		}
	})
}
