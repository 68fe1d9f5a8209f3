package host_test

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func offered(request *provider.Request) string {
	var names []string
	for _, definition := range request.Tools {
		names = append(names, definition.Name)
	}
	return strings.Join(names, " ")
}

func TestAToolThatIsAlwaysRefusedIsNotOffered(t *testing.T) {
	f := open(t)
	for _, c := range []struct {
		policy        tool.Policy
		call, offered string
	}{
		{tool.Policy{Mode: tool.ReadOnlyMode}, `{"op":"provider.call"}`, "read_file search_files" + readOnlyCommands(t)},
		{tool.Policy{Mode: tool.ReadOnlyMode}, `{"op":"provider.call","tools":["write_file"]}`, ""},
		{tool.Policy{Rules: []tool.Rule{{Verdict: tool.Deny, Tool: "*_file*"}, {Verdict: tool.Deny, Tool: "patch", Path: "a"}}}, `{"op":"provider.call"}`, "patch terminal process"},
	} {
		task := f.puppet(c.call+`, {"op":"tool.dispatch"}`, use("write_file", writeA, "absent", "{}"))
		task.Settings.Policy = c.policy
		equal(t, []string{f.run(task).failures(), offered(requestsOf(task)[0]), f.read("a")}, []string{"permission_denied unknown_tool", c.offered, ""})
	}
}

func TestAChildIsNotOfferedWhatItsParentsPolicyRefuses(t *testing.T) {
	f := open(t)
	write, submit := use("write_file", writeA), use("submit", `{"summary":"ok"}`)
	write.Agent, submit.Agent = "a1", "a1"
	task := f.puppet(`{"op":"agent.spawn","prompt":"go"}, {"op":"agent.wait"}`, write, submit)
	task.Settings.Policy.Mode = tool.ReadOnlyMode
	child := f.run(task).of(host.AgentSpawned)[0].Child
	equal(t, []string{offered(requestsOf(task)[0]), f.stored(child).failures()}, []string{"read_file search_files" + readOnlyCommands(t) + " submit", "permission_denied"})
}

func TestTheOfferFollowsTheModeOfAResume(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call"}, {"op":"input.next"}, {"op":"provider.call"}, {"op":"tool.dispatch"}`, say("may I?"), use("write_file", writeA))
	task.Settings.Policy.Mode = tool.ReadOnlyMode
	id := f.run(task).last().RunID
	settings := must(f.Settings(t.Context(), id))
	settings.Policy.Mode = tool.WorkspaceMode
	must(0, f.Send(t.Context(), id, "yes"))
	f.follow(must(f.Resume(t.Context(), id, host.Resumption{Provider: task.Provider, Settings: &settings})), nil)
	lacks(t, offered(requestsOf(task)[0]), "write_file")
	contains(t, offered(requestsOf(task)[1]), "write_file")
	equal(t, f.read("a"), "x")
}

func TestATextCallToAHiddenToolIsNoResult(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call"}`, say(`{"name":"write_file","arguments":`+writeA+`}`))
	task.Settings.Policy.Mode = tool.ReadOnlyMode
	equal(t, f.run(task).of(host.ModelCompleted)[0].StopReason, provider.StopTextCall)
}
