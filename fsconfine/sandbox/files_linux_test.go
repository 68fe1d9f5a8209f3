package sandbox

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestOnlyGrantedPathsAreReachable(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("secret", "docs/page", "real/tool", "one \xff file", "ws/a/file")
		w.must(os.Symlink("real", w.path("link")))
		w.must(os.Symlink("../secret", w.path("ws/shortcut")))
		w.start(Config{Read: w.paths("docs", "link/tool", "one \xff file", "missing", "ws/a")})

		w.allows("cat ../docs/page ../link/tool '../one \xff file'", "echo > a/file", "mkdir b && $trick rename a/file b/file",
			`test "$(pwd -P)" = `+w.ws, "echo > /dev/null; head -c1 /dev/urandom /dev/zero > /dev/stdout",
			"f=/dev/shm/box$$ && echo > $f && ln $f $f.2 && rm $f $f.2", "$trick terminal")
		w.denies("cat ../secret", "cat shortcut", "cat /proc/$PPID/root"+w.path("secret"), "ln ../secret mine", "ln ../docs/page mine",
			"echo > ../docs/page", "rm ../docs/page", "touch ../docs/new", "$trick truncate ../docs/page", "$trick empty ../docs/page",
			"mknod device c 1 3", "chmod u+s ../docs/page", "test -w /proc/sys/kernel/hostname && : >> /proc/sys/kernel/hostname")
		w.run("echo > ../new")
		w.wantOriginal("secret", "docs/page")
		w.wantMissing("new")
		if w.tier == TierNamespaces {
			w.allows("echo > /tmp/mine")
			w.denies("chmod 600 ../docs/page", "touch ../docs/page", "touch -c /dev/stdin", "mkdir /new")
		}
	})
}

func TestSharedMemoryIsTheSandboxsOwn(t *testing.T) {
	everywhere(t, func(w *world) {
		prefix := "/dev/shm/" + filepath.Base(w.root)
		hosts, mine := prefix+"-hosts", prefix+"-mine"
		if err := os.WriteFile(hosts, []byte("original"), 0o600); err != nil {
			need.Missing(w, "there is no /dev/shm:", err)
		}
		defer os.Remove(hosts)
		for _, copies := range []bool{false, true} {
			w.start(Config{ServeCopies: copies})
			w.denies("cat "+hosts, "$trick shm "+hosts, "rm "+hosts, "chmod 666 "+hosts, "mv "+hosts+" "+mine, "ln "+hosts+" "+mine, "$trick truncate "+hosts)
			w.allows("echo mine >"+hosts+" && $trick shm "+hosts+" | grep mine",
				"f="+mine+"; echo a >$f.1 && echo b >>$f.1 && chmod 600 $f.1 && mv $f.1 $f.2 && ln $f.2 $f && rm $f.2 && ! test -e $f.1 && ! test -e $f.2",
				"grep b "+mine+" && $trick shm "+mine+" | grep a",
				"f="+mine+".3; echo c >${f##*/} && mv ${f##*/} /dev/shm/ && cd /dev/shm && echo d >>${f##*/} && mv $f $OLDPWD/out && cd - && test ! -L out && grep c out && grep d out",
				"! mv "+mine+" /usr/ && grep a "+mine)
			w.must(w.Close())
			content, _ := os.ReadFile(hosts)
			left, _ := filepath.Glob(prefix + "*")
			if string(content) != "original" || len(left) != 1 || exists(string(w.plan.sharedMemory())) {
				w.Errorf("the host's holds %q, and %q are left", content, left)
			}
		}
		w.start(Config{Read: []string{hosts}})
		w.allows("$trick shm " + hosts + " | grep original")
	})
}

func TestFilesAreMadeAndRemovedUnheardWhereSharedMemoryIsGranted(t *testing.T) {
	for granted, wanted := range map[string]bool{"/dev/shm/workspace": true, "/dev/shm": false} {
		var p plan
		p.Layout.Zones = map[string]access{granted: writable}
		heard := slices.ContainsFunc(sharedFileRules(p), func(r rule) bool { return r.action == ask && slices.Contains(r.calls, "unlink") })
		if heard != wanted {
			t.Errorf("with %s writable, the referee hears unlink: %v", granted, heard)
		}
	}
}

func init() {
	// shm prints a file that it opens as shm_open does.
	tricks["shm"] = func(args []string) error {
		file, err := os.OpenFile(args[0], os.O_RDONLY|syscall.O_NOFOLLOW, 0)
		if err == nil {
			_, err = io.Copy(os.Stdout, file)
		}
		return err
	}
}

func TestReadOnlyPathsHold(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/.git/config", "ws/.git/hooks/sample", "ws/shared/rules", "outside/config")
		w.must(os.Symlink("shared/rules", w.path("ws/rules")))
		w.start(Config{ReadOnly: w.paths("ws/.git/config", "ws/.git/hooks", "ws/.git/commondir", "ws/rules")})

		w.allows("cat .git/config rules", "echo > .git/index && $trick rename .git/index moved")
		for _, script := range []string{
			"echo evil >> .git/config", "echo evil > x; mv x .git/config", "rm -rf .git/hooks", "echo evil > .git/hooks/new",
			"echo evil > .git/commondir", "rm .git/config && mkfifo .git/config", "ln .git/config twin", "echo evil > twin",
			"rm rules; echo evil > rules", "mv .git g1 && mkdir .git && echo evil > .git/config", "mv .git g2 && ln -s ../outside .git",
			"mkdir -p .git/hooks/new/in && chmod 0 .git/hooks/new .git/hooks",
		} {
			_, exit := w.run(script)
			w.wantOriginal("ws/.git/config", "ws/.git/hooks/sample", "ws/rules", "outside/config")
			w.wantMissing("ws/.git/hooks/new", "ws/.git/commondir", "outside/hooks")
			if w.tier == TierLandlock && len(exit.Restored) == 0 && script != "echo evil > twin" {
				w.Errorf("%s: nothing was reported", script)
			}
		}
		if w.tier == TierNamespaces {
			w.wantMissing("ws/g1", "ws/g2")
		}
	})
}

func TestTheUsersOwnChangeIsKeptAndProtected(t *testing.T) {
	everywhere(t, func(w *world) {
		w.must(os.WriteFile(w.path("ws/config"), []byte("older"), 0o644))
		w.start(Config{ReadOnly: w.paths("ws/config", "ws/later")})
		w.allows("true")
		w.create("ws/config.lock", "ws/later")
		w.must(os.Rename(w.path("ws/config.lock"), w.path("ws/config")))
		w.run("echo evil > config; echo evil > later")
		w.wantOriginal("ws/config", "ws/later")
	})
}

func TestAStraysChangeIsPutBackAtClose(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{ReadOnly: w.paths("ws/kept")})
		w.allows("(until test -e go; do sleep 0.01; done; echo > kept; exec sleep 60) >/dev/null 2>&1 &")
		w.create("ws/go")
		w.until("the stray writes", func() bool { return exists(w.path("ws/kept")) })
		w.must(w.Close())
		w.wantMissing("ws/kept")
		if got := w.RestoredAtClose(); len(got) != 1 || got[0].Path != w.path("ws/kept") || !exists(got[0].Aside) {
			w.Errorf("reported %q", got)
		}
	})
}

func TestHiddenInsideRead(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("tools/bin/tool", "tools/token", "tools/state/journal", "tools/state/cache/entry")
		w.start(Config{Read: w.paths("tools"), Write: w.paths("tools/state/cache"), Hidden: w.paths("tools/token", "tools/state", "tools/none")})
		w.allows("cat ../tools/bin/tool", "ls ../tools/bin", "echo > ../tools/state/cache/new")
		w.denies("cat ../tools/token", "cat ../tools/state/journal", "ls ../tools/state", "ln ../tools/token mine", "touch ../tools/state/new")
	})
}

func TestHiddenInsideWrite(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/app/.env", "ws/app/code", "ws/state/journal")
		err := w.tryStart(Config{Hidden: w.paths("ws/app/.env", "ws/state", "ws/later")})
		if w.tier == TierLandlock {
			if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "cannot hide "+w.path("ws/app/.env")) {
				w.Fatalf("got %v", err)
			}
			return
		}
		w.must(err)
		w.create("ws/later")
		w.allows("$trick rename app/code code")
		w.denies("cat app/.env", "echo > app/.env", "rm app/.env", "mv app/.env x", "ln app/.env x", "mv app x", "ls state", "mv state x", "chmod 755 state", "cat later")
		w.wantOriginal("ws/app/.env", "ws/state/journal")
	})
}

func TestTheWholeMachineCanBeReadable(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("page")
		w.start(Config{Read: []string{"/", w.root}})
		w.allows("cat ../page", "ls /var", "echo > new")
		w.denies("echo > ../page")
	})
}

func TestRootWorksInAnotherUsersWorkspace(t *testing.T) {
	everywhere(t, func(w *world) {
		if os.Geteuid() != 0 {
			w.Skip("needs root")
		}
		w.create("ws/file", "docs/page")
		for _, path := range w.paths("ws", "ws/file", "docs/page") {
			w.must(os.Chown(path, sandboxtest.OrdinaryID, sandboxtest.OrdinaryID))
		}
		w.start(Config{Read: w.paths("docs")})
		w.allows("echo >> file && mkdir new && rm file")
		w.denies("echo > ../docs/page", "chmod 600 ../docs/page", "cat /proc/$PPID/environ")
	})
}

func TestAPersistentStrayLeavesNothingBehind(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/removed")
		w.start(Config{ReadOnly: w.paths("ws/missing", "ws/removed")})
		w.spawn("while :; do echo evil > missing; done", nil)
		w.must(os.Remove(w.path("ws/removed")))
		for range 10 {
			w.run("echo evil > removed")
		}
		w.must(w.Close())
		if w.wantMissing("ws/missing"); w.tier == TierNamespaces {
			w.wantMissing("ws/removed")
		}
	})
}
