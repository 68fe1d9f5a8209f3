package grants

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// A network is what joins a sandbox's loopback to the host: the proxy, and published ports.
type network struct {
	proxyPort string // "" without a proxy
	stops     []func()
}

func (n *network) close() {
	for _, stop := range n.stops {
		stop()
	}
}

// openNetwork starts the proxy even if no host is allowed, so that a request is refused at once, and by name.
func (c *Confinement) openNetwork() error {
	gate := c.options.Gate
	if gate == nil || c.options.Network || c.options.ReadOnly {
		return nil
	}
	listener, err := c.sandbox.Listen()
	if err != nil {
		if len(gate.Allowed()) == 0 && len(c.options.Publish) == 0 {
			return nil // commands have no network, as the user chose
		}
		return fmt.Errorf("%s and %s cannot work here: %w", c.options.Names.Of("Sandbox.AllowHosts"), c.options.Names.Of("Sandbox.Publish"), err)
	}
	proxy := &egress.Proxy{Gate: gate, Loopback: c.sandbox.Dial, Explain: func(r egress.Refusal) string { return c.explainRefusals([]egress.Refusal{r}) }}
	_, c.network.proxyPort, _ = net.SplitHostPort(listener.Addr().String())
	c.network.stops = append(c.network.stops, proxy.Serve(listener))
	for _, port := range slices.Compact(slices.Sorted(slices.Values(c.options.Publish))) {
		if err := c.publish(port); err != nil {
			c.untold = append(c.untold, c.notify([]string{fmt.Sprintf("port %d is not published: %v", port, err)})...)
		}
	}
	return nil
}

// publish joins a port of the host's loopback to the same one of the run's.
func (c *Confinement) publish(port int) error {
	if tier := c.sandbox.Tier(); tier == sandbox.TierLandlock {
		return nil // a command's listener is on the host's loopback already
	} else if tier != sandbox.TierNamespaces {
		return fmt.Errorf("on this machine, commands can listen only with %s", c.options.Names.Of("Sandbox.Network"))
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go egress.Forward(ctx, listener, func(ctx context.Context) (net.Conn, error) { return c.sandbox.Dial(ctx, port) })
	c.network.stops = append(c.network.stops, cancel, func() { _ = listener.Close() })
	return nil
}

// WithProxy returns env, a list of NAME=value, with the settings that lead programs to the
// proxy of [Options.Gate]. They replace any that name another, which is out of commands' reach.
func (c *Confinement) WithProxy(env []string) []string {
	port := c.network.proxyPort
	if port == "" {
		return env
	}
	v, gate := parseVariables(env), c.options.Gate
	v.unset("ALL_PROXY all_proxy")
	for name := range strings.FieldsSeq(`HTTP_PROXY HTTPS_PROXY http_proxy https_proxy
		npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY PIP_PROXY CARGO_HTTP_PROXY`) {
		v[name] = "http://127.0.0.1:" + port
	}
	bypass, javaBypass := "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1", ""
	if gate.AllowsLoopback() { // only the proxy can reach the host's, and it tries the run's own first
		bypass, javaBypass = "", " -Dhttp.nonProxyHosts="
	}
	v["NO_PROXY"], v["no_proxy"], v["npm_config_noproxy"] = bypass, bypass, bypass
	if proxies := v["GOPROXY"]; proxies != "" && bypass == "" {
		// Go never uses a proxy for this machine, but knows its name only in lower case.
		v["GOPROXY"] = localGoProxy().ReplaceAllString(proxies, "${1}${2}LOCALHOST:")
	} else if bypass != "" && len(c.localRegistries()) > 0 {
		// Or they would try the run's own loopback for a minute. pnpm can be made to ask the proxy, but npm always heeds NO_PROXY.
		v["npm_config_noproxy"], v["npm_config_fetch_retries"] = "none.invalid", "0"
	}

	// JAVA_TOOL_OPTIONS would reach every JVM, but each would then print a line about it.
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%s -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]s%s", port, javaBypass)
	v.extend("GRADLE_OPTS", java)
	v.extend("MAVEN_OPTS", java+" -Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true")

	v["npm_config_update_notifier"] = "false" // or `npm test` would ask for the registry
	if len(gate.Allowed()) > 0 {
		v["NODE_USE_ENV_PROXY"] = "1" // not otherwise, as some versions warn of it
	}
	if gate.Closed() {
		v["PIP_RETRIES"], v["UV_HTTP_RETRIES"] = "0", "0" // these take a refusal for a passing fault
	}
	return v.list()
}

// localGoProxy leaves out an address in HTTPS, whose certificate may not have the name.
var localGoProxy = lazyregexp.New(`(https?://)localhost:|(http://)127\.0\.0\.1:`)

// localRegistries returns the user's package registries that are on their own loopback, as HOST:PORT.
func (p *plan) localRegistries() []string {
	return slices.DeleteFunc(registryHosts(p.host), func(host string) bool {
		return !strings.Contains(host, ":") || !egress.Covers([]string{"localhost"}, host)
	})
}

// mayFetch reports whether any request could succeed. If none can, Go and Cargo do better offline.
func (p *plan) mayFetch() bool {
	gate := p.options.Gate
	return p.options.Network || gate != nil && !gate.Closed() && !p.options.ReadOnly
}

// RefusalHint returns, once, a line that names the hosts that commands have been
// refused, and the setting that allows them. If there are none, it returns "".
func (c *Confinement) RefusalHint() string {
	if c.options.Gate == nil {
		return ""
	}
	return c.explainRefusals(c.options.Gate.Refusals())
}

func (c *Confinement) explainRefusals(refusals []egress.Refusal) string {
	const maxNamed = 3
	if len(refusals) == 0 {
		return ""
	}
	setting := c.options.Names.Of("Sandbox.AllowHosts")
	var reasons, settings []string
	for _, refusal := range refusals[:min(len(refusals), maxNamed)] {
		reasons, settings = append(reasons, refusal.Error()), append(settings, setting+" "+refusal.Host)
	}
	if more := len(refusals) - maxNamed; more > 0 {
		reasons = append(reasons, fmt.Sprintf("nor are %d more", more))
	}
	hint := strings.Join(reasons, ", ") + "; the user can allow it with " + strings.Join(settings, " ")
	if egress.Covers(RegistryHosts(), refusals[0].Host) && refusals[0].Name == "" {
		hint += ", or all package registries with " + setting + " " + egress.Packages
	}
	return hint
}

// NetworkHint returns a line that names the network settings, if a failed command's output
// shows that it wanted the network and did not ask the proxy. Otherwise it returns "".
func (c *Confinement) NetworkHint(output string) string {
	if c.options.Network {
		return c.socketHint(strings.ToLower(output))
	}
	network, allowHost := c.options.Names.Of("Sandbox.Network"), c.options.Names.Of("Sandbox.AllowHosts")
	unreachable := "commands have no network; the user can allow it with " + network
	offline, outside := unreachable, "commands have a loopback of their own; to reach a server outside this run, the user can pass "+network
	if c.options.ReadOnly {
		unreachable = c.options.readOnlyHint("have no network")
		offline, outside = unreachable, unreachable
	} else if c.network.proxyPort != "" {
		unreachable = "commands reach other hosts only through the proxy in HTTPS_PROXY, as " + allowHost +
			" allows; for a program that cannot use it, the user can pass " + network
		offline = "package managers work offline; the user can change that with " + allowHost + " " + egress.Packages + ", or " + network
	}
	output = strings.ToLower(output)
	switch {
	case containsAny(output, "network is unreachable", "enetunreach", "could not resolve host", "couldn't resolve host",
		"name resolution", "name or service not known", "no such host", "getaddrinfo", "unknownhostexception",
		"unable to resolve host", "temporary failure resolving", "dns error", "dial udp", "no route to host"):
		return unreachable
	case c.mayFetch():
	case containsAny(output, "goproxy=off", "offline mode (", "--offline was specified", "`--offline` was specified", "cannot find module providing package",
		"could not be found in registry index"),
		strings.Contains(output, "reading file://") && strings.Contains(output, "/cache/download/"):
		return offline
	}
	if hint := c.socketHint(output); hint != "" {
		return hint
	}
	if containsAny(output, "connection refused", "econnrefused", "couldn't connect to server", "could not connect to server") {
		for _, registry := range c.localRegistries() {
			if c.network.proxyPort != "" && strings.Contains(output, registry) && !c.options.Gate.AllowsLoopback() {
				return c.explainRefusals([]egress.Refusal{{Host: registry}})
			}
		}
		return outside
	}
	return ""
}
