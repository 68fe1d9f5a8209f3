package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

type putRequest struct {
	header
	Text string `json:"text"`
}

func (r *Run) putArtifact(_ context.Context, request *putRequest) (reply, error) {
	id, err := r.artifacts.Put([]byte(r.redactor.String(request.Text)))
	if err != nil {
		return nil, artifactError(err)
	}
	return reply{"artifact": artifacts.Scheme + id}, nil
}

type readArtifactRequest struct {
	header
	Artifact string `json:"artifact"`
	Offset   int64  `json:"offset"`
	Limit    int    `json:"limit"`
}

func (r *Run) readArtifact(_ context.Context, request *readArtifactRequest) (reply, error) {
	const usualPage, largestPage = 64 << 10, 1 << 20
	if request.Offset < 0 || request.Limit < 0 {
		return nil, errorf(codeBadRequest, "offset and limit cannot be negative")
	}
	if path, alias, found := files.Origin(tool.Call{Recall: r.state.recall}, request.Artifact); found {
		read := &tool.Action{Path: path, Alias: alias}
		if verdict, _ := r.state.settings.Policy.Judge(r.tools.root.Dir(), tool.Spec{Name: "read_file", ReadOnly: true}, read); verdict != tool.Allow {
			return nil, errorf(tool.PermissionDenied, "the artifact is a backup of a file whose reading the user's rules restrict; use read_file on it")
		}
	}
	artifact, err := r.artifacts.Open(request.Artifact)
	if err != nil {
		return nil, artifactError(err)
	}
	defer artifact.Close()
	offset := min(request.Offset, artifact.Size())
	limit := min(cmp.Or(request.Limit, usualPage), largestPage)
	page := make([]byte, limit+utf8.UTFMax-1)
	read, err := artifact.ReadAt(page, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, artifactError(err)
	}
	end := min(limit, read)
	for end < read && !utf8.RuneStart(page[end]) { // finish the last character
		end++
	}
	return reply{"text": string(page[:end]), "next": offset + int64(end), "size": artifact.Size()}, nil
}

func artifactError(err error) error {
	switch {
	case errors.Is(err, artifacts.ErrNotFound):
		return errorf(codeNotFound, "%v", err)
	case errors.Is(err, artifacts.ErrQuota):
		return errorf(codeTooLarge, "%v", err)
	default:
		return errorf(CodeInternal, "%v", err)
	}
}
