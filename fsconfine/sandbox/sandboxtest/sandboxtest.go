// Package sandboxtest runs a test's own child as if on another machine: one
// that denies user namespaces, or under an ordinary user. Nothing but the child
// and its descendants is affected.
package sandboxtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// OrdinaryID is the user and group ID of a child that root runs as an ordinary user.
const OrdinaryID = 65534

const childVariable = "RSSRUN_SANDBOXTEST_CHILD"

// A Machine is how a child's world differs from the test's.
type Machine struct {
	// NoNamespaces denies user namespaces, as Docker does.
	NoNamespaces bool
	// NoMounts allows them and denies the mounts that follow, as Ubuntu 24.04 does.
	NoMounts bool
	// NoLandlock imitates a kernel without it. With NoNamespaces, that leaves no tier.
	NoLandlock bool
	// OrdinaryUser gives up root. It changes nothing for anyone else.
	OrdinaryUser bool
}

// Run runs body on the machine, by running the calling test again in a child.
// So whatever the test does before Run is done twice.
func (m Machine) Run(t *testing.T, body func(*testing.T)) {
	t.Helper()
	if m == (Machine{}) || os.Getenv(childVariable) == t.Name() {
		body(t)
		return
	}
	names := strings.Split(t.Name(), "/")
	for i, name := range names {
		names[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), program, "-test.v", "-test.run="+strings.Join(names, "/"))
	if m.OrdinaryUser && os.Geteuid() == 0 {
		child.Path = copyForAll(t, program)
		child.Args[0], child.Dir = child.Path, "/"
	}
	var output bytes.Buffer
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), childVariable+"="+t.Name()), &output, &output
	if err := m.Start(child); err != nil {
		need.Missing(t, "cannot imitate that machine here:", err)
	}
	switch err := child.Wait(); {
	case err == nil && strings.Contains(output.String(), "--- SKIP: "+t.Name()+" "):
		t.Skip(output.String())
	case err != nil || !strings.Contains(output.String(), "--- PASS: "+t.Name()+" "):
		t.Fatalf("the child did not pass (%v):\n%s", err, &output)
	}
}

// copyForAll copies a program out of go test's folder, which is private.
func copyForAll(t *testing.T, program string) string {
	folder, err := os.MkdirTemp("", "sandboxtest")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	if err := os.Chmod(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	// Written from here, it would be busy while any parallel fork held its descriptor.
	copied := filepath.Join(folder, filepath.Base(program))
	if output, err := exec.Command("install", "-m", "755", program, copied).CombinedOutput(); err != nil {
		t.Fatalf("copying the test: %v: %s", err, output)
	}
	return copied
}
