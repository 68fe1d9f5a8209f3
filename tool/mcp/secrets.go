package mcp

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)key|token|secret|passw|passphrase|credential|cookie|bearer|authorization|signature|webhook|(^|[_-])(auth|pass|pwd|pat|dsn|jwt|session|headers)($|[_-])`)
})

// Secrets returns the values to redact: those of variables, flags and query
// parameters that are named like secrets, of headers that are not plainly
// harmless, and the passwords in URLs. A ${VARIABLE} counts wherever it is
// used. A folder or a log level is left readable.
func (s Server) Secrets() (secrets []string) {
	s, _ = s.Resolve("") // Connect reports what is wrong
	var consider func(name, value string)
	consider = func(name, value string) {
		if secretName().MatchString(name) && !isPath(value) && !strings.HasPrefix(value, "-") {
			secrets = append(secrets, value)
			if _, afterScheme, ok := strings.Cut(value, " "); ok && !strings.Contains(afterScheme, " ") { // as in "Bearer TOKEN"
				secrets = append(secrets, afterScheme)
			}
		}
		if address, err := url.Parse(value); err == nil && address.Host != "" {
			password, _ := address.User.Password()
			secrets = append(secrets, password)
			for name := range address.Query() {
				consider(name, address.Query().Get(name))
			}
		}
	}
	consider("", s.URL)
	for name, value := range s.variables {
		consider(name, value)
	}
	for name, value := range s.Env {
		consider(name, value)
	}
	for name, value := range s.Headers {
		if name = strings.ToLower(name); !strings.HasSuffix(name, "version") && !slices.Contains([]string{"accept", "content-type", "user-agent", "origin"}, name) {
			consider("secret", value)
		}
	}
	for i, argument := range s.Args {
		consider("", argument)
		if cut := strings.IndexAny(argument, "=:"); cut > 0 && !strings.HasPrefix(argument[cut:], "://") {
			consider(argument[:cut], strings.TrimSpace(argument[cut+1:]))
		} else if strings.HasPrefix(argument, "-") && i+1 < len(s.Args) {
			consider(argument, s.Args[i+1])
		}
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}

// isPath asks for an extension too, since a key in base64 can start with a slash.
func isPath(value string) bool { return filepath.IsAbs(value) && filepath.Ext(value) != "" }
