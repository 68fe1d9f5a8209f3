package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

const tokenVariable, databaseVariable = "RSSRUN_TOKEN", "RSSRUN_DATABASE"

// Server is the [server] table: the choices of serve and worker.
type Server struct {
	Listen          string   `toml:"listen" help:"the {HOST:PORT} to answer on; port 0 takes a free one"`
	WorkspaceRoot   string   `toml:"workspace_root" path:"yes" help:"the {DIR} that holds the workspaces"`
	TLSCert         string   `toml:"tls_cert" path:"yes" help:"serve HTTPS, with the certificates in a PEM {FILE}"`
	TLSKey          string   `toml:"tls_key" path:"yes" help:"the PEM {FILE} with the certificate's key"`
	Database        string   `toml:"database" help:"keep runs at a postgres:// {URL}; also from RSSRUN_DATABASE"`
	Concurrency     int      `toml:"concurrency" help:"drive {N} runs at once"`
	MaxQueued       int      `toml:"max_queued" help:"let each owner queue {N} runs"`
	MaxArchiveSize  Size     `toml:"max_archive_size" help:"the {SIZE} that an uploaded workspace may unpack to"`
	MaxArchiveFiles int      `toml:"max_archive_files" help:"let an uploaded workspace have {N} files, folders and links"`
	Retention       Duration `toml:"retention" zero:"keeps them" help:"delete runs this {TIME} after they end, such as 30d; 0 keeps them"`
	Drain           Duration `toml:"drain" help:"on SIGTERM, the {TIME} that runs get to end before they are suspended"`
	Models          []string `toml:"models" commas:"yes" help:"let requests and loops choose these {NAMES} too"`
	WebhookHosts    []string `toml:"webhook_hosts" commas:"yes" help:"let webhooks go to these {HOSTS}"`

	Token   string           `toml:"token"`
	Owners  map[string]Owner `toml:"owner"`
	Quota   Quota            `toml:"quota"`
	Webhook Webhook          `toml:"webhook"`
}

// An Owner has a token, in the file or in a variable.
type Owner struct {
	Token    string  `toml:"token"`
	TokenEnv string  `toml:"token_env"`
	Quota    Quota   `toml:"quota"`
	Webhook  Webhook `toml:"webhook"`
}

func defaultServer() Server {
	return Server{Listen: "127.0.0.1:8080", MaxQueued: 1000, MaxArchiveSize: 2 << 30, MaxArchiveFiles: 250_000, Concurrency: 16, Drain: Duration{5 * time.Second}}
}

// Resolve lays the environment and the flags that were given over the table.
func (s *Server) Resolve(dirs Dirs, flags *Flags) (err error) {
	mapPaths(s, func(path string) string { return beside(dirs.File(), path) })
	s.Token, s.Database = cmp.Or(variable(tokenVariable), s.Token), cmp.Or(variable(databaseVariable), s.Database)
	flags.copyTo(s)
	mapPaths(s, func(path string) string {
		if path != "" && err == nil {
			path, err = filepath.Abs(path)
		}
		return path
	})
	return cmp.Or(err, s.check())
}

func (s *Server) check() error {
	switch {
	case s.Listen == "":
		return errors.New("listen is empty; it takes HOST:PORT")
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("tls-cert and tls-key go together")
	case s.Database != "" && !strings.HasPrefix(s.Database, "postgres://") && !strings.HasPrefix(s.Database, "postgresql://"):
		return errors.New("database takes a postgres:// URL; leave it out for the embedded store")
	case s.Concurrency < 0, s.Concurrency == 0 && s.Database == "":
		return errors.New("concurrency must be at least 1; 0 leaves the runs to workers, which needs --database")
	case s.MaxQueued < 1:
		return errors.New("max-queued must be at least 1")
	case s.MaxArchiveSize < 1 || s.MaxArchiveFiles < 1:
		return errors.New("max-archive-size and max-archive-files must be at least 1")
	}
	return checkNotNegative(s)
}

// Tokens returns the tokens by owner, with the server's own, if it has one, under the given name.
func (s *Server) Tokens(unnamed string) (map[string]string, error) {
	tokens := map[string]string{}
	if s.Token != "" {
		tokens[unnamed] = s.Token
	}
	for name, owner := range s.Owners {
		switch tokens[name] = cmp.Or(owner.Token, variable(owner.TokenEnv)); {
		case name == unnamed:
			return nil, fmt.Errorf("owner %s: that is the owner of %s; choose another name", name, tokenVariable)
		case (owner.Token == "") == (owner.TokenEnv == ""):
			return nil, fmt.Errorf("owner %s needs either token or token_env", name)
		case tokens[name] == "":
			return nil, fmt.Errorf("owner %s has no token; set %s", name, owner.TokenEnv)
		}
	}
	return tokens, nil
}

func (s *Server) secrets() []string {
	secrets := append(s.Webhook.secrets(), s.Token)
	for _, owner := range s.Owners {
		secrets = append(secrets, owner.Token, variable(owner.TokenEnv))
		secrets = append(secrets, owner.Webhook.secrets()...)
	}
	for _, database := range []string{variable(databaseVariable), s.Database} {
		if address, err := url.Parse(database); err == nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password, address.Query().Get("password"))
		}
	}
	return secrets
}
