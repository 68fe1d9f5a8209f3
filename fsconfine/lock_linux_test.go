package fsconfine_test

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/fsconfine"
)

func TestAScriptsLockDoesNotHoldUpAWrite(t *testing.T) {
	root := workspace(t)
	for _, path := range []string{"ws", "ws/sub", "ws/sub/file"} {
		held, err := os.Open(path)
		must(t, err)
		defer held.Close()
		must(t, unix.Flock(int(held.Fd()), unix.LOCK_EX))
	}
	must(t, root.WriteFile("sub/file", []byte("new"), always))
}

func TestAWriteGivesUpOnALockThatIsNeverReleased(t *testing.T) {
	root := workspace(t)
	held, err := os.Open("ws/sub")
	must(t, err)
	must(t, unix.FcntlFlock(held.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}))
	synctest.Test(t, func(t *testing.T) {
		if err := root.WriteFile("sub/file", []byte("new"), always); !errors.Is(err, fsconfine.ErrLocked) {
			t.Errorf("the write gave %v", err)
		}
	})
	content, err := os.ReadFile("ws/sub/file")
	must(t, err)
	if entries, _ := os.ReadDir("ws/sub"); string(content) != "ws/sub" || len(entries) != 1 {
		t.Errorf("the file holds %q, and its folder %v", content, entries)
	}
	must(t, held.Close())
	must(t, root.WriteFile("sub/file", []byte("new"), always))
}
