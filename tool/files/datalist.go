package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// MaxListed bounds the files in one page of [Data.PrepareList], and is the default.
const MaxListed = 10_000

// A ListRequest picks the files in a folder, at any depth, as search_files does.
type ListRequest struct {
	// Path is the workspace by default. Glob may be empty.
	Path, Glob string
	// After is the Next of the page before.
	After string
	Limit int
}

// A Listing is a page of files, sorted by path. Next is empty on the last page.
type Listing struct {
	Files []Entry
	Next  string
}

// An Entry is a file in a [Listing], with its size on disk.
type Entry struct {
	Path string
	Size int64
}

// PrepareList returns an action that fills in listing if it succeeds. A policy should judge it as search_files.
func (d *Data) PrepareList(call tool.Call, request ListRequest, listing *Listing) (_ *tool.Action, err error) {
	if request.Limit < 0 || request.Limit > MaxListed {
		return nil, tool.Errorf(tool.InvalidArguments, "limit must be from 1 to %d", MaxListed)
	}
	s := &search{toolset: d.tools}
	if s.at, err = s.locate(call, cmp.Or(request.Path, "."), fsconfine.Read); err != nil {
		return nil, s.explain(err)
	}
	if s.globs, err = parseGlobs([]string{request.Glob}, s.Root.Dir()); err != nil {
		return nil, err
	}
	s.approved = s.asks(s.at)
	summary := printable(s.at.path)
	if request.Glob != "" {
		summary = printable(request.Glob) + " in " + summary
	}
	return s.action(s.at, summary, func(ctx context.Context) (tool.Result, error) {
		found, err := s.filesAfter(ctx, request.After)
		if err != nil {
			return tool.Result{}, err
		}
		*listing = Listing{Files: []Entry{}}
		for _, file := range found {
			if len(listing.Files) == cmp.Or(request.Limit, MaxListed) {
				listing.Next = listing.Files[len(listing.Files)-1].Path
				break
			}
			if size, isFile := s.sizeOf(call, file.path); isFile {
				listing.Files = append(listing.Files, Entry{file.shown, size})
			}
		}
		result := tool.Success(plural(len(listing.Files), "file"))
		if left := int(s.skipped.Load()) + len(s.withheld); left > 0 {
			hint := fmt.Sprintf("The list leaves out %s that cannot be read, or that the user must approve.", plural(left, "path"))
			result.Content, result.Data = result.Content+"\n"+hint, map[string]any{"hint": hint}
		}
		return result, ctx.Err()
	}), nil
}

type listedFile struct{ path, shown string }

func (s *search) filesAfter(ctx context.Context, after string) (found []listedFile, err error) {
	if isFolder, err := s.isFolder(s.at); err != nil {
		return nil, err
	} else if !isFolder {
		return nil, tool.Errorf(tool.InvalidArguments, "%s is a file, and only a folder can be listed", printable(s.at.path))
	}
	start, err := s.Root.OpenFolder(s.at.path)
	if err != nil {
		return nil, err
	}
	defer start.Close()
	for folder, names := range s.walk(ctx, start) {
		for _, name := range names {
			if path := folder.Path(name); !utf8.ValidString(path) {
				s.skipped.Add(1) // no request could name it
			} else if shown := s.Redactor.String(path); shown > after {
				found = append(found, listedFile{path, shown})
			}
		}
	}
	slices.SortFunc(found, func(a, b listedFile) int { return strings.Compare(a.shown, b.shown) })
	return found, ctx.Err()
}

// sizeOf is false for a link that leads to no file within reach.
func (s *search) sizeOf(call tool.Call, path string) (size int64, isFile bool) {
	if strings.HasPrefix(path, "~/") {
		path = "./" + path
	}
	at, err := s.locate(call, path, fsconfine.Read)
	if err != nil {
		return 0, false
	}
	file, err := s.Root.OpenFile(at.path)
	if err != nil {
		return 0, at.alias == "" && !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return file.Info.Size(), true
}
