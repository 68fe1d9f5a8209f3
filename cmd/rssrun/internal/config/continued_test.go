package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAContinuationIsNeverLaxerByItself(t *testing.T) {
	const lax = `mode = "workspace"
sandbox = "off"
network = true
checkpoints = "off"
allow_hosts = ["b.test"]
publish = [80]
allow_read = ["/"]
allow_write = ["/"]
env = ["B"]
agents = ["b=b.wasm"]
[[rule]]
action = "allow"
tool = "terminal"
`
	granted := t.TempDir()
	first, err := resolve(t, "[[rule]]\naction = 'deny'\npath = 'x'", "http://a", "-C=/w", "--model=m", "--mode=ask", "--allow-host=a.test", "--allow-write="+granted)
	if err != nil {
		t.Fatal(err)
	}
	if got := later(t, ResolveAfter, first, lax, "http://a", ""); !reflect.DeepEqual(got.Settings(), first.Settings()) {
		t.Errorf("got %+v\nwant %+v", got.Settings(), first.Settings())
	}

	first.AllowWrite = append(first.AllowWrite, filepath.Join(granted, "gone"))
	stricter := strings.Repeat("[[rule]]\naction = 'ask'\npath = 'y'\n", 2)
	got := later(t, ResolveAfter, first, lax+stricter, "http://a", "--mode=workspace --allow-host=c.test")
	summary := fmt.Sprintln(got.Workspace, got.Mode, got.AllowHosts, got.AllowWrite, len(got.Rules), got.Rules[0].Path, got.Rules[len(got.Rules)-1].Path)
	if want := "/w workspace [c.test] [" + granted + "] 2 x y\n"; summary != want {
		t.Errorf("got %q, want %q", summary, want)
	}
}
