package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/rssrun/rssrun/tool"
)

// list returns one page of a folder's entries, from offset, which counts from 1. Zero means no limit.
func (t *toolset) list(ctx context.Context, dir string, offset, limit int) (tool.Result, error) {
	folder, err := t.Root.OpenFolder(dir)
	if err != nil {
		return tool.Result{}, err
	}
	defer folder.Close()
	entries, err := folder.Entries()
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{OK: true, Data: map[string]any{"path": dir, "total_entries": len(entries)}}
	var out strings.Builder
	shown := 0
	for _, entry := range entries[min(offset-1, len(entries)):] {
		if limit > 0 && shown == limit {
			break
		}
		line := describeEntry(entry)
		if result.Truncated = shown > 0 && out.Len()+len(line) >= t.pageBytes(); result.Truncated {
			break
		}
		out.WriteString(cut(line, t.pageBytes()) + "\n")
		shown++
	}
	switch last := offset + shown - 1; {
	case len(entries) == 0:
		out.WriteString("[The folder is empty.]")
	case shown == 0:
		fmt.Fprintf(&out, "[Offset %d is past the end: the folder's last entry is number %d.]", offset, len(entries))
	case last < len(entries):
		result.Data["next_offset"] = last + 1
		fmt.Fprintf(&out, "[Entries %d-%d of %d. Read on with offset=%d.]", offset, last, len(entries), last+1)
	}
	result.Content = strings.TrimSuffix(out.String(), "\n")
	return result, nil
}

func describeEntry(entry fs.DirEntry) string {
	name := printable(entry.Name())
	switch {
	case entry.IsDir():
		return name + "/"
	case entry.Type() == fs.ModeSymlink:
		return name + " (symlink)"
	}
	return name
}
