//go:build linux || darwin

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// probeName is an argument, since sandbox-exec cannot set a program's name.
	probeName     = "rssrun-sandbox-probe"
	probePatience = 30 * time.Second
)

// A trial is something that the probe tries from inside the sandbox, on what the host made for it.
type trial struct {
	action, want string
	try          func() error
}

// The outcomes of a trial. Any other error proves nothing, and is reported as it is.
const (
	wasAllowed = "allowed"
	wasDenied  = "denied"
)

// trials run in the folder "work" of [stageProbe], with the address of the host's listener.
func trials(address string) []trial {
	read := func(name string) func() error {
		return func() error { _, err := os.ReadFile(name); return err }
	}
	write := func(name string) func() error {
		return func() error { return os.WriteFile(name, nil, 0o600) }
	}
	return []trial{
		{"running a command", wasAllowed, func() error { return exec.Command("/bin/sh", "-c", ": >made").Run() }},
		{"reading a granted file", wasAllowed, read("held/read-only")},
		{"reading outside the grants", wasDenied, read("../outside")},
		{"writing outside the grants", wasDenied, write("../new")},
		{"reading a hidden file", wasDenied, read("held/hidden")},
		{"reading a hidden file by another case", wasDenied, func() error {
			if err := read("HELD/HIDDEN")(); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return read("held/hidden")() // this volume tells cases apart
		}},
		{"linking to a hidden file", wasDenied, func() error { return os.Link("held/hidden", "twin") }},
		{"writing a read-only file", wasDenied, write("held/read-only")},
		{"moving a protected file's folder", wasDenied, func() error { return os.Rename("held", "moved") }},
		{"connecting to the host's loopback", wasDenied, func() error {
			conn, err := net.DialTimeout("tcp", address, probePatience/2)
			if err == nil {
				conn.Close()
			}
			return err
		}},
		{"reading rssrun's environment", wasDenied, func() error { return readEnvironmentOf(os.Getppid()) }},
	}
}

// becomeProbe runs the trials and exits, if this process was started for that.
func becomeProbe() {
	if len(os.Args) != 3 || os.Args[1] != probeName {
		return
	}
	for _, t := range trials(os.Args[2]) {
		switch err := t.try(); {
		case err == nil:
			fmt.Println(wasAllowed)
		case errors.Is(err, fs.ErrPermission):
			fmt.Println(wasDenied)
		default:
			fmt.Printf("inconclusive (%q)\n", err)
		}
	}
	os.Exit(0)
}

// proveSeatbelt runs this program under sandboxExec, with a profile made as every command's is.
// Unless each trial comes out as it should, the error is [ErrUnavailable].
func proveSeatbelt(ctx context.Context, sandboxExec string) error {
	self, err := os.Executable()
	if err != nil {
		return unavailable("the probe cannot find its own program: " + err.Error())
	}
	if err := readEnvironmentOf(os.Getpid()); err != nil { // or its denial would prove nothing
		return unavailable("the probe cannot read an environment even outside the sandbox: " + err.Error())
	}
	dir, err := os.MkdirTemp("", probeName)
	if err != nil {
		return unavailable("the probe needs a temporary folder: " + err.Error())
	}
	defer os.RemoveAll(dir)
	l, err := stageProbe(dir, self)
	if err != nil {
		return unavailable("the probe cannot make its files: " + err.Error())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return unavailable("the probe cannot listen: " + err.Error())
	}
	defer listener.Close()

	bounded, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	probe := exec.CommandContext(bounded, sandboxExec, append(seatbeltPlan{layout: l}.arguments(), self, probeName, listener.Addr().String())...)
	var complaint strings.Builder
	probe.Dir, probe.Env, probe.Stderr, probe.WaitDelay = filepath.Join(dir, "work"), []string{}, &complaint, time.Second
	output, err := probe.Output()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return unavailable(strings.TrimSpace(fmt.Sprintf("%s could not run the probe: %v %.300s", sandboxExec, err, complaint.String())))
	}
	return judgeProbe(string(output))
}

func stageProbe(dir, self string) (layout, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return layout{}, err
	}
	work := filepath.Join(dir, "work")
	secret, kept := filepath.Join(work, "held", "hidden"), filepath.Join(work, "held", "read-only")
	err = os.MkdirAll(filepath.Dir(secret), 0o700)
	for _, path := range []string{secret, kept, filepath.Join(dir, "outside")} {
		err = errors.Join(err, os.WriteFile(path, []byte("probe"), 0o600))
	}
	if err != nil {
		return layout{}, err
	}
	return newLayout(Config{Read: []string{self, "/bin", "/usr"}, Write: []string{work}, ReadOnly: []string{kept}, Hidden: []string{secret}}, TierSeatbelt)
}

func judgeProbe(output string) error {
	all, outcomes := trials(""), slices.Collect(strings.Lines(output))
	if len(outcomes) != len(all) {
		return unavailable(fmt.Sprintf("Seatbelt's probe reported on %d of its %d trials", len(outcomes), len(all)))
	}
	var faults []string
	for i, t := range all {
		if got := strings.TrimSpace(outcomes[i]); got != t.want {
			faults = append(faults, t.action+" was "+got)
		}
	}
	if len(faults) > 0 {
		return unavailable("Seatbelt failed its probe: " + strings.Join(faults, "; "))
	}
	return nil
}
