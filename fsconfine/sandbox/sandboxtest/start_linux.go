package sandboxtest

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

// Start starts a child on the machine, in place of its own Start method. An
// ordinary user must be able to reach the child's program and files.
func (m Machine) Start(child *exec.Cmd) error {
	if m.OrdinaryUser && os.Geteuid() == 0 {
		if child.SysProcAttr == nil {
			child.SysProcAttr = &syscall.SysProcAttr{}
		}
		child.SysProcAttr.Credential = &syscall.Credential{Uid: OrdinaryID, Gid: OrdinaryID}
	}
	var denials []seccomp.SyscallGroup
	if m.NoMounts {
		denials = append(denials, seccomp.SyscallGroup{Action: seccomp.ActionErrno, Names: []string{"mount"}})
	}
	if m.NoLandlock {
		denials = append(denials, seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"landlock_create_ruleset"}})
	}
	if m.NoNamespaces {
		newUser := seccomp.ArgumentConditions{{Operation: seccomp.BitsSet, Value: unix.CLONE_NEWUSER}}
		denials = append(denials,
			seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
			seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{{Name: "clone", Conditions: newUser}}},
			seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{{Name: "unshare", Conditions: newUser}}})
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so that the filters end with this goroutine
		for _, denial := range denials {
			policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{denial}}
			if err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: policy}); err != nil {
				started <- err
				return
			}
		}
		started <- child.Start()
	}()
	return <-started
}
