package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/ui"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/viewer"
)

type uiCommand struct {
	taskFlags
	port      uint16
	noBrowser bool
}

func newUICommand() *cobra.Command {
	var c uiCommand
	cmd := &cobra.Command{
		Use:   "ui [PROGRAM]",
		Short: "Open your runs in a browser, and start more",
		Long: `Open the web page on your own runs, for this machine only. A task that you start there is one of
"rssrun run", with these flags and your config.toml. Another run goes on only if you answer or resume it.
PROGRAM defaults to ` + conversation.DefaultProgram + `.`,
		Example: `  rssrun ui
  rssrun ui --mode ask --port 8080 --no-browser`,
		Args: takesAtMostOne,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return untilSignal(cmd, func(ctx context.Context) error { return c.execute(ctx, cmd) })
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Uint16Var(&c.port, "port", 0, "listen on `PORT` of 127.0.0.1, and not on a free one")
	cmd.Flags().BoolVar(&c.noBrowser, "no-browser", false, "only say where the page is")
	c.options = config.AddFlags(cmd.Flags())
	cmd.Flags().Lookup("workspace").Usage = "offer `DIR` first, and not the current folder"
	return cmd
}

func (c *uiCommand) execute(ctx context.Context, cmd *cobra.Command) error {
	options, err := config.Load(c.options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(c.port))))
	if err != nil {
		return fmt.Errorf("%w; --port takes another", err)
	}
	defer listener.Close()
	signIn := &ui.SignIn{Address: fmt.Sprintf("http://%s/", listener.Addr()), Token: rand.Text()}
	h, err := openHost(ctx, func(with *host.Options) { with.Secrets = append(options.Secrets(), signIn.Token) })
	if err != nil {
		return err
	}
	driver := c.newDriver(cmd, h, options)
	defer driver.Wait()
	defer h.Close() // which suspends the runs that the page has under way
	api, err := server.NewLocal(h, driver, signIn.Token, signIn.Before(viewer.Handler()), driver.Logger)
	if err != nil {
		return err
	}

	private, err := os.MkdirTemp(options.Dirs.State, "ui-") // no command can read the state folder
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	signIn.File = filepath.Join(private, "sign-in.html")
	link, err := signIn.Open()
	if err != nil {
		return err
	}
	fmt.Printf("listening on %s\nto sign in, open %s\n", signIn.Address, signIn.File)
	if display.IsTerminal(os.Stdout) { // anything else may be a log
		fmt.Printf("or, once, %s\n", link)
	}
	if !c.noBrowser {
		openBrowser(signIn.File)
	}
	return failed(api.Serve(ctx, listener))
}

func (c *uiCommand) newDriver(cmd *cobra.Command, h *host.Host, options config.Options) *ui.Driver {
	driver := &ui.Driver{Host: h, Options: options, Program: conversation.DefaultProgram, Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	if cmd.Flags().NArg() > 0 {
		driver.Program = cmd.Flags().Arg(0)
	}
	driver.Settle = func(ctx context.Context, last string) (config.Options, error) { return c.settle(ctx, h, last) }
	driver.Restore = func(ctx context.Context, id string) (config.Options, error) {
		// This command's flags are for new runs, and must not widen what a stored one may do.
		return optionsAfter(ctx, h, id, config.AddOverrides(pflag.NewFlagSet("", pflag.ContinueOnError)), config.Restore)
	}
	return driver
}
