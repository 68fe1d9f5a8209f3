package command

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// rerunConfined runs the tests of confinement in a child, through a script.
func rerunConfined(t *testing.T, script string, attributes *syscall.SysProcAttr) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "rssrun-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// Written from here, the copy would be busy while any parallel fork held its descriptor.
	asUser(t, dir, fmt.Sprintf("chmod 755 . && install -m 755 /proc/%d/exe test", os.Getpid()))
	child := exec.Command("sh", "-c", script+`exec ./test -test.run '^TestConfined' -test.v`)
	child.Dir, child.SysProcAttr = dir, attributes
	child.Env = append(os.Environ(), goSeedVariable+"="+goSeed())
	out, err := child.CombinedOutput()
	if child.ProcessState == nil || child.ProcessState.ExitCode() == 77 {
		need.Missing(t, "cannot make such a child:", err, string(out))
	}
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
	}
}

const gaveUpRootVariable = "RSSRUN_TEST_GAVE_UP_ROOT"

func TestConfinementOfAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	rerunConfined(t, "export "+gaveUpRootVariable+"=1; ", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}})
}

func TestConfinementInTheSecondTier(t *testing.T) {
	// The limit belongs to the child's own namespace.
	rerunConfined(t, "echo 0 > /proc/sys/user/max_user_namespaces || exit 77; ", &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	})
}
