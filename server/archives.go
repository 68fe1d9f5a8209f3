package server

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/server/internal/archive"
)

// The defaults of [Options.MaxArchiveSize] and [Options.MaxArchiveFiles].
const (
	DefaultMaxArchiveSize  = 2 << 30
	DefaultMaxArchiveFiles = 250_000
)

// maxWorkspaces is how many an owner may have before an upload can add none, not counting those that the server made.
const maxWorkspaces = 1000

type workspaceView struct {
	Name    string   `json:"name"`
	LeftOut []string `json:"left_out,omitempty"`
}

func (s *Server) listWorkspaces(w http.ResponseWriter, _ *http.Request, who *owner) error {
	names, err := s.options.Workspaces.list(who.name)
	if err != nil {
		return err
	}
	return writeWorkspaces(w, names)
}

func writeWorkspaces(w http.ResponseWriter, names []string) error {
	views := make([]workspaceView, len(names))
	for i, name := range names {
		views[i].Name = name
	}
	return writeJSON(w, http.StatusOK, map[string]any{"workspaces": views})
}

// existingWorkspace returns the path of the one that a request names.
func (s *Server) existingWorkspace(r *http.Request, who *owner) (string, error) {
	path, err := s.options.Workspaces.path(who.name, r.PathValue("name"))
	if err == nil && !isPlainFolder(path) {
		err = refuse(http.StatusNotFound, "you have no workspace of that name")
	}
	return path, err
}

// archiveLimits says how much an upload may unpack to. It will replace the workspace at path, if there is one.
func (s *Server) archiveLimits(ctx context.Context, who *owner, path string) (archive.Limits, error) {
	room, err := s.diskRoom(ctx, who.name, measuredNow, path)
	return archive.Limits{Bytes: min(s.maxArchiveSize(), room), Entries: cmp.Or(s.options.MaxArchiveFiles, DefaultMaxArchiveFiles)}, err
}

func (s *Server) maxArchiveSize() int64 {
	return cmp.Or(s.options.MaxArchiveSize, DefaultMaxArchiveSize)
}

// checkPlace says whether an upload may go to a path, and whether it would be a new workspace there.
func (s *Server) checkPlace(ctx context.Context, who *owner, path string) (isNew bool, err error) {
	name := filepath.Base(path)
	if isMadeForRun(name) { // even if it exists, since it goes with its runs
		return true, invalid("names such as %q are for the workspaces that the server makes; choose another", name)
	}
	if _, err := os.Lstat(path); err == nil && !isPlainFolder(path) {
		return false, conflict("%q is a file or a link on the server; choose another name", name)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return false, cmp.Or(err, checkUnused(ctx, s.host, who.name, path))
	}
	names, err := s.options.Workspaces.list(who.name)
	if len(slices.DeleteFunc(names, isMadeForRun)) >= maxWorkspaces {
		return true, conflict("you have %d workspaces, which is the limit; delete one first", maxWorkspaces)
	}
	return true, err
}

func (s *Server) putWorkspace(w http.ResponseWriter, r *http.Request, who *owner) error {
	ctx, workspaces := r.Context(), s.options.Workspaces
	path, err := workspaces.path(who.name, r.PathValue("name"))
	if err != nil {
		return err
	}
	var isNew bool
	check := func() (err error) {
		isNew, err = s.checkPlace(ctx, who, path)
		return err
	}
	if err := cmp.Or(check(), ctx.Err()); err != nil { // and again at the end, but this spares the upload
		return err
	}
	if err := who.uploads.tryAcquire("uploads"); err != nil {
		return err
	}
	defer who.uploads.release()
	limits, err := s.archiveLimits(ctx, who, path)
	if err != nil {
		return err
	}
	stage, err := workspaces.stage(who.name)
	if isReadOnly(err) {
		return refuse(http.StatusForbidden, "this server may not write to its workspace root")
	} else if err != nil {
		return err
	}
	defer func() { _ = grants.RemoveTree(stage) }() // or else a later upload does
	next := filepath.Join(stage, rand.Text())
	leftOut, err := s.receive(w, r, next, limits)
	if err != nil {
		return err
	}
	if err := workspaces.swap(ctx, who.name, path, next, stage, check); err != nil {
		return err
	}
	status := http.StatusOK
	if isNew {
		status = http.StatusCreated
	}
	return writeJSON(w, status, workspaceView{filepath.Base(path), leftOut})
}

// receive unpacks a request's body into a new folder, durably.
func (s *Server) receive(w http.ResponseWriter, r *http.Request, dir string, limits archive.Limits) (leftOut []string, err error) {
	if err := os.Mkdir(dir, 0o750); err != nil {
		return nil, err
	}
	control := http.NewResponseController(w)
	leftOut, err = archive.Unpack(deadlineReader{r.Body, control, s.writeTimeout, time.Now().Add(maxUploadTime)}, dir, limits)
	_ = control.SetWriteDeadline(time.Now().Add(5 * time.Minute)) // the upload may have outlasted the first
	switch fault, unsound := errors.AsType[*archive.Error](err); {
	case unsound && fault.TooLarge && limits.Bytes < s.maxArchiveSize():
		return nil, refuse(http.StatusRequestEntityTooLarge, "%s; your disk quota leaves room for %d bytes", fault.Message, limits.Bytes)
	case unsound && fault.TooLarge:
		return nil, refuse(http.StatusRequestEntityTooLarge, "%s", fault.Message)
	case unsound:
		return nil, invalid("%s", fault.Message)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return nil, refuse(http.StatusRequestEntityTooLarge, "the server's disk has no room for the archive")
	case err != nil:
		return nil, err
	}
	return leftOut, flush(dir)
}

// A deadlineReader lets a body last for as long as its sender keeps sending, up to an end.
type deadlineReader struct {
	body    io.Reader
	control *http.ResponseController
	timeout time.Duration
	end     time.Time
}

func (r deadlineReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(min(r.timeout, time.Until(r.end)))) // an embedder's request may have none
	n, err := r.body.Read(p)
	if errors.Is(err, io.EOF) {
		_ = r.control.SetReadDeadline(time.Time{}) // or else it would cancel the request while the rest is done
	}
	return n, err
}

func (s *Server) getWorkspace(w http.ResponseWriter, r *http.Request, who *owner) error {
	gzipped, err := onlyFlag(r, "gzip")
	if err != nil {
		return err
	}
	path, err := s.existingWorkspace(r, who)
	if err != nil {
		return err
	}
	if err := who.downloads.tryAcquire("downloads"); err != nil {
		return err
	}
	defer who.downloads.release()
	return s.download(w, r, "application/octet-stream", func(to io.Writer) error {
		if !gzipped {
			return s.pack(to, path)
		}
		zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // fails only for an unknown level
		if err := s.pack(zipped, path); err != nil {
			return err
		}
		return zipped.Close()
	})
}

func (s *Server) pack(to io.Writer, path string) error {
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	var leftOut []string
	for _, private := range service.Of(s.host).PrivateIn(path) {
		if private == path {
			return conflict("workspace %q holds the server's own files", filepath.Base(path))
		}
		leftOut = append(leftOut, filepath.ToSlash(private[len(path)+1:]))
	}
	packed := tar.NewWriter(to)
	err = archive.Pack(packed, root, leftOut)
	if fault, unsound := errors.AsType[*archive.Error](err); unsound {
		return conflict("%s", fault.Message)
	} else if err != nil {
		return err
	}
	read, _ := root.Stat(".")
	if now, _ := os.Lstat(path); !os.SameFile(read, now) {
		return conflict("the workspace was replaced or deleted while it was being read")
	}
	return packed.Close()
}

func (s *Server) deleteWorkspace(w http.ResponseWriter, r *http.Request, who *owner) error {
	path, err := s.existingWorkspace(r, who)
	if err != nil {
		return err
	}
	ctx := r.Context()
	if err := s.options.Workspaces.remove(ctx, s.host, who.name, path, func() error { return checkUnused(ctx, s.host, who.name, path) }); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
