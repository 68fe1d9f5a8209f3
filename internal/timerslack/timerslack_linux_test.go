package timerslack

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAChildGetsTheWideSlackAndIsToldTheGivenOne(t *testing.T) {
	with(70_000, func() {
		if current() == 0 {
			t.Skip("this kernel has no timer slack")
		}
		Widened(func(env []string) {
			inherited, err := exec.Command("cat", "/proc/self/timerslack_ns").Output()
			if strings.TrimSpace(string(inherited)) != "1000000" || !slices.Equal(env, []string{variable + "=70000"}) {
				t.Errorf("the child has %q (%v), and is told %q", inherited, err, env)
			}
		})
		if slack := current(); slack != 70_000 {
			t.Errorf("the thread was left with %d", slack)
		}
	})
}

func TestASlackThatIsWideAlreadyIsLeftAlone(t *testing.T) {
	with(5*wide, func() {
		Widened(func(env []string) {
			if env != nil || current() == wide {
				t.Errorf("the slack is %d, and the child is told %q", current(), env)
			}
		})
	})
}
