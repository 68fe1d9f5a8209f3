package files

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"sync"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// A job is some files of one folder, for one worker to scan.
type job struct {
	folder *fsconfine.Folder
	names  []string
	hits   chan hit
}

// scanAll scans the files below start side by side, and yields their hits in the
// order of the walk. Workers run only a little ahead of the reader, which bounds
// memory and open files, and they have all stopped when it returns.
func (s *search) scanAll(ctx context.Context, start *fsconfine.Folder, yield func(hit) bool) {
	const maxWorkers, jobsAhead, hitsAhead = 8, 64, 64
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	todo, inOrder := make(chan job, jobsAhead), make(chan job, jobsAhead)
	var running sync.WaitGroup
	defer running.Wait()

	running.Go(func() {
		defer close(todo)
		defer close(inOrder)
		for folder, names := range s.walk(ctx, start) {
			next := job{folder.Share(), names, make(chan hit, hitsAhead)}
			inOrder <- next
			todo <- next
		}
	})
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		running.Go(func() {
			scanner := s.newScanner()
			for next := range todo {
				s.work(ctx, scanner, next)
			}
		})
	}
	for next := range inOrder {
		for found := range next.hits {
			if ctx.Err() == nil && !yield(found) {
				stop()
			}
		}
	}
}

func (s *search) work(ctx context.Context, scanner *scanner, j job) {
	defer close(j.hits)
	defer j.folder.Close()
	send := func(found hit) bool {
		j.hits <- found
		return ctx.Err() == nil
	}
	for _, name := range j.names {
		if ctx.Err() != nil {
			return
		}
		file, err := j.folder.OpenFile(name)
		if err == nil {
			err = scanner.scan(ctx, source{file, file.Info.Size()}, location{path: j.folder.Path(name)}, send)
			_ = file.Close()
		}
		if _, binary := errors.AsType[*tool.Error](err); err != nil && !binary && !errors.Is(err, fs.ErrNotExist) {
			s.skipped.Add(1)
		}
	}
}
