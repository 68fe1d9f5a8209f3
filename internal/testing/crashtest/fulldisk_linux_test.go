package crashtest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestAFullDiskStopsTheRunUntilThereIsRoom(t *testing.T) {
	if !inOwnMountNamespace(t) {
		return
	}
	w := world{Script: script{{effect}, {fill, effect}, {patch}}}.create(t)
	must(0, os.Mkdir(w.state(), 0o700))
	if err := syscall.Mount("small", w.state(), "tmpfs", 0, fmt.Sprint("size=", smallDisk)); err != nil {
		need.Missing(t, "cannot mount a small disk:", err)
	}
	t.Cleanup(func() { must(0, syscall.Unmount(w.state(), 0)) })

	w.fails(t, "journal could not be written", "disk is full", "room")
	w.fails(t, "room")
	if done := w.effects(); done["t1c0"] != 1 || done["t1c1"] != 0 {
		t.Fatalf("on a full disk, the effects are %v", done)
	}
	must(0, os.Remove(w.ballast()))
	if events := w.finish(t); events.last().Type != host.RunCompleted || len(events.of(host.ToolCompleted)) != 3 {
		t.Fatalf("got\n%v", events)
	}
}

// inOwnMountNamespace runs the test again in a child, where it returns true.
func inOwnMountNamespace(t *testing.T) bool {
	const inside = "CRASHTEST_INSIDE"
	if os.Getenv(inside) != "" {
		return true
	}
	child := exec.Command(shared("driver"), "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inside+"=1")
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := child.CombinedOutput(); {
	case child.ProcessState == nil || strings.Contains(string(output), "--- SKIP"):
		need.Missing(t, "this machine gives no mount namespace:", err, string(output))
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}
