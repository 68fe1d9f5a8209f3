package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// maxMessageBytes is the longest line that the SDK reads. At a longer one it would hang up.
const maxMessageBytes = 10<<20 - 1

// A transport stands between the editor and the SDK. It answers the lines that the SDK
// would ignore or hang up on, and knows whether a request is still to be answered.
type transport struct {
	out    io.Writer
	broken func() // called when out fails

	mu         sync.Mutex
	unanswered int
	answered   chan struct{} // closed when unanswered falls to 0, if someone waits
}

// An envelope is enough of a JSON-RPC message to tell its kind.
type envelope struct {
	ID     *json.RawMessage `json:"id"`
	Method string           `json:"method"`
}

// forward copies the editor's messages to the SDK, until either side ends.
func (t *transport) forward(from io.Reader, to io.WriteCloser) {
	defer to.Close()
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadBytes('\n')
		if line = bytes.TrimSpace(line); len(line) > 0 && t.accept(line) {
			if _, err := to.Write(append(line, '\n')); err != nil {
				return
			}
		}
		if err != nil {
			return
		}
	}
}

func (t *transport) accept(line []byte) bool {
	var message envelope
	if err := json.Unmarshal(line, &message); err != nil {
		t.refuse(nil, sdk.NewParseError(err.Error()))
		return false
	}
	isRequest := message.ID != nil && message.Method != ""
	if len(line) >= maxMessageBytes {
		if isRequest {
			t.refuse(message.ID, requestError(invalidParams(fmt.Sprintf(
				"the message has %d bytes, and the limit is 10 MiB; put a large file in the workspace, and name it in the prompt", len(line)))))
		}
		return false
	}
	if isRequest {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unanswered++
	}
	return true
}

func (t *transport) refuse(id *json.RawMessage, reason *sdk.RequestError) {
	line, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": reason}) // id was parsed, so it encodes
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.write(append(line, '\n'))
}

// Write sends one whole message of the SDK's.
func (t *transport) Write(line []byte) (int, error) {
	var message envelope
	_ = json.Unmarshal(line, &message) // the SDK has just encoded it
	t.mu.Lock()
	defer t.mu.Unlock()
	if message.Method == "" {
		if t.unanswered--; t.unanswered == 0 && t.answered != nil {
			defer close(t.answered)
			t.answered = nil
		}
	}
	return t.write(line)
}

func (t *transport) write(line []byte) (int, error) {
	n, err := t.out.Write(line)
	if err != nil {
		t.broken()
	}
	return n, err
}

// drain returns once every request so far has its answer. It is for one caller.
func (t *transport) drain() {
	answered := make(chan struct{})
	t.mu.Lock()
	if t.unanswered == 0 {
		close(answered)
	} else {
		t.answered = answered
	}
	t.mu.Unlock()
	<-answered
}
