package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const trickFlag = "-trick"

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != trickFlag {
		os.Exit(m.Run())
	}
	if err := tricks[os.Args[2]](os.Args[3:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// tricks are what the test binary does, as a command, that a shell cannot.
var tricks = map[string]func(args []string) error{
	// call makes a system call with numbers for arguments.
	"call": func(args []string) error {
		var n [7]uintptr
		for i, arg := range args {
			value, _ := strconv.ParseInt(arg, 0, 64)
			n[i] = uintptr(value)
		}
		if _, _, errno := unix.Syscall6(n[0], n[1], n[2], n[3], n[4], n[5], n[6]); errno != 0 {
			return errno
		}
		return nil
	},
	"send": func(args []string) error {
		connection, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = connection.Write([]byte("x"))
		}
		return err
	},
	"listen": func(args []string) error {
		listener, err := net.Listen(args[0], args[1])
		if err == nil {
			err = os.WriteFile("address", []byte(listener.Addr().String()), 0o644)
		}
		if err == nil {
			var connection net.Conn
			if connection, err = listener.Accept(); err == nil {
				_, err = io.ReadAll(connection)
			}
		}
		return errors.Join(err, os.Remove("address"))
	},
	"rename":   func(args []string) error { return os.Rename(args[0], args[1]) },
	"truncate": func(args []string) error { return os.Truncate(args[0], 0) },
	"empty": func(args []string) error {
		_, err := unix.Open(args[0], unix.O_RDONLY|unix.O_TRUNC, 0)
		return err
	},
	"limit": func(args []string) error {
		pid, _ := strconv.Atoi(args[0])
		resource, _ := strconv.Atoi(args[1])
		return unix.Prlimit(pid, resource, &unix.Rlimit{}, nil)
	},
	"terminal": func([]string) error {
		master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			return err
		}
		var unlocked int32
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCSPTLCK, uintptr(unsafe.Pointer(&unlocked)))
		peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY)
		if errno != 0 {
			return errno
		}
		_, err = unix.IoctlGetTermios(int(peer), unix.TCGETS)
		return err
	},
	// crowd starts so many sleepers and no more, and says how many it could.
	"crowd": func(args []string) error {
		most, _ := strconv.Atoi(args[0])
		for count := range most {
			if _, err := syscall.ForkExec("/bin/sleep", []string{"sleep", "60"}, nil); err != nil {
				return fmt.Errorf("%d %w", count, err)
			}
		}
		time.Sleep(10 * time.Second)
		return nil
	},
	// hoard fills a file that is only in memory.
	"hoard": func([]string) error {
		fd, err := unix.MemfdCreate("hoard", 0)
		if err != nil {
			return err
		}
		return unix.Fallocate(fd, 0, 0, 128<<20)
	},
	// host runs a script in a sandbox of its own, and waits to be killed.
	"host": func(args []string) error {
		box, err := Start(context.Background(), false, Config{Read: system, Write: args[:1], ReadOnly: []string{args[0] + "/kept"}}.itself)
		if err == nil {
			_, err = box.Spawn(Command{Path: "/bin/sh", Argv: []string{"sh", "-c", args[1]}, Dir: args[0], Stdout: os.Stdout})
			time.Sleep(time.Minute)
		}
		return err
	},
}
