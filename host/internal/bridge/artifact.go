package bridge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

func (b *Bridge) putArtifact(_ context.Context, request *wire.PutArtifactRequest) (reply wire.ArtifactReply, err error) {
	id, err := b.Artifacts.Put([]byte(b.Redactor.String(request.Text)))
	if err != nil {
		return reply, artifactError(err)
	}
	return wire.ArtifactReply{Artifact: artifacts.Scheme + id}, nil
}

func (b *Bridge) readArtifact(_ context.Context, request *wire.ReadArtifactRequest) (reply wire.Page, err error) {
	const usualPage, largestPage = 64 << 10, 1 << 20
	if request.Offset < 0 || request.Limit < 0 {
		return reply, fault.New(wire.BadRequest, "offset and limit cannot be negative")
	}
	if path, alias, found := files.Origin(tool.Call{Recall: b.Log.State.Recall}, request.Artifact); found {
		read := &tool.Action{Path: path, Alias: alias}
		if verdict, _ := b.Log.State.Settings.Policy.Judge(b.Workspace.Dir(), tool.Spec{Name: "read_file", ReadOnly: true}, read); verdict != tool.Allow {
			return reply, fault.New(tool.PermissionDenied, "the artifact is a backup of a file whose reading the user's rules restrict; use read_file on it")
		}
	}
	artifact, err := b.Artifacts.Open(request.Artifact)
	if err != nil {
		return reply, artifactError(err)
	}
	defer artifact.Close()
	offset := min(request.Offset, artifact.Size())
	limit := min(cmp.Or(request.Limit, usualPage), largestPage)
	page := make([]byte, limit+utf8.UTFMax-1)
	read, err := artifact.ReadAt(page, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return reply, artifactError(err)
	}
	end := min(limit, read)
	for end < read && !utf8.RuneStart(page[end]) { // finish the last character
		end++
	}
	return wire.Page{Text: string(page[:end]), Next: offset + int64(end), Size: artifact.Size()}, nil
}

func artifactError(err error) error {
	switch {
	case errors.Is(err, artifacts.ErrNotFound):
		return fault.New(wire.NotFound, "%v", err)
	case errors.Is(err, artifacts.ErrQuota):
		return fault.New(wire.TooLarge, "%v", err)
	default:
		return fault.New(api.CodeInternal, "%v", err)
	}
}
