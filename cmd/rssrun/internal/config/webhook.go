package config

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/server"
)

// minURLToken is the length from which a part of a webhook's URL is taken for a secret.
const minURLToken = 16

// A Webhook is an owner's secret, and perhaps a URL for all of their runs. Each is in the file or in a variable.
type Webhook struct {
	Secret    string `toml:"secret"`
	SecretEnv string `toml:"secret_env"`
	URL       string `toml:"url"`
	URLEnv    string `toml:"url_env"`
}

func (w Webhook) resolved() server.Webhook {
	return server.Webhook{Secret: cmp.Or(w.Secret, variable(w.SecretEnv)), URL: cmp.Or(w.URL, variable(w.URLEnv))}
}

// Webhooks returns the server's, with [server.webhook] as that of [server.DefaultOwner].
func (s *Server) Webhooks() (server.Webhooks, error) {
	tables := map[string]Webhook{server.DefaultOwner: s.Webhook}
	for name, owner := range s.Owners {
		tables[name] = owner.Webhook
	}
	hooks := server.Webhooks{Hosts: s.WebhookHosts, Owners: map[string]server.Webhook{}}
	for name, table := range tables {
		switch hook := table.resolved(); {
		case table == Webhook{}:
		case (table.Secret == "") == (table.SecretEnv == ""), table.URL != "" && table.URLEnv != "":
			return hooks, fmt.Errorf("the webhook of owner %s needs either secret or secret_env, and may have either url or url_env", name)
		case hook.Secret == "":
			return hooks, fmt.Errorf("the webhook of owner %s has no secret; set %s", name, table.SecretEnv)
		case hook.URL == "" && table.URLEnv != "":
			return hooks, fmt.Errorf("the webhook of owner %s has no URL; set %s", name, table.URLEnv)
		default:
			hooks.Owners[name] = hook
		}
	}
	return hooks, nil
}

func (w Webhook) secrets() []string {
	hook := w.resolved()
	secrets := []string{strings.TrimPrefix(hook.Secret, "whsec_")}
	if address, err := url.Parse(hook.URL); err == nil {
		password, _ := address.User.Password()
		secrets = append(secrets, password)
		for part := range strings.FieldsFuncSeq(address.RequestURI(), func(c rune) bool { return strings.ContainsRune("/?&=", c) }) {
			if len(part) >= minURLToken {
				secrets = append(secrets, part)
			}
		}
	}
	return secrets
}
