package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool"
)

// idempotencyKey is where a call's _meta holds its [tool.Call.Key].
const idempotencyKey = "rssrun/idempotency-key"

// codeNoResource is how servers before protocol 2026-07-28 say that a resource does not exist.
const codeNoResource = -32002

// A request is what a call sends to its server.
type request func(context.Context, *session) (tool.Result, error)

// A requester makes a call's request, given its arguments.
type requester func(call tool.Call, arguments map[string]json.RawMessage) request

// callTool is the requester for one of the server's own tools.
func callTool(name string) requester {
	return func(call tool.Call, arguments map[string]json.RawMessage) request {
		return func(ctx context.Context, s *session) (tool.Result, error) {
			answer, err := s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments, Meta: sdk.Meta{idempotencyKey: call.Key}})
			if err != nil {
				return tool.Result{}, err
			}
			return convert(answer), nil
		}
	}
}

func (c *client) prepare(requestFor requester, call tool.Call) (*tool.Action, error) {
	var arguments map[string]json.RawMessage // raw, so that long numbers stay exact
	if err := json.Unmarshal(call.Arguments, &arguments); err != nil || arguments == nil {
		return nil, tool.Errorf(tool.InvalidArguments, "the arguments must be a JSON object")
	}
	action := &tool.Action{Run: func(ctx context.Context) tool.Result {
		return c.call(ctx, call, requestFor(call, arguments))
	}}
	var whole bool
	if action.Summary, whole = summarize(arguments); !whole {
		action.Input = encode(arguments, "  ")
	}
	return action, nil
}

// summarize puts arguments on one line. A long value is left out and not cut,
// since half a secret would escape redaction.
func summarize(arguments map[string]json.RawMessage) (line string, whole bool) {
	const maxBytes = 400
	var shown []string
	room, whole := maxBytes, true
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		item := encode(name, "") + ": " + encode(arguments[name], "")
		if len(item) > room {
			item, whole = fmt.Sprintf("%.40q: (%d bytes)", name, len(arguments[name])), false
		}
		if room -= len(item); room < -maxBytes {
			break
		}
		shown = append(shown, item)
	}
	return "{" + strings.Join(shown, ", ") + "}", whole
}

// encode writes a value that came from JSON, and so cannot fail.
func encode(value any, indent string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// call sends a request at most once, unless the server asks for it again with the answers to its questions.
func (c *client) call(ctx context.Context, call tool.Call, send request) (result tool.Result) {
	const unknownOutcome = "The call may have taken effect, and was not repeated: check before you try again"
	ctx, done := c.whileOpen(ctx)
	defer done()
	if err := c.pace.Wait(ctx); err != nil {
		return tool.Failure(tool.Errorf(tool.NotExecuted, "the call was not sent, because the run ends before its turn comes"))
	}
	s, err := c.acquire(ctx)
	if err != nil {
		return tool.Failure(tool.Errorf(tool.NotExecuted, "the call was not sent: %v", err))
	}
	defer c.release(s)

	limit := cmp.Or(c.server.Timeout.Duration, defaultTimeout)
	patience, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &exchange{ctx: patience, call: call, timer: time.AfterFunc(limit, cancel), limit: limit}
	c.exchanges.begin(e)
	defer func() {
		result.Content = strings.Join(append([]string{result.Content}, c.exchanges.end(e)...), "\n")
		e.timer.Stop()
	}()
	patience = context.WithValue(patience, exchangeKey{}, e)
	if result, err = send(patience, s); err == nil { // which tells the server when patience ends
		return result
	}
	s.suspect.Store(true)
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	_, rejected := errors.AsType[*rejectedError](err)
	switch {
	case ctx.Err() != nil:
		err = tool.Errorf(tool.Interrupted, "MCP server %q was told to stop. %s", c.name, unknownOutcome)
	case patience.Err() != nil:
		err = tool.Errorf(tool.Timeout, "MCP server %q timed out after %s, and was told to stop. %s", c.name, limit, unknownOutcome)
	case refusal != nil && refusal.Code == sdk.CodeURLElicitationRequired:
		err = c.askToVisit(patience, refusal)
	case refusal != nil && refusal.Code == codeNoResource:
		err = tool.Errorf(tool.NotFound, "%v", c.failure("refused the call", nil, refusal))
	case refusal != nil && refusal.Code == jsonrpc.CodeInvalidParams:
		err = tool.Errorf(tool.InvalidArguments, "%v", c.failure("refused the call", nil, refusal))
	case rejected:
		err = c.failure("refused the call", nil, err)
	default:
		err = fmt.Errorf("%w\n%s", c.failure("failed", s, err), unknownOutcome)
	}
	return tool.Failure(err)
}
