package model_test

import (
	"context"
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/model"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

type providerFunc func(context.Context) (*provider.Response, error)

func (f providerFunc) Complete(ctx context.Context, _ *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	return f(ctx)
}

func caller(run *runlogtest.Run, answer providerFunc) *model.Caller {
	tools, _ := tool.NewRegistry()
	return &model.Caller{Log: run.Log, Provider: answer, Tools: tools, Schemas: &schemas.Cache{}, Redactor: redact.New(), Abandon: func([]*state.Call) {}}
}

func TestARequestIsDurableBeforeItIsSent(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	answer, err := caller(run, func(context.Context) (*provider.Response, error) {
		return &provider.Response{Message: provider.NewText(provider.Assistant, run.Stored())}, nil
	}).Call(t.Context(), &wire.ModelRequest{})
	if answer.Text != "model.requested" || err != nil || run.State.Turns != 1 {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestAProviderThatIgnoresItsContextIsLeftBehind(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := caller(run, func(context.Context) (*provider.Response, error) {
		cancel()
		<-t.Context().Done()
		return nil, nil
	}).Call(ctx, &wire.ModelRequest{})
	if !errors.Is(err, context.Canceled) || !run.State.Last.MaybeDelivered {
		t.Errorf("got %v after %+v", err, run.State.Last.Event)
	}
}
