package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestARequestCanOnlyNarrowTheHosts(t *testing.T) {
	some, all := host.Sandbox{AllowHosts: []string{"*.a.test", "b.test:443", "packages"}}, host.Sandbox{Network: true}
	for _, c := range []struct {
		server        host.Sandbox
		request, want string
	}{
		{some, `{}`, "false [*.a.test b.test:443 packages]"},
		{some, `{"network":false}`, "false []"},
		{some, `{"allow_hosts":[]}`, "false []"},
		{some, `{"allow_hosts":["*.x.a.test:80","packages"]}`, "false [*.x.a.test:80 packages]"},
		{some, `{"allow_hosts":["b.test"]}`, "can only narrow"},
		{some, `{"allow_hosts":["*.test"]}`, "can only narrow"},
		{some, `{"allow_hosts":["https://x.a.test"]}`, "is not a host"},
		{host.Sandbox{}, `{"allow_hosts":["packages"]}`, "can only narrow"},
		{all, `{"allow_hosts":["c.test"]}`, "false [c.test]"},
		{host.Sandbox{Off: true}, `{"allow_hosts":["c.test"]}`, "only the sandbox"},
	} {
		var n narrowing
		if err := json.Unmarshal([]byte(c.request), &n); err != nil {
			t.Fatal(err)
		}
		settings, err := n.apply(host.Settings{Sandbox: c.server}, nil)
		got := fmt.Sprint(settings.Sandbox.Network, settings.Sandbox.AllowHosts)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s on %+v gives %s, want %s", c.request, c.server, got, c.want)
		}
	}
}
