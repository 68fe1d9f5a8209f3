package mcp

import (
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/redact"
)

// Secrets returns the values to redact: those of variables, flags and query
// parameters that are named like secrets, of headers that are not plainly
// harmless, and the passwords in URLs. A ${VARIABLE} counts wherever it is
// used. A folder or a log level is left readable.
func (s Server) Secrets() (secrets []string) {
	s, _ = s.Resolve("") // Connect reports what is wrong
	consider := func(name, value string) { secrets = append(secrets, redact.InSetting(name, value)...) }
	consider("", s.URL)
	consider("secret", s.OAuth.ClientSecret)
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
