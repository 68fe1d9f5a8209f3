package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/tool/mcp"
)

const loginTimeout = 10 * time.Minute

type mcpCommand struct {
	flags             *config.Flags
	asJSON, noBrowser bool
}

func newMCPCommand() *cobra.Command {
	c := &mcpCommand{}
	list := &cobra.Command{
		Use:   "list",
		Short: "Connect to each MCP server, and show its tools and its login",
		Args:  takes(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return untilSignal(cmd, c.list) },
	}
	list.Flags().BoolVar(&c.asJSON, "json", false, "print a line of JSON for each server")
	login := &cobra.Command{
		Use:   "login SERVER",
		Short: "Log in to an MCP server with OAuth, in a browser",
		Long: `Log in to an MCP server with OAuth, in a browser. SERVER is its name or its URL.

If the browser is on another machine, it ends on a page that does not load. Paste that page's address here.
Runs then use the login and refresh it. Log in again when a server asks for more scopes.`,
		Args: takes("SERVER"), ValidArgsFunction: c.completeServer, RunE: c.withServer(c.login),
	}
	login.Flags().BoolVar(&c.noBrowser, "no-browser", false, "only print the address to open")
	logout := &cobra.Command{
		Use:   "logout SERVER",
		Short: "Delete and revoke the tokens of an MCP server, given its name or its URL",
		Args:  takes("SERVER"), ValidArgsFunction: c.completeServer, RunE: c.withServer(logOut),
	}
	cmd := &cobra.Command{Use: "mcp", Short: "List MCP servers, and log in to them"}
	c.flags = config.AddMCPFlags(cmd.PersistentFlags())
	cmd.AddCommand(list, login, logout)
	return cmd
}

func (c *mcpCommand) servers() (config.Options, map[string]mcp.Server, error) {
	options, err := config.Load(c.flags)
	if err != nil {
		return options, nil, err
	}
	servers, err := options.MCPServers()
	return options, servers, err
}

func (c *mcpCommand) completeServer(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	_, servers, _ := c.servers()
	maps.DeleteFunc(servers, func(_ string, server mcp.Server) bool { return server.URL == "" || len(args) > 0 })
	return slices.Sorted(maps.Keys(servers)), cobra.ShellCompDirectiveNoFileComp
}

// withServer calls use with the server that a command's argument names.
func (c *mcpCommand) withServer(use func(ctx context.Context, name string, server mcp.Server) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		options, servers, err := c.servers()
		if err != nil {
			return err
		}
		name := args[0]
		server, known := servers[name]
		if address, err := url.Parse(name); !known && err == nil && address.Host != "" {
			name, server = address.Host, options.WithLogin(mcp.Server{URL: name}, name, "") // the rest of it may hold a key
		} else if !known {
			return fmt.Errorf("there is no MCP server %q; those in %s are: %s. Name another file with --mcp-config, or give the server's URL",
				name, strings.Join(append([]string{options.Dirs.File()}, options.MCPConfig...), " and "),
				cmp.Or(strings.Join(slices.Sorted(maps.Keys(servers)), ", "), "none"))
		}
		return untilSignal(cmd, func(ctx context.Context) error {
			err := use(ctx, name, server)
			if err != nil && ctx.Err() != nil {
				return &exitError{status: exitCancelled}
			}
			return failed(err)
		})
	}
}

func (c *mcpCommand) login(ctx context.Context, name string, server mcp.Server) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errors.New("the browser did not return within 10 minutes"))
	defer cancel()
	screen := display.NewScreen(os.Stderr)
	err := mcp.Login(ctx, name, server, func(address string, paste func(string) error) {
		if !c.noBrowser && openBrowser(address) {
			screen.Note("Log in to %s in your browser. If it did not open, go to:", name)
		} else {
			screen.Note("To log in to %s, open this address in a browser:", name)
		}
		screen.Note("\n%s\n", address)
		screen.Note("If the browser ends on a page that does not load, paste that page's address here.")
		go readRedirect(screen, paste)
	})
	if err != nil {
		return err
	}
	screen.Note("Logged in to %s%s.", name, joinAfter(", with the scopes ", server.LoginState().Scopes))
	return nil
}

// readRedirect passes on lines until one is taken.
func readRedirect(screen *display.Screen, paste func(string) error) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		err := paste(lines.Text())
		if err == nil {
			return
		}
		screen.Warn(err.Error())
	}
}

func logOut(ctx context.Context, name string, server mcp.Server) error {
	screen := display.NewScreen(os.Stderr)
	switch deleted, err := mcp.Logout(ctx, name, server); {
	case !deleted && err != nil:
		return err
	case !deleted:
		screen.Note("There was no login to %s.", name)
	case err != nil:
		screen.Warn(err.Error())
	default:
		screen.Note("Logged out of %s.", name)
	}
	return nil
}

// A serverState is a line of `rssrun mcp list --json`.
type serverState struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport"`
	State     string   `json:"state"`
	Tools     []string `json:"tools"`
	Error     string   `json:"error,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	mcp.LoginState
}

func (c *mcpCommand) list(ctx context.Context) error {
	options, servers, err := c.servers()
	if err != nil {
		return err
	}
	screen := display.NewScreen(os.Stderr)
	if len(servers) == 0 {
		screen.Note("There are no MCP servers. Name them in %s, or pass --mcp-config FILE.", options.Dirs.File())
		return nil
	}
	screen.Wait("connecting to " + english.Plural(len(servers), "MCP server", ""))
	states := make([]serverState, len(servers))
	var trying sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		server.ScratchDir = filepath.Join(options.Dirs.Cache, "mcp")
		trying.Go(func() { states[i] = tryServer(ctx, name, server) })
	}
	trying.Wait()
	if screen.Rest(); ctx.Err() != nil {
		return &exitError{status: exitCancelled}
	}
	if !c.asJSON {
		return failed(writeServersTable(screen, states))
	}
	for _, state := range states {
		if err := printJSON(state); err != nil {
			return failed(err)
		}
	}
	return nil
}

func tryServer(ctx context.Context, name string, server mcp.Server) serverState {
	state := serverState{Name: name, Transport: "stdio", State: "ready", Tools: []string{}}
	if server.URL != "" {
		state.Transport = "http"
	}
	switch set, err := mcp.Connect(ctx, map[string]mcp.Server{name: server}); {
	case errors.Is(err, mcp.ErrNeedsLogin):
		state.State, state.Error = "needs_login", err.Error()
	case err != nil:
		state.State, state.Error = "failed", err.Error()
	default:
		for _, offered := range set.Tools() {
			state.Tools = append(state.Tools, offered.Name)
		}
		state.Warnings = set.Warnings()
		_ = set.Close() // how a server exits says nothing about its use
	}
	if server.Disabled {
		state.State = "disabled"
	}
	state.LoginState = server.LoginState()
	return state
}

func writeServersTable(screen *display.Screen, states []serverState) error {
	rows := table{{"SERVER", "TRANSPORT", "STATE", "TOOLS", "LOGIN"}}
	for _, state := range states {
		tools, login := "-", "-"
		if state.State == "ready" {
			tools = strconv.Itoa(len(state.Tools))
		}
		if state.LoggedIn {
			login = "logged in" + joinAfter(": ", state.Scopes) + joinAfter("; lacks ", state.MissingScopes)
		}
		rows.add(display.Line(state.Name, titleWidth), state.Transport, strings.ReplaceAll(state.State, "_", " "), tools, display.Line(login, 2*titleWidth))
	}
	err := rows.print()
	for _, state := range states {
		for _, warning := range state.Warnings {
			screen.Warn(warning)
		}
		if state.Error != "" {
			screen.Warn(state.Error)
		}
	}
	return err
}

// joinAfter returns words after a lead, or nothing if there are none.
func joinAfter(lead string, words []string) string {
	if len(words) == 0 {
		return ""
	}
	return lead + strings.Join(words, " ")
}
