package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
)

// taskTools are the names of the tools that can be called only as tasks. The SDK has
// no tasks and drops that mark, so it is read from the server's messages as they pass.
type taskTools struct{ names sync.Map }

type taskToolsKey struct{}

func (t *taskTools) has(name string) bool {
	_, found := t.names.Load(name)
	return found
}

// note takes any message, and looks only at a list of tools.
func (t *taskTools) note(message []byte) {
	var listing struct {
		Result struct {
			Tools []struct {
				Name      string
				Execution struct{ TaskSupport string }
			}
		}
	}
	if !bytes.Contains(message, []byte(`"taskSupport"`)) || json.Unmarshal(message, &listing) != nil {
		return
	}
	for _, listed := range listing.Result.Tools {
		if listed.Execution.TaskSupport == "required" {
			t.names.Store(listed.Name, true)
		}
	}
}

// watching returns a context whose HTTP responses [watchForTasks] shows to t.
func (t *taskTools) watching(ctx context.Context) context.Context {
	return context.WithValue(ctx, taskToolsKey{}, t)
}

func watchForTasks(request *http.Request, response *http.Response) {
	if tasks, ok := request.Context().Value(taskToolsKey{}).(*taskTools); ok {
		response.Body = &watchedBody{ReadCloser: response.Body, tasks: tasks}
	}
}

// A watchedBody is one JSON message, or a stream of events with a message in each.
type watchedBody struct {
	io.ReadCloser
	tasks   *taskTools
	read    []byte
	scanned int // up to the last line break
}

func (b *watchedBody) Read(into []byte) (int, error) {
	count, err := b.ReadCloser.Read(into)
	b.read = append(b.read, into[:count]...)
	if last := bytes.LastIndexByte(into[:count], '\n'); last >= 0 {
		end := len(b.read) - count + last + 1
		for line := range bytes.Lines(b.read[b.scanned:end]) {
			if message, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				b.tasks.note(message)
			}
		}
		b.scanned = end
	}
	if err != nil {
		b.tasks.note(b.read)
	}
	return count, err
}
