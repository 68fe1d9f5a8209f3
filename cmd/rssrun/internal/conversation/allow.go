package conversation

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/tool"
)

// A Grant is something that the user allows beyond the defaults.
type Grant struct {
	// Kind is one of [GrantKinds].
	Kind string
	// Value is a host, a path, a port, a tool's name, or the start of a command as a shell would read it.
	Value string
}

// GrantKinds lists what can be allowed. A command or a tool is no longer asked about, and the rest open the sandbox.
func GrantKinds() []string { return []string{"host", "read", "write", "port", "command", "tool"} }

// Grants lists what the settings allow, whether a flag, the config or [Conversation.Allow] put it there.
func (c *Conversation) Grants() (grants []Grant) {
	add := func(kind string, values ...string) {
		for _, value := range values {
			grants = append(grants, Grant{kind, value})
		}
	}
	add("host", c.Options.AllowHosts...)
	add("read", c.Options.AllowRead...)
	add("write", c.Options.AllowWrite...)
	for _, port := range c.Options.Publish {
		add("port", strconv.Itoa(port))
	}
	for _, rule := range c.Options.Rules {
		if rule.Verdict == tool.Allow && rule.Argv != nil {
			add("command", strings.Join(rule.Argv, " "))
		} else if rule.Verdict == tool.Allow {
			add("tool", strings.TrimSpace(rule.Tool+" "+rule.Path))
		}
	}
	return grants
}

// Allow adds a grant to the settings of later runs. Rules that deny or ask still come first.
func (c *Conversation) Allow(grant Grant) error { return c.setGrant(grant, true) }

// Revoke takes one of [Conversation.Grants] out of the settings of later runs.
func (c *Conversation) Revoke(grant Grant) error { return c.setGrant(grant, false) }

func (c *Conversation) setGrant(grant Grant, allowed bool) error {
	options := c.Options
	if grant.Value == "" {
		return fmt.Errorf("%s needs a value", grant.Kind)
	}
	changed, err := changeGrant(&options, grant, allowed)
	if err == nil && !changed && !allowed {
		err = fmt.Errorf("%s %s is not among what the settings allow", grant.Kind, grant.Value)
	}
	if err == nil {
		err = options.CheckGrants()
	}
	if err == nil {
		c.Options, c.Task.Settings = options, options.Settings()
		c.applyToSession()
	}
	return err
}

func changeGrant(options *config.Options, grant Grant, allowed bool) (changed bool, err error) {
	switch grant.Kind {
	case "host":
		return include(&options.AllowHosts, grant.Value, allowed), nil
	case "read", "write":
		paths := map[string]*[]string{"read": &options.AllowRead, "write": &options.AllowWrite}[grant.Kind]
		if !allowed && include(paths, grant.Value, false) { // as a flag spelt it
			return true, nil
		}
		path, err := filepath.Abs(PathIn(options.Workspace, grant.Value))
		if err == nil && allowed {
			_, err = os.Stat(path)
		}
		return include(paths, path, allowed), err
	case "port":
		port, err := strconv.Atoi(grant.Value)
		if err != nil {
			return false, errors.New("a port is a number, from 1 to 65535")
		}
		return include(&options.Publish, port, allowed), nil
	case "command":
		argv, err := shell.Split(grant.Value)
		if err != nil || len(argv) == 0 {
			return false, fmt.Errorf("%q is not the start of one command, such as: go test", grant.Value)
		}
		return includeRule(&options.Rules, tool.Rule{Verdict: tool.Allow, Argv: argv}, allowed), nil
	case "tool":
		name, path, _ := strings.Cut(grant.Value, " ")
		return includeRule(&options.Rules, tool.Rule{Verdict: tool.Allow, Tool: name, Path: strings.TrimSpace(path)}, allowed), nil
	}
	return false, fmt.Errorf("%q is not one of %s", grant.Kind, strings.Join(GrantKinds(), ", "))
}

func include[T comparable](list *[]T, item T, wanted bool) (changed bool) {
	return includeFunc(list, item, wanted, func(other T) bool { return other == item })
}

func includeRule(rules *[]tool.Rule, rule tool.Rule, wanted bool) (changed bool) {
	return includeFunc(rules, rule, wanted, func(other tool.Rule) bool {
		if !wanted && rule.Argv != nil { // the config's may name the tool as well
			other.Tool = ""
		}
		return other.String() == rule.String()
	})
}

// includeFunc puts an item in a list or takes it out, and leaves the old list's memory alone.
func includeFunc[T any](list *[]T, item T, wanted bool, same func(T) bool) (changed bool) {
	if slices.ContainsFunc(*list, same) == wanted {
		return false
	}
	if *list = slices.DeleteFunc(slices.Clone(*list), same); wanted {
		*list = append(*list, item)
	}
	return true
}

// PathIn resolves a path that the user typed: ~ is their home, and a relative one starts at dir.
func PathIn(dir, path string) string {
	if path = config.ExpandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
