package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool"
)

const (
	maxQuestions     = 20 // in one call
	maxQuestionBytes = 8 << 10
)

// An exchange is a call under way, during which its server may ask questions.
type exchange struct {
	ctx  context.Context
	call tool.Call
	// timer ends the call once the server has had limit. It stands still while a person is asked.
	timer *time.Timer
	limit time.Duration

	// These are guarded by the lock of the exchanges.
	pauses, questions int
	notes             []string // for the model, on what became of each question
}

type exchangeKey struct{}

// exchanges are the calls under way with one server.
type exchanges struct {
	mu   sync.Mutex
	open []*exchange
}

func (x *exchanges) begin(e *exchange) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open = append(x.open, e)
}

// end returns the notes on a call's questions.
func (x *exchanges) end(e *exchange) []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open = slices.DeleteFunc(x.open, func(other *exchange) bool { return other == e })
	return slices.Clone(e.notes)
}

// pause finds the calls that a question may belong to, and stops their timers. Before protocol 2026-07-28 a question
// does not name its call. If the calls under way are of several runs, there are none, since their users may differ.
func (x *exchanges) pause(ctx context.Context) (askers []*exchange) {
	x.mu.Lock()
	defer x.mu.Unlock()
	askers = slices.Clone(x.open)
	if named, ok := ctx.Value(exchangeKey{}).(*exchange); ok && slices.Contains(askers, named) {
		askers = []*exchange{named}
	}
	if slices.ContainsFunc(askers, func(e *exchange) bool { return e.run() != askers[0].run() || e.questions >= maxQuestions }) {
		return nil
	}
	for _, e := range askers {
		e.pauses, e.questions = e.pauses+1, e.questions+1
		e.timer.Stop()
	}
	return askers
}

func (x *exchanges) resume(askers []*exchange, note string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range askers {
		if e.pauses--; e.pauses == 0 {
			e.timer.Reset(e.limit)
		}
		e.notes = append(e.notes, note)
	}
}

func (e *exchange) run() string {
	run, _, _ := strings.Cut(e.call.Key, "/")
	return run
}

// elicit answers a server's question. It declines one that nobody can be asked.
func (c *client) elicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	askers := c.exchanges.pause(ctx)
	if len(askers) == 0 {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	e := askers[len(askers)-1]
	asking, cancel := context.WithCancel(e.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)() // the server may withdraw it
	answer, outcome := c.ask(asking, e.call, request.Params)
	c.exchanges.resume(askers, fmt.Sprintf("[The server asked the user %.300q. %s]", request.Params.Message, outcome))
	return answer, nil
}

// ask returns the answer for the server, and its outcome in words for the model.
func (c *client) ask(ctx context.Context, call tool.Call, asked *sdk.ElicitParams) (*sdk.ElicitResult, string) {
	declined := &sdk.ElicitResult{Action: "decline"}
	question, err := c.question(asked)
	if err != nil {
		return declined, fmt.Sprintf("It was declined, because %v.", err)
	}
	if call.Ask == nil {
		if question.URL != "" {
			return declined, "It was declined, because nobody is there to open " + question.URL
		}
		return declined, "It was declined, because nobody is there to answer."
	}
	switch accepted, err := call.Ask(ctx, question); {
	case err != nil:
		return &sdk.ElicitResult{Action: "cancel"}, "It got no answer."
	case !accepted:
		return declined, "The user declined."
	case !question.Complete():
		return declined, "It was declined, because a required field has no default, and the user could not fill it in here."
	case question.URL != "":
		return &sdk.ElicitResult{Action: "accept"}, "The user accepted."
	}
	content := map[string]any{}
	for _, field := range question.Fields {
		if field.Value != nil {
			content[field.Name] = field.Value
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}, "The user accepted."
}

func (c *client) question(asked *sdk.ElicitParams) (_ *tool.Question, err error) {
	question := &tool.Question{From: fmt.Sprintf("MCP server %q", c.name), Message: c.printable(asked.Message), URL: asked.URL}
	if len(asked.Message)+len(asked.URL) > maxQuestionBytes {
		return nil, errors.New("it is too long to show")
	}
	if asked.Mode != "url" {
		question.URL = ""
		question.Fields, err = formFields(asked.RequestedSchema)
	} else if page, err := url.Parse(asked.URL); err != nil || page.Host == "" || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its address is not that of a web page")
	}
	return question, err
}

// askToVisit handles a refusal by a server that needs the user to visit its pages first. The model decides whether to call again.
func (c *client) askToVisit(ctx context.Context, refusal *jsonrpc.Error) error {
	var needed struct{ Elicitations []*sdk.ElicitParams }
	_ = json.Unmarshal(refusal.Data, &needed) // without them, the message is all there is
	next := "If they have, call again"
	for _, page := range needed.Elicitations {
		if page == nil {
			continue
		}
		page.Mode = "url"
		if answer, _ := c.elicit(ctx, &sdk.ElicitRequest{Params: page}); answer.Action != "accept" {
			next = "They have not"
			break
		}
	}
	return tool.Errorf(tool.Failed, "%v\nThe user must first visit a page of the server's. %s", c.failure("refused the call", nil, refusal), next)
}
