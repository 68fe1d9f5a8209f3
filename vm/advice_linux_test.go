package vm

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestAGuestsMemoryIsLeftOutOfForks(t *testing.T) {
	memory, err := newLinearMemory(pageSize, 4*pageSize, image{})
	if err != nil {
		t.Fatal(err)
	}
	defer memory.release()
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	start := strings.TrimPrefix(fmt.Sprintf("%p-", memory.reserved), "0x")
	_, rest, _ := strings.Cut(string(mappings), "\n"+start)
	_, rest, _ = strings.Cut(rest, "VmFlags:")
	flags, _, _ := strings.Cut(rest, "\n")
	if !slices.Contains(strings.Fields(flags), "dc") { // "do not copy"
		t.Errorf("the mapping's flags are %q", flags)
	}
}

func TestTrimmingChangesNoByte(t *testing.T) {
	content := bytes.Repeat([]byte("image..."), 2*pageSize/8)
	path := filepath.Join(t.TempDir(), imageFile)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	mapped, err := openImage(path, pageSize, checksumOf(content))
	if err != nil {
		t.Fatal(err)
	}
	defer mapped.close()
	random, size := rand.New(rand.NewPCG(1, 2)), os.Getpagesize()
	for _, from := range []image{mapped, {offset: pageSize, content: content}} {
		m, err := newLinearMemory(4*pageSize, 8*pageSize, from)
		if err != nil {
			t.Fatal(err)
		}
		memory := m.Reallocate(5 * pageSize)
		want := slices.Concat(make([]byte, pageSize), content, make([]byte, 2*pageSize))
		for range 200 {
			at := random.IntN(len(memory)/size) * size
			page := slices.Clone([][]byte{make([]byte, size), content[:size]}[random.IntN(2)])
			page[random.IntN(size)] ^= byte(random.IntN(2))
			copy(memory[at:], page)
			copy(want[at:], page)
			if m.trim(); !bytes.Equal(memory, want) {
				t.Fatalf("the memory changed after a write at %d", at)
			}
		}
		m.release()
	}
}

func TestAWaitingGuestGivesBackClearedPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, err := newLinearMemory(4*pageSize, 4*pageSize, image{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.release()
		isResident := func() bool {
			state := make([]byte, 4*pageSize/os.Getpagesize())
			_, _, _ = unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&m.reserved[0])), 4*pageSize, uintptr(unsafe.Pointer(&state[0])))
			return state[0]&1 != 0
		}
		clear(m.reserved)
		m.trimIfIdle()()
		if time.Sleep(2 * trimAfter); !isResident() {
			t.Error("a guest that woke at once was trimmed")
		}
		defer m.trimIfIdle()()
		if time.Sleep(2 * trimAfter); isResident() {
			t.Error("a guest that waited was not trimmed")
		}
	})
}
