package host

import (
	"os"
	"slices"

	"github.com/rssrun/rssrun/internal/redact"
)

// newRedactor knows the host's secrets, and those in the variables that a run's
// commands get: a command can print one without the name that gives it away.
func (h *Host) newRedactor(variables []string) *redact.Redactor {
	secrets := slices.Clip(h.options.Secrets)
	for _, setting := range lookUp(variables) {
		for _, span := range redact.New().Find(setting) {
			secrets = append(secrets, setting[span.Start:span.End])
		}
	}
	return redact.New(secrets...)
}

func lookUp(names []string) (settings []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}
