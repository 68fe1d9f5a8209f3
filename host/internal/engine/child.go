package engine

import (
	"context"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/budget"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/programcache"
)

// parentage is what makes a run a child.
type parentage struct {
	parent   string
	agent    string // see [state.Setup]
	tools    []string
	hosts    []string // that were granted to the parent
	account  *budget.Account
	tracker  *checkpoint.Tracker
	draft    *draft.Draft // the parent's, if any
	ownDraft bool         // the child gets a copy of where the parent works
	skipGit  bool         // it gave the parent no answer, and each child would wait as long

	hookScripts map[string]string // see [state.Setup]

	markerKey     []byte // see [state.Private] for both
	promptSecrets map[string][]byte
}

// A childDriver is the [children.Driver] of a parent. Of the parent's State it reads only what never changes.
type childDriver struct{ parent *Run }

// Program never takes a path: a loop may only name what its user has provided.
func (d childDriver) Program(ctx context.Context, name string) (*programcache.Program, error) {
	if program := d.parent.with.Programs[name]; program != nil {
		return program, nil
	}
	if name == "self" {
		return d.parent.program, nil
	}
	if !strings.HasPrefix(name, "builtin:") {
		return nil, fault.New(wire.NotFound, `there is no program %.80q: use "self", builtin:NAME, or a name that the user has given one`, name)
	}
	program, err := d.parent.Engine.Programs.Load(ctx, name)
	if err != nil {
		return nil, fault.New(wire.NotFound, "%.200s", err.Error())
	}
	return program, nil
}

func (d childDriver) Start(ctx context.Context, child children.Launch) (children.Run, error) {
	r := d.parent
	program, err := d.Program(ctx, child.Spec.Program)
	if err != nil {
		return nil, err
	}
	setup := r.log.State.Setup
	return asChild(r.Engine.start(ctx, Task{
		ID: child.ID, Owner: r.owner, Program: program, Prompt: child.Prompt, Input: child.Spec.Input, OutputSchema: child.Spec.OutputSchema,
		UserRules: setup.UserRules, Settings: child.Settings,
		Provider: r.with.Provider, Tools: r.with.Tools, Programs: r.with.Programs, Approver: r.with.Approver, NetworkApprover: r.with.NetworkApprover, Secrets: r.with.Secrets,
		FetchTransport: r.with.FetchTransport,
		SuspendAfter:   r.with.SuspendAfter,
	}, parentage{
		parent: r.ID, agent: strings.TrimPrefix(setup.Agent+"/"+child.Name, "/"), tools: child.Spec.Tools, tracker: r.tracker, draft: r.draft, ownDraft: child.Spec.Draft,
		markerKey: r.log.State.MarkerKey, promptSecrets: child.PromptSecrets, hosts: child.Hosts, account: child.Account,
		hookScripts: setup.HookScripts,
		skipGit:     setup.Environment != nil && setup.Environment.GitStatus == string(repository.Unknown),
	}))
}

func (d childDriver) Resume(ctx context.Context, child children.Launch) (children.Run, error) {
	with := d.parent.with
	with.Session, with.ToolDeltas = nil, false
	with.Prompter, with.Settings, with.Decision, with.CallID = nil, &child.Settings, child.Decision, child.CallID
	return asChild(d.parent.Engine.resume(ctx, child.ID, with, parentage{parent: d.parent.ID, tracker: d.parent.tracker, ownDraft: child.Spec.Draft, account: child.Account}))
}

func (d childDriver) Stop(ctx context.Context, id string) (api.Event, error) {
	return d.parent.Engine.Stop(ctx, id)
}

func (d childDriver) Closing() bool { return d.parent.Engine.closing.Err() != nil }

// asChild keeps a nil *Run out of the interface.
func asChild(r *Run, err error) (children.Run, error) {
	if err != nil {
		return nil, err
	}
	return r, nil
}
