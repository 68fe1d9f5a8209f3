package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

func (s *Server) upload(w http.ResponseWriter, r *http.Request, who *owner) error {
	if r.ContentLength > vm.MaxModuleSize {
		return errTooLarge(vm.MaxModuleSize)
	}
	if err := who.uploads.tryAcquire("uploads"); err != nil {
		return err
	}
	defer who.uploads.release()
	wasm, err := readUpTo(r.Body, vm.MaxModuleSize)
	if err != nil {
		return err
	}
	// The compiler goes on when its client leaves, so it must keep its place among the uploads.
	ctx := context.WithoutCancel(r.Context())
	program, err := service.Of(s.host).Upload(ctx, who.name, wasm)
	if _, unstored := errors.AsType[*service.StoreError](err); unstored {
		return err
	} else if err != nil {
		return unusable(ctx, err)
	}
	return writeJSON(w, http.StatusCreated, map[string]string{"digest": program.Digest})
}

// program never takes ref for a path.
func (s *Server) program(ctx context.Context, who *owner, ref string) (*programcache.Program, error) {
	if strings.HasPrefix(ref, "builtin:") && len(ref) < 100 {
		program, err := s.host.Load(ctx, ref)
		return program, unusable(ctx, err)
	}
	if len(ref) != 64 || !isName(ref) {
		return nil, invalid("program is builtin:NAME, or the digest that POST /v1/programs gave you")
	}
	program, err := service.Of(s.host).Uploaded(ctx, who.name, ref)
	if errors.Is(err, journal.ErrNotFound) {
		err = refuse(http.StatusNotFound, "you have no program with that digest; POST it to /v1/programs")
	}
	return program, err
}

// unusable lays a failure to load a program on the program, unless the load was cut off.
func unusable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, host.ErrClosed) {
		return err
	}
	return invalid("%.500s", err.Error())
}
