package server

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/prune"
)

const (
	// diskInterval is the least time between two measurements of a busy owner.
	diskInterval = time.Second
	// diskRest is how many times as long as a measurement took it is good for, which bounds their share of the machine.
	diskRest = 10
)

// A freshness says whether an earlier measurement will do. One that is over the quota never does.
type freshness bool

const measuredNow, recent freshness = true, false

// diskMeters measure how much disk owners use. The zero value is ready.
type diskMeters struct{ byOwner sync.Map }

type diskMeter struct {
	turn      semaphore
	stored    *service.Meter
	bytes     int64
	began     time.Time
	goodUntil time.Time
}

// used returns the bytes of an owner's workspaces, and of what the host stores for them.
func (d *diskMeters) used(ctx context.Context, h *host.Host, workspaces Workspaces, owner string, limit int64, want freshness) (int64, error) {
	found, _ := d.byOwner.LoadOrStore(owner, &diskMeter{turn: make(semaphore, 1), stored: service.Of(h).Meter(owner)})
	meter, asked := found.(*diskMeter), time.Now()
	if err := meter.turn.acquire(ctx); err != nil {
		return 0, err
	}
	defer meter.turn.release()
	if meter.began.After(asked) || want == recent && meter.bytes < limit && asked.Before(meter.goodUntil) {
		return meter.bytes, nil
	}
	began := time.Now()
	stored, err := meter.stored.Measure(ctx)
	if err != nil {
		return 0, fmt.Errorf("measure what %s stores: %w", owner, err)
	}
	meter.bytes, meter.began = stored+workspaces.size(owner), began
	meter.goodUntil = time.Now().Add(max(diskRest*time.Since(began), diskInterval))
	return meter.bytes, nil
}

// size leaves out hidden folders, which hold other owners' workspaces and the server's own files.
func (w Workspaces) size(owner string) (bytes int64) {
	if w.root == "" {
		return 0
	}
	entries, _ := os.ReadDir(w.tree(owner)) // an owner may have no folder yet
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			bytes += prune.Size(filepath.Join(w.tree(owner), entry.Name()))
		}
	}
	return bytes
}

func diskReached(used, limit int64) string {
	return fmt.Sprintf("you use %s of your disk quota of %s; delete runs or workspaces to make room", humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit)))
}

// diskRoom returns how much an owner may add in place of the workspace at a path, if one is given, or refuses if that is nothing.
func (s *Server) diskRoom(ctx context.Context, owner string, want freshness, replaced string) (int64, error) {
	limit := s.options.Quotas.of(owner).MaxDisk
	if limit == 0 {
		return math.MaxInt64, nil
	}
	var freed int64
	if replaced != "" {
		freed = prune.Size(replaced)
	}
	used, err := s.disk.used(ctx, s.host, s.options.Workspaces, owner, limit, want)
	if err == nil && used-freed >= limit {
		err = overQuota(diskReached(used, limit))
	}
	return limit - used + freed, err
}

// overDisk returns the reason to suspend an owner's runs, if there is one.
func (w *Worker) overDisk(ctx context.Context, owner string) (*host.Error, error) {
	limit := w.Quotas.of(owner).MaxDisk
	if limit == 0 {
		return nil, nil
	}
	used, err := w.disk.used(ctx, w.Host, w.Workspaces, owner, limit, recent)
	if err != nil || used < limit {
		return nil, err
	}
	return &host.Error{Code: CodeQuota, Message: diskReached(used, limit) + ", and then resume the run"}, nil
}

// watchDisk suspends a run that is being driven if its owner passes their quota, until ctx ends.
func (w *Worker) watchDisk(ctx context.Context, owner, id string) {
	for w.Quotas.of(owner).MaxDisk > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(diskInterval):
		}
		if reason, _ := w.overDisk(ctx, owner); reason != nil && ctx.Err() == nil { // after an error, the next look tries again
			service.Of(w.Host).Interrupt(id, reason)
			return
		}
	}
}
