package toolcall

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fetch"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// Fetch is http.fetch.
func (r *Runner) Fetch(ctx context.Context, request *wire.FetchRequest) (wire.FetchReply, error) {
	s, reply := r.Log.State, new(wire.FetchReply)
	// The gate of commands is not there in every run, and their background processes share its record.
	gate := egress.NewGate(egress.Options{Allowed: slices.Concat(s.Settings.Sandbox.AllowHosts, s.Setup.GrantedHosts, s.GrantedHosts), Registries: grants.RegistryHosts})
	defer gate.CloseIdleConnections()
	sent, shown := &state.Call{Name: wire.HTTPFetch.Name, Arguments: argumentsOf(request)}, fetch.Redacted(request, r.Redactor)
	client := &fetch.Client{Gate: gate, Stub: r.FetchTransport, Credentials: r.Credentials, Redactor: r.Redactor, Hide: r.hider(sent), Names: r.Names}
	arguments, unresolved := r.fillMarkers(sent)
	confined := len(s.Settings.Paths) > 0
	prepare := func(tool.Call) (*tool.Action, error) {
		if confined {
			return nil, tool.Errorf(tool.PermissionDenied, "%s is not allowed, because the run is confined to some paths", sent.Name)
		} else if unresolved != nil {
			return nil, unresolved
		}
		var meant wire.FetchRequest
		if err := json.Unmarshal(arguments, &meant); err != nil {
			return nil, err
		}
		return client.Prepare(&meant, shown, reply)
	}
	hosts := func() *api.Hosts { return r.Workspace.HostsOf(gate) }
	if err := r.callOwn(ctx, sent.Name, shown, &ownCall{prepare: prepare, reply: reply, hosts: hosts}); err != nil {
		return wire.FetchReply{}, err
	}
	return *reply, nil
}

// ReadFile is file.read.
func (r *Runner) ReadFile(ctx context.Context, request *wire.ReadFileRequest) (wire.FileContent, error) {
	content := new(files.Content)
	wanted := files.ReadRequest{Path: request.Path, Offset: request.Offset, Limit: request.Limit, Hide: r.hider(&state.Call{})}
	err := r.callOwn(ctx, wire.FileRead.Name, request, &ownCall{reply: content, prepare: func(call tool.Call) (*tool.Action, error) {
		data, err := r.Workspace.Data("read_file")
		if err != nil {
			return nil, err
		}
		return data.PrepareRead(call, wanted, content)
	}})
	if err != nil {
		return wire.FileContent{}, err
	}
	return wire.FileContent(*content), nil
}

// ListFiles is file.list.
func (r *Runner) ListFiles(ctx context.Context, request *wire.ListFilesRequest) (wire.Listing, error) {
	listing := new(files.Listing)
	wanted := files.ListRequest{Path: request.Path, Glob: request.Glob, After: request.After, Limit: request.Limit}
	err := r.callOwn(ctx, wire.FileList.Name, request, &ownCall{reply: listing, prepare: func(call tool.Call) (*tool.Action, error) {
		data, err := r.Workspace.Data("search_files")
		if err != nil {
			return nil, err
		}
		return data.PrepareList(call, wanted, listing)
	}})
	if err != nil {
		return wire.Listing{}, err
	}
	reply := wire.Listing{Files: make([]wire.FileEntry, len(listing.Files)), Next: listing.Next}
	for i, file := range listing.Files {
		reply.Files[i] = wire.FileEntry(file)
	}
	return reply, nil
}
