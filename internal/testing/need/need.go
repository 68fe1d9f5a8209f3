// Package need is how a test says that this machine lacks something: a program,
// a server or a kernel feature. The test is then skipped, or fails if
// RSSRUN_TEST_REQUIRE_ALL=1, so that the gate cannot pass without running it.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Missing ends the test, with a message that says what the machine lacks.
func Missing(t testing.TB, message ...any) {
	t.Helper()
	if os.Getenv("RSSRUN_TEST_REQUIRE_ALL") == "1" {
		t.Fatal(message...)
	}
	t.Skip(message...)
}

// Program returns the path of a program, or ends the test if it is not on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, err)
	}
	return path
}
