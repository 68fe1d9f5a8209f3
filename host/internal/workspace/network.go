package workspace

import (
	"context"
	"slices"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/tool"
)

// openGate gives commands the hosts that are allowed, unless they have all of the network or must have none.
func (w *Workspace) openGate(confinement *grants.Options, given *api.Settings, options Options) {
	box := given.Sandbox
	if box.Off || box.Network || given.Policy.Mode == tool.ReadOnlyMode {
		return
	}
	gate := egress.Options{Allowed: slices.Concat(box.AllowHosts, options.GrantedHosts), Registries: grants.RegistryHosts}
	if approve := options.NetworkApprover; approve != nil {
		gate.Ask = func(ctx context.Context, host string) egress.Answer {
			request := api.NetworkRequest{RunID: options.Run, Host: host}
			decision, err := fault.Contain(ctx, "the network approver", fault.Grace, func() (api.Decision, error) { return approve(ctx, request) })
			if err != nil {
				return egress.Unanswered
			}
			decision, _ = decision.Split()
			return map[api.Decision]egress.Answer{api.ApproveOnce: egress.Once, api.ApproveForRun: egress.Always, api.Refuse: egress.No}[decision]
		}
	}
	if w.gate == nil {
		w.gate = egress.NewGate(gate)
	} else {
		w.gate.Renew(gate.Allowed, gate.Ask)
	}
	confinement.Gate, confinement.Publish = w.gate, box.Publish
}

// BeginCall lets the user be asked about hosts until end is called.
func (w *Workspace) BeginCall(ctx context.Context) (end func()) {
	if w.gate == nil {
		return func() {}
	}
	return w.gate.BeginCall(ctx)
}

// Hosts returns, once, what commands have asked of the network. It is nil if that is nothing.
func (w *Workspace) Hosts() *api.Hosts {
	if w == nil || w.gate == nil {
		return nil
	}
	return w.HostsOf(w.gate)
}

// HostsOf is [Workspace.Hosts] for any gate.
func (w *Workspace) HostsOf(gate *egress.Gate) *api.Hosts {
	report := gate.Report()
	if len(report.Reached)+len(report.Refused)+len(report.Granted) == 0 {
		return nil
	}
	for _, hosts := range [][]string{report.Reached, report.Refused, report.Granted} {
		for i, host := range hosts {
			hosts[i] = w.redactor.Known(host)
		}
	}
	return new(api.Hosts(report))
}
