package sandbox

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestCopiesStandForFilesAndOpenNothingElse(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/secret", "ws/own", "git/secret", "git/old/file", "shown/copy", "shown/file", "shown/hidden", "outside/file")
		w.must(os.WriteFile(w.path("shown/copy"), []byte("clean"), 0o644))
		w.start(Config{Write: w.paths("git"), Read: w.paths("shown"), Hidden: w.paths("shown/hidden"), ServeCopies: true, Unreadable: w.paths("git/secret")})
		if w.tier == TierLandlock { // which holds whatever the referee does
			w.denies("cat ../git/secret")
		}
		w.must(w.Protect(Protection{Copies: map[string]string{w.path("ws/secret"): w.path("shown/copy"), w.path("git/secret"): w.path("shown/copy")}}))
		w.allows(`grep clean secret && grep clean ../git/secret && ln -s ../git/secret link && grep clean link && grep clean /proc/self/cwd/link`,
			`cd ../git && umask 077 && echo a >new && echo b >>new && mkdir dir && mv new dir/ && ln dir/new old/new && grep b dir/new && stat -c %a old/new | grep 600`,
			`echo piped | grep piped /dev/stdin`)
		w.denies("mv secret moved", "mv own ../git/secret", "ln secret hard", "echo x >secret", "cat ../shown/hidden", "cat ../outside/file",
			"ln ../outside/file hard", "ln ../shown/file hard", "mv ../shown/file ../shown/moved", "mv own ../shown/", "ln own ../shown/",
			"ln -s ../outside/file ../git/out && cat ../git/out")
		w.wantOriginal("ws/secret", "ws/own", "git/secret", "shown/file")
		w.wantMissing("shown/moved", "shown/own", "ws/hard")
	})
}

func TestCopiesHoldWhileAPathChangesAndOtherOpensWorkAsEver(t *testing.T) {
	everywhere(t, func(w *world) {
		if w.tier != TierLandlock {
			return
		}
		w.create("ws/secret", "shown/hidden", "shown/file")
		w.must(errors.Join(os.WriteFile(w.path("ws/public"), []byte("clean"), 0o644), os.Link(w.path("ws/secret"), w.path("ws/twin"))))
		w.start(Config{Read: w.paths("shown"), Hidden: w.paths("shown/hidden"), ServeCopies: true})
		w.must(w.Protect(Protection{Copies: map[string]string{w.path("ws/secret"): w.path("ws/public")}}))
		w.allows("$trick flip public secret", "grep clean twin", "$trick undumpable secret", "$trick reopen ../shown/file", "$trick terminal",
			`mkfifo fifo; (echo late >fifo) & grep late fifo && { (: >fifo) & cat fifo; }`,
			`echo kept >gone; exec 3<gone; rm gone; grep kept /dev/fd/3`,
			`umask 0; : <>made; stat -c %a made | grep 666; umask 077; : <>mine; stat -c %a made mine | xargs | grep '666 600'`,
			`read pid rest </proc/self/stat; test $pid = $$ && grep -q PATH /proc/$$/environ && cat /proc/mounts /proc/$PPID/stat /dev/null`,
			`cat public/ 2>&1 | grep 'Not a dir' && ln -s loop loop && cat loop 2>&1 | grep 'Too many' && cat /dev/tty 2>&1 | grep 'No such device'`)
		w.denies("$trick reopen ../shown/hidden", ": <>../shown/file", ": <>../shown/new", ": <>/proc/self/comm", ": </proc/$PPID/mem", ": </proc/$PPID/fd/0",
			fmt.Sprintf(": </proc/%d/environ", os.Getpid()), fmt.Sprintf(": </proc/%d/task/%[1]d/maps", os.Getpid()))
	})
}

func init() {
	// flip opens a path that another thread keeps changing between two names of the same length.
	tricks["flip"] = func(args []string) error {
		path, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			return err
		}
		copy(path, args[0])
		go func() {
			for i := 0; ; i++ {
				copy(path, args[i%2])
			}
		}()
		here, content := unix.AT_FDCWD, make([]byte, 16)
		for range 300 {
			if fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(here), uintptr(unsafe.Pointer(&path[0])), unix.O_RDONLY); errno == 0 {
				if n, _ := unix.Read(int(fd), content); string(content[:max(n, 0)]) != "clean" {
					return fmt.Errorf("read %q", content)
				}
				unix.Close(int(fd))
			}
		}
		return nil
	}
	// undumpable reads a file after asking that nobody may read its memory.
	tricks["undumpable"] = func(args []string) error {
		err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
		if content, _ := os.ReadFile(args[0]); string(content) != "clean" {
			return fmt.Errorf("read %q", content)
		}
		return err
	}
	// reopen reads a file by way of a handle.
	tricks["reopen"] = func(args []string) error {
		handle, err := unix.Open(args[0], unix.O_PATH, 0)
		if err == nil {
			_, err = os.ReadFile(descriptorPath(handle))
		}
		return err
	}
}
