package command

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

// newRepository returns a run in a repository, and a way to hear what its user has been told.
func newRepository(t *testing.T) (f *fixture, told func() string) {
	newHome(t)
	need.Program(t, "git")
	var mu sync.Mutex
	var notes string
	f = newConfined(t, grants.Options{LedgerDir: t.TempDir(), Notify: func(note string) {
		mu.Lock()
		defer mu.Unlock()
		notes += note + "\n"
	}})
	asUser(t, f.dir, "git init -q")
	return f, func() string {
		mu.Lock()
		defer mu.Unlock()
		return notes
	}
}

// meanwhile holds a command up while the user runs a script, and then lets it run the rest.
func (f *fixture) meanwhile(t *testing.T, user, rest string) tool.Result {
	process := f.spawn("touch waiting; while test -e waiting; do sleep 0.01; done; " + rest)
	eventually(f, "the command starts", func() bool { return realpath.Exists(f.dir + "/waiting") })
	asUser(t, f.dir, user+"; rm waiting")
	return process("wait", nil)
}

// awaitMount is shell text that waits until a path is a mount point in a command's sandbox.
func awaitMount(name string) string {
	return `until grep -q "$PWD/` + name + ` " /proc/self/mountinfo; do sleep 0.01; done; `
}

func TestConfinedUsersGitWorkDuringACommandStays(t *testing.T) {
	f, told := newRepository(t)
	f.meanwhile(t, "git config diff.colorMoved zebra; git remote add backup ../elsewhere", "true")
	asUser(t, f.dir, "git config diff.colorMoved && git remote get-url backup")
	if told() != "" {
		t.Error(told())
	}
	user := "git config core.sshCommand mine; echo true > .git/hooks/pre-commit"
	if tier().Tier == sandbox.TierLandlock {
		f.meanwhile(t, user, "true")
		if strings.Count(told(), "restore it with") != 2 {
			t.Error(told())
		}
		return
	}
	f.meanwhile(t, user, awaitMount(".git/config")+"echo '[core] pager = theirs' >> .git/config")
	asUser(t, f.dir, "git config core.sshCommand && test -e .git/hooks/pre-commit && ! git config core.pager")
}

func TestConfinedCommandGainsNothingWhenTheUserReplacesAConfig(t *testing.T) {
	f, _ := newRepository(t)
	process := f.spawn("touch waiting; while test -e waiting; do echo '[core] pager = theirs' >> .git/config && break; done 2>/dev/null")
	eventually(t, "the command starts", func() bool { return realpath.Exists(f.dir + "/waiting") })
	asUser(t, f.dir, "for i in 1 2 3 4 5 6 7 8 9; do git config user.name $i || true; done; rm waiting")
	process("wait", nil)
	asUser(t, f.dir, "git config user.name && ! git config core.pager")
}

func TestConfinedRunCanSetUpItsOwnRepository(t *testing.T) {
	newHome(t)
	need.Program(t, "git")
	f := newConfined(t, grants.Options{})
	f.succeeds("git init -q")
	f.succeeds("git config user.name run && git remote add origin https://example.test/a")
}

func TestConfinedPathThatIsDeniedLaterIsKeptFromCommands(t *testing.T) {
	newHome(t)
	var hidden atomic.Value
	hidden.Store([]string{})
	f := newConfined(t, grants.Options{Denied: func() (_, _ []string, _ error) { return hidden.Load().([]string), nil, nil }})
	f.succeeds("true")
	secret := put(t, f.dir, "sub/key", "CANARY")
	hidden.Store([]string{secret})
	if tier().Tier == sandbox.TierLandlock {
		f.expect(f.sh("true"), tool.PermissionDenied, "cannot hide", "Settings.Sandbox.Off")
		if err := os.Remove(secret); err != nil {
			t.Fatal(err)
		}
		f.succeeds("true")
		return
	}
	f.cannotRead(secret)
	f.succeeds("! mv sub other")
	saved := f.meanwhile(t, "echo CANARY > draft; mv draft sub/key", awaitMount("sub/key")+"cat sub/key")
	f.expect(saved, "", "Permission denied")
	swapped := f.meanwhile(t, "mkdir new; echo CANARY > new/key; mv sub old; mv new sub", awaitMount("sub/key")+"cat sub/key")
	f.expect(swapped, "", "Permission denied")
}
