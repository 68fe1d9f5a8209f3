//go:build linux

package host_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

// behindProxy runs a test in each tier, for a user whose own proxy answers every request itself.
func behindProxy(t *testing.T, test func(t *testing.T, f *fixture)) {
	need.Program(t, "curl")
	for name, machine := range map[string]sandboxtest.Machine{"this machine": {}, "no namespaces": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			machine.Run(t, func(t *testing.T) {
				if sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
					t.Skip("there is no sandbox")
				}
				proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "from", r.Host) }))
				defer proxy.Close()
				for _, name := range strings.Fields("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy") {
					t.Setenv(name, "http://me:plainword@"+proxy.Listener.Addr().String())
				}
				t.Setenv("NO_PROXY", "")
				t.Setenv("no_proxy", "")
				test(t, open(t))
			})
		})
	}
}

func TestCommandsReachOnlyAllowedHosts(t *testing.T) {
	behindProxy(t, func(t *testing.T, f *fixture) {
		task := f.task(terminal("curl -s a.example.test; env | grep -i proxy | rev"), terminal("curl -s https://b.example.test | tail -c 0"), say("done"))
		task.Settings.Sandbox.AllowHosts, task.Settings.Env = []string{"a.example.test"}, []string{"https_proxy"}
		events := f.run(task)
		contains(t, requestsOf(task)[0].System, "HTTP and HTTPS only to a.example.test")
		contains(t, events.output(0), "from a.example.test")
		equal(t, strings.Contains(events.output(0), "drownialp"), false)
		contains(t, events.output(1), "Settings.Sandbox.AllowHosts b.example.test")
		completed := events.of(host.ToolCompleted)
		equal(t, []*host.Hosts{completed[0].Hosts, completed[1].Hosts}, []*host.Hosts{{Reached: []string{"a.example.test:80"}}, {Refused: []string{"b.example.test:443"}}})

		task = f.task(terminal("echo $http_proxy."), say("done"))
		task.Settings.Sandbox.AllowHosts, task.Settings.Policy.Mode = []string{"a.example.test"}, tool.ReadOnlyMode
		for _, event := range f.run(task).of(host.ToolOutput) {
			equal(t, strings.Contains(event.Result.Content, "127.0.0.1"), false)
		}
	})
}

func TestAGrantedHostStaysWithTheConversation(t *testing.T) {
	behindProxy(t, func(t *testing.T, f *fixture) {
		fetch := terminal("curl -s kept.example.test once.example.test")
		task := f.task(fetch, use("write_file", writeA), fetch, say("done"))
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Tool: "write_file"}}
		task.NetworkApprover = func(_ context.Context, request host.NetworkRequest) (host.Decision, error) {
			return map[string]host.Decision{"kept.example.test": host.ApproveForRun, "once.example.test": host.ApproveOnce}[request.Host], nil
		}
		first := f.run(task)
		contains(t, first.output(0), "from kept.example.test\nfrom once.example.test")

		id := first.last().RunID
		resumed := f.follow(must(f.Resume(t.Context(), id, host.Resumption{Provider: task.Provider, Decision: host.ApproveOnce})), nil)
		next := f.task(say("done"))
		next.Provider, next.Continue = f.task(fetch, fetch, fetch, fetch, fetch, say("done")).Provider, id
		for _, events := range []story{resumed, f.run(next)} {
			completed := events.of(host.ToolCompleted)
			equal(t, *completed[len(completed)-1].Hosts, host.Hosts{Reached: []string{"kept.example.test:80"}, Refused: []string{"once.example.test:80"}})
		}
	})
}

func TestTheUserOpensAPublishedPort(t *testing.T) {
	need.Program(t, "perl")
	behindProxy(t, func(t *testing.T, f *fixture) {
		free := must(net.Listen("tcp", "127.0.0.1:0"))
		free.Close()
		port := free.Addr().(*net.TCPAddr).Port
		f.write("serve.pl", fmt.Sprintf(`use IO::Socket::INET; $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:%d", Listen => 1) or die $!;
			open(F, ">ready"); $c = $s->accept; print $c "the dev server"`, port))
		task := f.task(terminal("perl serve.pl >log 2>&1 & until [ -e ready -o -s log ]; do sleep 0.02; done"), use("visit", "{}"), say("done"))
		task.Settings.Sandbox.Publish = []int{port}
		task.Tools = []tool.Tool{custom("visit", func(context.Context) tool.Result {
			conn, err := net.Dial("tcp", free.Addr().String())
			if err != nil {
				return tool.Failure(err)
			}
			defer conn.Close()
			return tool.Success(string(must(io.ReadAll(conn))))
		})}
		contains(t, f.run(task).output(1)+f.read("log"), "the dev server")
	})
}
