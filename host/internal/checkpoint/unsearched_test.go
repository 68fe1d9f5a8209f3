//go:build unix

package checkpoint

import (
	"strconv"
	"testing"
)

func TestAnUndoNamesAChangeBeyondTheSearchAtTheRunsEnd(t *testing.T) {
	f := newFixture(t)
	f.sh("for d in node_modules target; do mkdir -p $d/a/b; (cd $d/a; seq " + strconv.Itoa(maxIgnoredTreeFiles) + " | xargs touch b/deep); done")
	f.tracker.searchLimit = 1
	f.sh("sleep 0.05") // longer than a tick of the clock that stamps files
	f.run("echo changed > node_modules/a/b/deep")
	changes, _ := f.diff()
	f.equal([]any{len(changes.LeftOut), f.undo().LeftOut}, []any{0, []string{"node_modules"}})
}
