package proctree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Launcher puts each command in a job object, which ends all that the command
// started when it exits, when it is killed and when the host dies.
type Launcher struct{ children sync.Map }

// A Process is a started command.
type Process struct {
	process *os.Process
	kill    func() error
}

// Start starts command. The caller must wait for it.
func (l *Launcher) Start(command Command) (*Process, error) {
	extension := strings.ToLower(filepath.Ext(command.Path))
	if (extension == ".bat" || extension == ".cmd") && slices.ContainsFunc(command.Argv[1:], hasBatchSyntax) {
		return nil, errors.New("a batch file would read its arguments as commands; run it through cmd /c")
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	p := &Process{}
	p.kill = sync.OnceValue(func() error {
		l.children.Delete(p)
		return errors.Join(windows.TerminateJobObject(job, 1), windows.CloseHandle(job))
	})
	p.process, err = os.StartProcess(command.Path, command.Argv, &os.ProcAttr{
		Dir:   command.Dir,
		Env:   command.Env,
		Files: []*os.File{command.Stdin, command.Stdout, command.Stderr},
		// It starts suspended, so that it has no children before it is in the job.
		Sys: &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED},
	})
	if err != nil {
		return nil, errors.Join(err, p.kill())
	}
	if err := resumeInJob(p.process, job); err != nil {
		return nil, errors.Join(err, p.process.Kill(), p.process.Release(), p.kill())
	}
	l.children.Store(p, nil)
	return p, nil
}

func hasBatchSyntax(argument string) bool { return strings.ContainsAny(argument, "&|<>^%!\"\r\n") }

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

func resumeInJob(process *os.Process, job windows.Handle) error {
	var failure error
	err := process.WithHandle(func(handle uintptr) {
		if failure = windows.AssignProcessToJobObject(job, windows.Handle(handle)); failure != nil {
			return
		}
		// os.StartProcess keeps no handle of the thread, which ResumeThread would need.
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			failure = windows.NTStatus(status)
		}
	})
	return errors.Join(err, failure)
}

// Close ends all that was ever started.
func (l *Launcher) Close() error {
	var failures []error
	for p := range l.children.Range {
		failures = append(failures, p.(*Process).kill())
	}
	return errors.Join(failures...)
}

// Wait waits for the command to exit. It is called once.
func (p *Process) Wait() (*os.ProcessState, error) {
	state, err := p.process.Wait()
	// Pipes have no deadlines here, so nothing may be left to hold one open.
	_ = p.kill()
	return state, err
}

// Kill ends the command and all that it started.
func (p *Process) Kill() error { return p.kill() }

// Busy is always false here: what a command leaves behind is not followed.
func (*Launcher) Busy() bool { return false }
