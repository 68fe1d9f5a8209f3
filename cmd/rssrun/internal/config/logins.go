package config

import (
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rssrun/rssrun/tool/mcp"
)

// WithLogin lets an MCP server use the user's login. file is the --mcp-config file that names it, if one does.
func (o *Options) WithLogin(server mcp.Server, name, file string) mcp.Server {
	if o.Dirs.State == "" {
		return server
	}
	words := []string{"rssrun", "mcp", "login"}
	if file != "" {
		words = append(words, "--mcp-config", file)
	}
	if strings.HasPrefix(name, "-") {
		words = append(words, "--")
	}
	words = append(words, name)
	for i, word := range words {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only on a NUL, which no command can hold
	}
	server.OAuth.Dir, server.OAuth.LoginCommand = filepath.Join(o.Dirs.State, "mcp-logins"), strings.Join(words, " ")
	return server
}

// AddMCPFlags declares only the flag that names more MCP servers.
func AddMCPFlags(to *pflag.FlagSet) *Flags {
	flags := newFlags(&Options{})
	flag := flags.set.Lookup("mcp-config")
	flag.Usage = "also read the MCP servers in a JSON `FILE`; can be repeated"
	to.AddFlag(flag)
	return flags
}
