package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/blobs"
	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
)

// Move gives a run that nothing drives another program, if that repeats its journal, and leaves it queued.
func (e *Engine) Move(ctx context.Context, id string, program *programcache.Program) (err error) {
	if program == nil {
		return fmt.Errorf("there is no program to move run %s to", id)
	}
	store, canMove := e.Store.(journal.Mover)
	if !canMove {
		return fmt.Errorf("cannot move run %s, since the store is no journal.Mover: %w", id, errors.ErrUnsupported)
	}
	if stored, err := e.Store.Run(ctx, id); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	} else if stored.Parent != "" && !stored.Status.Ended() {
		return fmt.Errorf("run %s is an agent of run %s, and only a top run can be moved", id, stored.Parent)
	}
	r, err := e.claim(ctx, id)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.leave()) }()
	s := r.log.State
	if s.Program == program.Digest {
		return nil
	}
	entries, err := e.Runs.Entries(ctx, id)
	if err != nil {
		return err
	}
	own := func() (*programcache.Program, error) { return e.storedProgram(ctx, id, s.Program) }
	moved, err := replay.Move{Entries: entries, To: program, From: own, View: bridge.View, Redactor: r.redactor}.Check(ctx)
	if err != nil {
		return err
	}
	for range 3 { // gc may take the blob before the run refers to it
		if err = blobs.Store(ctx, e.Store, program); err != nil {
			return err
		}
		if err = r.log.Move(ctx, store, moved); !errors.Is(err, journal.ErrNotFound) {
			break
		}
	}
	return err
}

func (e *Engine) storedProgram(ctx context.Context, id, digest string) (*programcache.Program, error) {
	name := "the program of run " + id
	blob, err := e.Store.Blob(ctx, digest) // even if it is not needed, so that a damaged store always shows
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return e.Programs.Recall(ctx, name, digest, func() ([]byte, error) { return blobs.Unpack(name, blob) })
}

// carryMoves adds a move to the entries that a fork copies, if the run was moved in the later ones: it keeps only its newest program.
func (e *Engine) carryMoves(ctx context.Context, copied, later []*state.Entry) ([]*state.Entry, error) {
	for _, newest := range slices.Backward(later) {
		if newest.Type != api.RunMoved {
			continue
		}
		program, err := e.storedProgram(ctx, newest.RunID, newest.Program)
		if err != nil {
			return nil, err
		}
		moved, err := replay.Move{Entries: copied, To: program, View: bridge.View, Redactor: e.newRedactor(copied[0].Settings, nil)}.Carry(ctx, later)
		if err != nil {
			return nil, err
		}
		moved.Seq, moved.Time = int64(len(copied))+1, newest.Time
		return append(slices.Clip(copied), moved), nil
	}
	return copied, nil
}
