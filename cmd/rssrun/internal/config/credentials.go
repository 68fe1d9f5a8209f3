package config

import (
	"context"
	"fmt"

	"github.com/rssrun/rssrun/host"
)

// A Credential is a table [[credential]]. Only config.toml gives one, and no run keeps it.
type Credential struct {
	Host    string            `toml:"host"`
	Headers map[string]string `toml:"headers"`
}

// Credentials returns what a host is to add to loops' requests. A file that
// cannot be read adds nothing, and keeps any run from starting.
func Credentials(dirs Dirs) []host.Credential {
	file, err := readFile(dirs)
	if err != nil {
		return nil
	}
	return file.credentials()
}

// credentials looks variables up only for a request, so that one which is not set stops nothing else.
func (o *Options) credentials() (credentials []host.Credential) {
	for _, given := range o.Credentials {
		credential := host.Credential{Host: given.Host}
		if len(given.Headers) > 0 {
			credential.Headers = func(context.Context) (map[string]string, error) { return fillHeaders(given.Headers) }
		}
		credentials = append(credentials, credential)
	}
	return credentials
}

func (o *Options) checkCredentials() error {
	for i, given := range o.Credentials {
		if err := checkHeaders(given.Headers); err != nil {
			return fmt.Errorf("credential %d: %w", i+1, err)
		}
	}
	return host.CheckCredentials(o.credentials())
}
