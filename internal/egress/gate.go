// Package egress lets confined code reach the hosts that a user has allowed, and no
// others. A [Gate] holds the policy and dials, and a [Proxy] serves one to commands.
//
// A gate does not look inside a tunnel. An allowed host can be sent anything, and may pass it on.
package egress

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpproxy"
)

// These bound what is kept between two reports. They are apart, so that refusals cannot hide what was reached.
const maxReached, maxRefused = 1024, 64

// Options configure a [Gate].
type Options struct {
	// Allowed is a list that has passed [Check].
	Allowed []string
	// Registries returns the hosts that [Packages] stands for. It is called once, if need be.
	// The user's own settings name them, so they may have private addresses, though not link-local ones.
	Registries func() []string
	// Ask, if set, decides on a host that is not allowed. It is called for one host at a time.
	Ask func(ctx context.Context, host string) Answer
	// Upstream is the user's own proxy. If nil, it is that of the environment.
	Upstream *httpproxy.Config
	// Resolve and Dial replace the system's resolver and dialer.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// An Answer says for how long a host is allowed.
type Answer int

// The answers.
const (
	Unanswered Answer = iota // refused, and asked about again in the next call
	No                       // refused, and not asked about again
	Once                     // until the call ends; see [Gate.BeginCall]
	Always
)

// A Report says what has been asked of a gate.
type Report struct {
	// Reached and Refused hold HOST:PORT.
	Reached, Refused []string
	// Granted are the hosts that got the answer [Always].
	Granted []string
}

// A Refusal is the error for a destination that is not allowed.
type Refusal struct {
	// Host is the entry that would allow it.
	Host string
	// Name is set if Host is the private address of this name, which itself is allowed.
	Name string
	// Declined means that the user was asked, and said no.
	Declined bool
}

func (r *Refusal) Error() string {
	switch {
	case r.Declined:
		return "the user said no to " + r.Host
	case r.Name != "":
		return r.Name + " has the private address " + r.Host + ", which is not allowed"
	}
	return r.Host + " is not an allowed host"
}

// A Gate connects to allowed hosts, and keeps a record. It is safe for concurrent use.
type Gate struct {
	options Options
	terms   atomic.Pointer[terms]
	// One dials only addresses that were checked, and the other only the user's proxy.
	direct, proxied *http.Transport
	asking          chan struct{}

	mu       sync.Mutex
	allowed  []pattern
	declined []pattern
	call     *call // nil between calls
	report   Report
	refusals []Refusal
}

// terms are what [Gate.Renew] replaces.
type terms struct {
	allowed    []string
	registries func() []pattern
	ask        func(ctx context.Context, host string) Answer
}

// A call is a time in which the user can be asked.
type call struct {
	ctx       context.Context
	answers   map[pattern]Answer
	questions sync.WaitGroup
}

// NewGate returns a gate. It opens nothing until it is used.
func NewGate(options Options) *Gate {
	if options.Upstream == nil {
		options.Upstream = httpproxy.FromEnvironment()
	}
	if options.Resolve == nil {
		options.Resolve = func(ctx context.Context, name string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		}
	}
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	g := &Gate{options: options, asking: make(chan struct{}, 1)}
	g.Renew(options.Allowed, options.Ask)
	g.direct, g.proxied = newTransport(g.dialDirect), newTransport(options.Dial)
	g.proxied.Proxy = g.upstreamOf
	return g
}

// Renew replaces [Options.Allowed] and [Options.Ask] between calls, and forgets every answer. Open connections stay.
func (g *Gate) Renew(allowed []string, ask func(ctx context.Context, host string) Answer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allowed, g.declined = parsePatterns(allowed), nil
	g.terms.Store(&terms{allowed: allowed, ask: ask, registries: sync.OnceValue(func() []pattern {
		if !slices.Contains(allowed, Packages) || g.options.Registries == nil {
			return nil
		}
		return parsePatterns(g.options.Registries())
	})})
}

func (g *Gate) registries() []pattern { return g.terms.Load().registries() }

// Allowed returns the hosts that the gate started or was renewed with.
func (g *Gate) Allowed() []string { return g.terms.Load().allowed }

// Closed reports whether every request will be refused: no host is allowed, and nobody can be asked.
func (g *Gate) Closed() bool { return len(g.Allowed()) == 0 && g.terms.Load().ask == nil }

func (g *Gate) allows(to pattern) bool {
	g.mu.Lock()
	allowed := to.coveredBy(g.allowed) || g.call != nil && g.call.answers[to.suggestion()] == Once
	g.mu.Unlock()
	return allowed || to.coveredBy(g.registries())
}

// AllowsLoopback reports whether some port of the host's own loopback is allowed.
func (g *Gate) AllowsLoopback() bool {
	return slices.ContainsFunc(slices.Concat(parsePatterns(g.Allowed()), g.registries()), pattern.isLoopback)
}

// BeginCall lets the gate ask until end is called, which withdraws any open question.
// At other times, a host that is not allowed is refused at once. Calls must not overlap.
func (g *Gate) BeginCall(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	c := &call{ctx: ctx, answers: map[pattern]Answer{}}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.call = c
	return func() {
		g.mu.Lock()
		g.call = nil
		g.mu.Unlock()
		cancel()
		c.questions.Wait()
		g.direct.CloseIdleConnections() // one may lead to an address that was allowed once
	}
}

// permit returns nil if a destination may be reached, and otherwise a [*Refusal]. See that for name.
func (g *Gate) permit(to pattern, name string) error {
	if g.allows(to) {
		return nil
	}
	offered := to.suggestion()
	answer := g.ask(offered)
	if answer == Once || answer == Always {
		return nil
	}
	refusal := Refusal{Host: offered.String(), Name: name, Declined: answer == No}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report.Refused, g.refusals = keep(g.report.Refused, to.String(), maxRefused), keep(g.refusals, refusal, maxRefused)
	return &refusal
}

// ask outlasts the request that led to it, since a program may give up and try again while the user reads.
func (g *Gate) ask(host pattern) Answer {
	g.mu.Lock()
	c, declined := g.call, slices.Contains(g.declined, host)
	if declined {
		g.mu.Unlock()
		return No
	}
	if c == nil || g.terms.Load().ask == nil {
		g.mu.Unlock()
		return Unanswered
	}
	c.questions.Add(1)
	defer c.questions.Done()
	g.mu.Unlock()

	g.asking <- struct{}{}
	defer func() { <-g.asking }()
	answer, asked := c.answers[host] // only the holder of asking writes it
	if asked || c.ctx.Err() != nil {
		return answer
	}
	answer = g.terms.Load().ask(c.ctx, host.String())
	g.mu.Lock()
	defer g.mu.Unlock()
	c.answers[host] = answer
	switch answer {
	case Always:
		g.allowed, g.report.Granted = append(g.allowed, host), append(g.report.Granted, host.String())
	case No:
		g.declined = append(g.declined, host)
	}
	return answer
}

func (g *Gate) noteReached(to pattern) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report.Reached = keep(g.report.Reached, to.String(), maxReached)
}

func keep[T comparable](list []T, item T, most int) []T {
	if len(list) >= most || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Report returns what has happened since the last report.
func (g *Gate) Report() (report Report) {
	g.mu.Lock()
	defer g.mu.Unlock()
	report, g.report = g.report, Report{}
	return report
}

// Refusals returns, once, why requests have been refused.
func (g *Gate) Refusals() (refusals []Refusal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	refusals, g.refusals = g.refusals, nil
	return refusals
}

// CloseIdleConnections closes the connections that are kept for later requests.
func (g *Gate) CloseIdleConnections() {
	g.direct.CloseIdleConnections()
	g.proxied.CloseIdleConnections()
}
