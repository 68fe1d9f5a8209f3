package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestShortfallsNameTheCauseAndTheCure(t *testing.T) {
	const restricted = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		tier  Tier
		abi   int
		want  []string // a part of each line
	}{
		"Ubuntu with the profile": {files{restricted: "1\n"}, TierNamespaces, 4, nil},
		"Ubuntu 24.04":            {files{restricted: "1\n"}, TierLandlock, 4, []string{"deploy/rssrun.apparmor"}},
		"Docker on Ubuntu 24.04":  {files{restricted: "1\n", ".dockerenv": "", "proc/self/status": "Seccomp:\t2\n"}, TierLandlock, 4, []string{"--security-opt"}},
		"Docker on Ubuntu 22.04":  {files{".dockerenv": ""}, TierLandlock, 1, []string{"--security-opt", "rename"}},
		"a hardened service":      {files{"proc/self/status": "Seccomp:\t2\n", "proc/sys/kernel/yama/ptrace_scope": "3\n"}, TierLandlock, 6, []string{"RestrictNamespaces", "ptrace_scope"}},
		"an old Debian":           {files{"proc/sys/kernel/unprivileged_userns_clone": "0\n"}, TierNone, 0, []string{"userns_clone=1", "lsm="}},
		"no namespaces left":      {files{"proc/sys/user/max_user_namespaces": "0\n"}, TierLandlock, 6, []string{"max_user_namespaces="}},
		"gVisor":                  {files{"proc/version": "Linux version 4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016\n", ".dockerenv": ""}, TierNone, 0, []string{"gVisor"}},
	} {
		root := fstest.MapFS{"proc/self/ns/user": {}}
		for path, content := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(content)}
		}
		got := shortfalls(root, c.tier, c.abi)
		matches := len(got) == len(c.want)
		for i := 0; matches && i < len(got); i++ {
			matches = strings.Contains(got[i], c.want[i])
		}
		if !matches {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheFirstLandlockIsKnownToRefuseMoves(t *testing.T) {
	everywhere(t, func(w *world) {
		w.kernel.LandlockABI = min(w.kernel.LandlockABI, 1)
		w.create("ws/a/file")
		w.start(Config{})
		if output, _ := w.run("$trick rename a/file file"); strings.Contains(output, "cross-device") != w.RefusesMoves() {
			w.Errorf("RefusesMoves is %v, and a move gave %q", w.RefusesMoves(), output)
		}
	})
}
