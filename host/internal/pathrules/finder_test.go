package pathrules

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

func TestAFinderThatKeepsUpAgreesWithANewOne(t *testing.T) {
	random, workspace := rand.New(rand.NewPCG(3, 4)), realpath.Of(t.TempDir())
	draw := func() string {
		path := workspace
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, []string{"a", "b", "c", "key"}[random.IntN(4)])
		}
		return path
	}
	rules := []tool.Rule{{Verdict: tool.Deny, Path: "key"}, {Verdict: tool.Deny, Tool: "write_file", Path: "a/*/c"}}
	finder, found := NewFinder(workspace, rules), 0
	defer finder.Close()
	for step := range 100 {
		for range 1 + random.IntN(4) { // each fails where something is in the way
			switch random.IntN(6) {
			case 0, 1:
				_ = os.MkdirAll(draw(), 0o755)
			case 2:
				_ = os.WriteFile(draw(), nil, 0o600)
			case 3:
				_ = os.Symlink(draw(), draw())
			case 4:
				_ = os.Rename(draw(), draw())
			case 5:
				_ = os.RemoveAll(draw())
			}
		}
		fresh := NewFinder(workspace, rules)
		got, want := finder.DeniedToCommands(nil), fresh.DeniedToCommands(nil)
		if fresh.Close(); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d: got %v, want %v", step, got, want)
		}
		found += len(got.Hidden)
	}
	if found == 0 {
		t.Error("nothing was ever denied")
	}
}

func TestAwaitTellsOfANewMatch(t *testing.T) {
	workspace := realpath.Of(t.TempDir())
	finder := NewFinder(workspace, []tool.Rule{{Verdict: tool.Deny, Path: "key"}})
	finder.Denied()
	key := filepath.Join(workspace, "a", "b", "key")
	if err := os.MkdirAll(key, 0o755); err != nil {
		t.Fatal(err)
	}
	if denied, ok := finder.Await(); !ok || !slices.Contains(denied.Hidden, key) {
		t.Errorf("got %v, %v", denied, ok)
	}
	finder.Close()
	if _, ok := finder.Await(); ok {
		t.Error("a closed Finder tells of more")
	}
}
