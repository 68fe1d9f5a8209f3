package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

// A world stands in for the network. Whatever address is dialed, the connection goes to one test server.
type world struct {
	*Gate
	client *http.Client

	mu   sync.Mutex
	seen []string // each lookup, dial and request
}

func (w *world) see(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func newWorld(t *testing.T, options Options) *world {
	w := &world{}
	secure := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "secure") }))
	t.Cleanup(secure.Close)
	plain := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		login := r.Header.Get("Proxy-Authorization")
		w.see("%s %s %s", r.Method, r.RequestURI, login)
		switch {
		case strings.HasPrefix(r.Host, "locked."):
			http.Error(out, "bad login "+login, http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			far, _ := net.Dial("tcp", secure.Listener.Addr().String())
			near, _, _ := http.NewResponseController(out).Hijack()
			fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
			relay(t.Context(), near, far)
		default:
			fmt.Fprint(out, "plain")
		}
	}))
	t.Cleanup(plain.Close)
	if options.Upstream == nil {
		options.Upstream = &httpproxy.Config{}
	}
	options.Resolve = func(_ context.Context, name string) ([]netip.Addr, error) {
		w.see("lookup %s", name)
		address := map[string]string{"inner.test": "10.0.0.5", "link.test": "169.254.0.9", "self.test": "::ffff:127.0.0.1"}[name]
		if address == "" {
			address = "203.0.113.7"
		}
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
	options.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		if w.see("dial %s", address); strings.HasSuffix(address, ":443") {
			return net.Dial("tcp", secure.Listener.Addr().String())
		}
		return net.Dial("tcp", plain.Listener.Addr().String())
	}
	w.Gate = NewGate(options)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	proxy := &Proxy{Gate: w.Gate, Explain: func(r Refusal) string { return r.Error() }, Loopback: func(_ context.Context, port int) (net.Conn, error) {
		if port != 3000 {
			return nil, errors.New("nothing listens")
		}
		return net.Dial("tcp", plain.Listener.Addr().String())
	}}
	t.Cleanup(proxy.Serve(listener))
	transport := secure.Client().Transport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}), true
	transport.TLSClientConfig.ServerName = "example.com" // the name in httptest's certificate
	w.client = &http.Client{Transport: transport}
	return w
}

func (w *world) fetch(method, address string) string {
	request, _ := http.NewRequest(method, address, http.NoBody)
	response, err := w.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestOnlyWhatIsAllowedIsLookedUpAndDialed(t *testing.T) {
	for _, c := range []struct{ allowed, url, want, seen string }{
		{"a.test", "http://A.test./x?a;b", "plain", "lookup a.test, dial 203.0.113.7:80, GET /x?a;b"},
		{"*.a.test", "https://b.a.test/", "secure", "lookup b.a.test, dial 203.0.113.7:443"},
		{"", "https://a.test/", "Forbidden", ""},
		{"*.a.test", "http://a.test/", "a.test is not an allowed host", ""},
		{"*.a.test", "http://ba.test/", "ba.test is not an allowed host", ""},
		{"a.test:443", "http://a.test:81/", "a.test:81 is not an allowed host", ""},
		{"inner.test", "http://inner.test/", "private address 10.0.0.5", "lookup inner.test"},
		{"self.test", "https://self.test/", "Forbidden", "lookup self.test"},
		{"inner.test 10.0.0.5", "http://inner.test/", "plain", "lookup inner.test, dial 10.0.0.5:80, GET /"},
		{"packages", "http://inner.test/", "plain", "lookup inner.test, dial 10.0.0.5:80, GET /"},
		{"packages", "http://link.test/", "private address 169.254.0.9", "lookup link.test"},
		{"packages", "http://packages/", "packages:80 is not an allowed host", ""},
		{"", "http://localhost:3000/", "plain", "GET /"},
		{"", "http://localhost:4000/", "localhost:4000 is not an allowed host", ""},
		{"localhost:4000", "http://127.0.0.1:4000/", "plain", "dial 127.0.0.1:4000, GET /"},
	} {
		w := newWorld(t, Options{Allowed: strings.Fields(c.allowed), Registries: func() []string { return []string{"inner.test", "link.test"} }})
		if got, seen := w.fetch("GET", c.url), strings.Join(w.seen, ", "); !strings.Contains(got, c.want) || seen != c.seen {
			t.Errorf("%s with %q: got %q after %q, want %q after %q", c.url, c.allowed, got, seen, c.want, c.seen)
		}
	}
}

func TestTheUsersProxyGetsNamesAndItsLoginStaysHidden(t *testing.T) {
	const upstream, login = "http://me:word@proxy.test:3128", "Basic bWU6d29yZA=="
	for _, c := range []struct{ method, url, want, seen string }{
		{"GET", "http://a.test/x", "plain", "dial proxy.test:3128, GET http://a.test/x " + login},
		{"GET", "https://a.test/", "secure", "dial proxy.test:3128, CONNECT a.test:443 " + login},
		{"GET", "http://locked.test/", "answered 407", "dial proxy.test:3128, GET http://locked.test/ " + login},
		{"GET", "https://locked.test/", "Forbidden", "dial proxy.test:3128, CONNECT locked.test:443 " + login},
		{"TRACE", "http://a.test/", "would show the login", ""},
		{"GET", "http://a.invalid/", "not an allowed host", ""},
		{"GET", "http://direct.test/", "plain", "lookup direct.test, dial 203.0.113.7:80, GET /"},
	} {
		w := newWorld(t, Options{Allowed: []string{"*.test"}, Upstream: &httpproxy.Config{HTTPProxy: upstream, HTTPSProxy: upstream, NoProxy: "direct.test"}})
		if got, seen := w.fetch(c.method, c.url), strings.Join(w.seen, ", "); !strings.Contains(got, c.want) || strings.Contains(got, login) || seen != c.seen {
			t.Errorf("%s: got %q after %q, want %q after %q", c.url, got, seen, c.want, c.seen)
		}
	}
	w := newWorld(t, Options{Allowed: []string{"a.test"}, Upstream: &httpproxy.Config{HTTPProxy: "http://me:wo%rd@proxy.test"}})
	if got := w.fetch("GET", "http://a.test/"); !strings.Contains(got, "HTTP_PROXY is not a valid URL") || w.seen != nil {
		t.Errorf("with a broken proxy setting, got %q after %q", got, w.seen)
	}
}

func TestAnAnswerHoldsForAsLongAsItSays(t *testing.T) {
	var asked []string
	w := newWorld(t, Options{Ask: func(_ context.Context, host string) Answer {
		asked = append(asked, host)
		return map[string]Answer{"once.test": Once, "always.test": Always, "no.test": No}[host]
	}})
	for range 2 {
		end := w.BeginCall(t.Context())
		for _, host := range []string{"once.test", "always.test", "no.test"} {
			var requests sync.WaitGroup
			for range 4 {
				requests.Go(func() {
					if got := w.fetch("GET", "http://"+host); (got == "plain") == (host == "no.test") {
						t.Errorf("%s gave %q", host, got)
					}
				})
			}
			requests.Wait()
		}
		end()
	}
	if got := w.fetch("GET", "http://once.test"); got == "plain" || !slices.Equal(asked, []string{"once.test", "always.test", "no.test", "once.test"}) {
		t.Errorf("asked about %q, and got %q between calls", asked, got)
	}
	if got := fmt.Sprint(w.Report()); got != "{[once.test:80 always.test:80] [no.test:80 once.test:80] [always.test]}" {
		t.Errorf("reported %s", got)
	}
}

func TestTheEndOfACallWithdrawsItsQuestion(t *testing.T) {
	open, got := make(chan bool), make(chan string)
	w := newWorld(t, Options{Ask: func(ctx context.Context, _ string) Answer {
		close(open)
		<-ctx.Done()
		return Unanswered
	}})
	end := w.BeginCall(t.Context())
	go func() { got <- w.fetch("GET", "http://a.test") }()
	<-open
	end()
	if text := <-got; !strings.Contains(text, "not an allowed host") {
		t.Errorf("got %q", text)
	}
}

func FuzzPattern(f *testing.F) {
	for text, valid := range map[string]bool{
		"a.test": true, "*.a.test:8080": true, "[::1]:80": true, "::1": true, "bücher.test": true, "a_b.test": true, "r3---x.test": true,
		"": false, "*": false, "a.*.test": false, "https://a.test": false, "a.test:0": false, "a.test:": false, "a.test,b.test": false,
		"127.1": false, "0x7f000001": false, "*.0.0.1": false, "a..test": false, "\xf8": false, "a\x1b.test": false, "me:word@a.test": false,
	} {
		if err := Check([]string{text}); (err == nil) != valid || err != nil && strings.Contains(err.Error(), "word") {
			f.Errorf("Check(%q) = %v", text, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parsePattern(text); err == nil && !p.wildcard {
			if again, err := parsePattern(p.String()); err != nil || again != p {
				t.Errorf("%q is %v, which reads back as %v, %v", text, p, again, err)
			}
		}
	})
}
