package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strings"
)

// A route is a preset as a profile has changed it. It settles where a key may go.
type route struct {
	preset
	// keyForAnyURL is true if the key goes to any URL that the user gives, not only home.
	keyForAnyURL bool
	keyNeeded    bool
}

func (o *Options) profile() *Profile { return new(o.Profiles[o.Provider]) }

func (o *Options) route() route { return o.profile().route(o.Provider) }

func (p *Profile) route(name string) route {
	base, _ := p.base(name)
	r := route{preset: base, keyForAnyURL: base.kind != hosted && p.BaseURL == "" && p.KeyEnv == ""}
	if p.BaseURL != "" {
		if base.kind != deployed && origin(p.BaseURL) != origin(base.url) || base.kind == plain && variable(base.urlVariable) != "" {
			r.keyVariable = "" // it is another server's
		}
		r.url, r.urlVariable = p.BaseURL, ""
	}
	if p.KeyEnv != "" {
		r.keyVariable = p.KeyEnv
		if r.url != "" {
			r.urlVariable = "" // a variable must not send the profile's key elsewhere
		}
	}
	r.keyNeeded = r.keyVariable != "" && (p.KeyEnv != "" || base.kind == hosted || base.url == "" && len(p.Headers) == 0)
	if base.kind == hosted && p.Preset == "" && p.Protocol != "" && p.BaseURL != "" {
		// It describes its server in full, so it may only happen to have the service's name.
		r.service, r.keyNeeded = "", p.KeyEnv != "" || r.keyNeeded && len(p.Headers) == 0
	}
	return r
}

// home is the URL that the route's key and headers belong to, if it has one.
func (r route) home() string { return cmp.Or(variable(r.urlVariable), r.url) }

func (r route) isHome(baseURL string) bool {
	return r.home() == "" || origin(r.home()) == origin(baseURL)
}

// origin returns a URL's scheme, host and port, or "" if it is no web address.
func origin(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || address.Hostname() == "" {
		return ""
	}
	port, isWeb := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	if !isWeb {
		return ""
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

// rateKey is the same for every way of writing one endpoint, in any protocol.
func rateKey(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return ""
	}
	path := address.Path
	for _, ending := range []string{"/", "/chat/completions", "/responses", "/messages", "/v1"} {
		path = strings.TrimSuffix(path, ending)
	}
	return origin(baseURL) + path
}

// withoutCredentials drops a URL's user and query. Any parameter could be a
// key, so only the one that is known not to be is kept.
func withoutCredentials(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return ""
	}
	kept := url.Values{"api-version": address.Query()["api-version"]}
	address.User, address.RawQuery, address.Fragment = nil, kept.Encode(), ""
	return address.String()
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
