package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const tokenVariable, databaseVariable = "RSSRUN_TOKEN", "RSSRUN_DATABASE"

// Server is the [server] table: the choices of serve and worker.
type Server struct {
	Listen        string   `toml:"listen"`
	TLSCert       string   `toml:"tls_cert"`
	TLSKey        string   `toml:"tls_key"`
	MaxQueued     int      `toml:"max_queued"`
	WorkspaceRoot string   `toml:"workspace_root"`
	Database      string   `toml:"database"`
	Concurrency   int      `toml:"concurrency"`
	Drain         Duration `toml:"drain"`
	Models        []string `toml:"models"`

	Token  string           `toml:"token"`
	Owners map[string]Owner `toml:"owner"`
}

// An Owner has a token, in the file or in a variable.
type Owner struct {
	Token    string `toml:"token"`
	TokenEnv string `toml:"token_env"`
}

func defaultServer() Server {
	return Server{Listen: "127.0.0.1:8080", MaxQueued: 1000, Concurrency: 16, Drain: Duration{5 * time.Second}}
}

// ServerFlags returns a flag for each key of [Server] but the tokens, for [Server.Resolve].
func ServerFlags() *pflag.FlagSet { return new(defaultServer()).flagSet() }

func (s *Server) flagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("server", pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVar(&s.Listen, "listen", s.Listen, "the `HOST:PORT` to answer on; port 0 takes a free one")
	set.StringVar(&s.WorkspaceRoot, "workspace-root", s.WorkspaceRoot, "the `DIR` that holds the workspaces")
	set.StringVar(&s.TLSCert, "tls-cert", s.TLSCert, "serve HTTPS, with the certificates in a PEM `FILE`")
	set.StringVar(&s.TLSKey, "tls-key", s.TLSKey, "the PEM `FILE` with the certificate's key")
	set.StringVar(&s.Database, "database", s.Database, "keep runs at a postgres:// `URL`; also from "+databaseVariable)
	set.IntVar(&s.Concurrency, "concurrency", s.Concurrency, "drive `N` runs at once")
	set.IntVar(&s.MaxQueued, "max-queued", s.MaxQueued, "let `N` of an owner's runs wait")
	set.Var(&s.Drain, "drain", "on SIGTERM, the `TIME` that runs get to end before they are suspended")
	set.StringSliceVar(&s.Models, "models", s.Models, "let requests and loops choose these `NAMES` too")
	return set
}

// Resolve lays the environment and the flags that were given over the table.
func (s *Server) Resolve(dirs Dirs, flags *pflag.FlagSet) (err error) {
	paths := []*string{&s.WorkspaceRoot, &s.TLSCert, &s.TLSKey}
	for _, path := range paths {
		*path = beside(dirs.File(), *path)
	}
	s.Token, s.Database = cmp.Or(variable(tokenVariable), s.Token), cmp.Or(variable(databaseVariable), s.Database)
	s.flagSet().VisitAll(func(target *pflag.Flag) {
		if given := flags.Lookup(target.Name); given != nil && given.Changed {
			err = errors.Join(err, copyValue(target.Value, given.Value))
		}
	})
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(expandHome(*path))
		}
	}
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
	case s.Drain.Duration < 0:
		return errors.New("drain cannot be negative")
	}
	return nil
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

func (s *Server) secrets(args []string) []string {
	secrets := []string{s.Token}
	for _, owner := range s.Owners {
		secrets = append(secrets, owner.Token, variable(owner.TokenEnv))
	}
	for _, database := range append(flagValues(args, "--database"), variable(databaseVariable), s.Database) {
		if address, err := url.Parse(database); err == nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password, address.Query().Get("password"))
		}
	}
	return secrets
}
