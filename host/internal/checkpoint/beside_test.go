//go:build unix

package checkpoint

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/folderlock"
)

func TestAnUndoWaitsForAnEditThatIsUnderWay(t *testing.T) {
	f := newFixture(t)
	f.sh("echo old >a")
	f.run("echo run >a")
	root := must(os.OpenRoot(f.dir))
	defer root.Close()
	unlock, undone := must(folderlock.Lock(root)), make(chan api.Restored, 1)
	go func() { undone <- f.undo() }()
	for len(undone) == 0 && len(must(filepath.Glob(filepath.Join(f.dir, stagedName("a"))))) == 0 {
		time.Sleep(time.Millisecond)
	}
	f.sh("echo edit >a")
	unlock()
	f.equal((<-undone).Conflicts, []string{"a"})
	f.equal(f.sh("cat a"), "edit\n")
}
