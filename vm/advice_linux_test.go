package vm

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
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
