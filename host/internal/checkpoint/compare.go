package checkpoint

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// compare lists every known folder, several at a time, and returns the paths that differ
// from the tree, as a watcher would: each with whether all below it is in doubt too.
func (t *tree) compare() map[string]bool {
	var folders []string
	for name, n := range t.nodes {
		if n.isDir() && n.keeping != leftOut {
			folders = append(folders, name)
		}
	}
	var (
		workers sync.WaitGroup
		next    atomic.Int64
		mu      sync.Mutex
		dirty   = map[string]bool{}
	)
	note := func(name string, deep bool) {
		mu.Lock()
		defer mu.Unlock()
		dirty[name] = dirty[name] || deep
	}
	work := func() {
		for i := next.Add(1); i <= int64(len(folders)) && t.ctx.Err() == nil; i = next.Add(1) {
			t.compareFolder(folders[i-1], note)
		}
	}
	const foldersAWorker = 32
	for range min(runtime.GOMAXPROCS(0)-1, len(folders)/foldersAWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return dirty
}

// compareFolder only reads the tree.
func (t *tree) compareFolder(dir string, note func(name string, deep bool)) {
	known := t.nodes[dir]
	root, inRoot := t.at(dir)
	file, err := root.OpenFile(inRoot, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		note(dir, true)
		return
	}
	defer file.Close()
	// The way to it may have had a link.
	if info, err := file.Stat(); err != nil || !info.IsDir() || !t.isTop(dir) && stampOf(info).inode != known.stamp.inode {
		note(dir, true)
		return
	}
	t.watcher.add(file, dir)
	infos, err := file.Readdir(-1)
	prefix, found := strings.TrimPrefix(dir+"/", "./"), 0
	for _, info := range infos {
		name := prefix + info.Name()
		n := known.children[name]
		if n != nil {
			found++
		}
		if n == nil || n.stamp != stampOf(info) || n.keeping == leftOut {
			note(name, false)
		}
	}
	if err != nil || found < len(known.children) {
		for name := range known.children {
			note(name, false)
		}
	}
}
