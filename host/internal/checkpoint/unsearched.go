package checkpoint

import (
	"context"
	"database/sql"
	"encoding/binary"
	"os"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

// unsearched marks a left-out folder that was too large to search at the run's end, once for each period of its
// commands. The row's time is the period's end, and its digest holds the start. An undo can afford the rest of the search.
const unsearched author = "unsearched"

func addUnsearched(tx *sql.Tx, run string, dirs []string, commands periods) error {
	for _, p := range commands {
		start := Version{exists: true, keeping: leftOut}
		binary.BigEndian.PutUint64(start.digest[:], uint64(p.from.UnixMicro()))
		var marks []Change
		for _, dir := range dirs {
			marks = append(marks, Change{dir, start, start})
		}
		if err := addChanges(tx, run, unsearched, 0, p.to, marks); err != nil {
			return err
		}
	}
	return nil
}

// finishSearch returns those folders in which something changed during the run's commands after a time.
func (s *Store) finishSearch(ctx context.Context, r record, after time.Time) (changed map[string]bool, err error) {
	byDir := map[string]periods{}
	_, err = query(s, func(rows *sql.Rows, dir *string) error {
		var start []byte
		var end int64
		err := rows.Scan(dir, &start, &end)
		digest := decodeVersion(start).digest
		byDir[*dir] = append(byDir[*dir], period{time.UnixMicro(int64(binary.BigEndian.Uint64(digest[:]))), time.UnixMicro(end)})
		return err
	}, `SELECT path, before, time FROM changes WHERE run = ? AND author = ? AND time > ? ORDER BY time`, r.id, unsearched, after.UnixMicro())
	if err != nil || len(byDir) == 0 {
		return nil, err
	}
	root, err := os.OpenRoot(r.workspace)
	if err != nil {
		return nil, nil // the plan says why
	}
	defer root.Close()
	changed = map[string]bool{}
	for dir, commands := range byDir {
		for _, info := range walk(root, dir) {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if commands.include(dirwatch.ChangeTime(info)) {
				changed[dir] = true
				break
			}
		}
	}
	return changed, nil
}
