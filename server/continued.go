package server

import (
	"cmp"
	"slices"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// applyAfter is apply for a request that continues a run. Where the request says nothing, the run may do
// only what both the earlier one and the server allow, since the server's settings may have changed either way.
func (n *narrowing) applyAfter(earlier, settings host.Settings, models []string) (host.Settings, error) {
	asked, before := *n, earlier.Sandbox
	if mode := cmp.Or(earlier.Policy.Mode, tool.WorkspaceMode); asked.Mode == "" && isWider(settings.Policy.Mode, mode) {
		asked.Mode = mode
	}
	if asked.Sandbox == "" && !before.Off {
		asked.Sandbox = "on"
	}
	settings, err := asked.apply(settings, models)
	if err != nil {
		return settings, err
	}
	rules := only(settings.Policy.Rules, func(rule tool.Rule) bool {
		return rule.Verdict == tool.Allow && slices.ContainsFunc(earlier.Policy.Rules, rule.Equal)
	})
	// The mode is spelt out and the rules are never nil, or else the host would take the earlier run's.
	settings.Policy = tool.Policy{
		Mode:  cmp.Or(settings.Policy.Mode, tool.WorkspaceMode),
		Rules: tool.Tighten(tool.Tighten(rules, settings.Policy.Rules), earlier.Policy.Rules),
	}

	box := &settings.Sandbox
	if n.Network == nil && n.AllowHosts == nil && !box.Off && !before.Network && !before.Off {
		open, hosts := box.Network, box.AllowHosts
		box.Network, box.AllowHosts = false, only(before.AllowHosts, func(entry string) bool { return open || egress.Covers(hosts, entry) })
		box.AllowHosts = append(box.AllowHosts, only(hosts, func(entry string) bool {
			return egress.Covers(before.AllowHosts, entry) && !slices.Contains(box.AllowHosts, entry)
		})...)
	}
	if !before.Off {
		box.AllowRead = only(box.AllowRead, func(path string) bool {
			return realpath.Within(realpath.Of(path), slices.Concat(before.AllowRead, before.AllowWrite)...)
		})
		box.AllowWrite = only(box.AllowWrite, func(path string) bool { return realpath.Within(realpath.Of(path), before.AllowWrite...) })
	}
	settings.Env = only(settings.Env, func(name string) bool { return slices.Contains(earlier.Env, name) })
	return settings, nil
}

// only returns a new list, which is not nil, of the items to keep.
func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, list...), func(item T) bool { return !keep(item) })
}
