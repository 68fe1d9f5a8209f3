package cli

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/viewer"
)

// minPublicToken is the length below which a token could be guessed over a network.
const minPublicToken = 16

func newServeCommand() *cobra.Command {
	var n node
	cmd := &cobra.Command{
		Use:   "serve --workspace-root DIR",
		Short: "Take runs over HTTP, and drive them",
		Long: `Take runs over HTTP, and drive them. The flags that run has too are the most that a request can get.

Clients send the token from RSSRUN_TOKEN or config.toml. With neither, one is made and printed.`,
		Example: `  rssrun serve --workspace-root ~/workspaces --model MODEL`,
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return n.run(cmd, n.serve) },
	}
	n.declare(cmd)
	return cmd
}

func (n *node) serve(ctx context.Context) error {
	chosen := &n.options.Server
	if chosen.WorkspaceRoot == "" {
		return errors.New("no workspaces; pass --workspace-root DIR, a folder with a folder for each")
	}
	tokens, err := chosen.Tokens(server.DefaultOwner)
	if err != nil {
		return err
	}
	webhooks, err := chosen.Webhooks()
	if err != nil {
		return err
	}
	var made string
	if countOwners(tokens) == 0 {
		made = rand.Text()
		tokens[server.DefaultOwner] = made
	}
	listener, err := n.listen(tokens)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := n.open(ctx, made); err != nil {
		return err
	}
	n.metrics.QueueDepth = func(ctx context.Context) (int, error) { return service.Of(n.host).Backlog(ctx, "") }
	api, err := server.New(server.Options{
		Host: n.host, Queue: n.queue, Tokens: tokens, Workspaces: n.worker.Workspaces, Logger: n.logger,
		Settings: n.worker.Settings, Models: chosen.Models, Tools: n.tools, MaxQueued: chosen.MaxQueued,
		MaxArchiveSize: int64(chosen.MaxArchiveSize), MaxArchiveFiles: chosen.MaxArchiveFiles,
		Quotas: n.worker.Quotas, Retention: chosen.Retention.Duration, Webhooks: webhooks,
		Viewer: viewer.Handler(), Metrics: n.metrics,
	})
	if err != nil {
		return err
	}
	scheme := "http"
	if chosen.TLSCert != "" {
		scheme = "https"
	}
	fmt.Printf("listening on %s://%s\n", scheme, listener.Addr())
	if made != "" {
		fmt.Printf("token: %s\n", made)
	}

	// Clients can follow and stop their runs until the drain is over.
	answering, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	working, quit := context.WithCancel(ctx)
	context.AfterFunc(working, api.Drain)
	served := make(chan error, 1)
	go func() {
		defer quit()
		served <- api.Serve(answering, listener)
	}()
	return n.work(working, func() error {
		hangUp()
		return <-served
	})
}

func countOwners(tokens map[string]string) int {
	if _, found := tokens[server.MetricsReader]; found {
		return len(tokens) - 1
	}
	return len(tokens)
}

func (n *node) listen(tokens map[string]string) (net.Listener, error) {
	chosen := &n.options.Server
	address, err := net.ResolveTCPAddr("tcp", chosen.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen takes HOST:PORT: %w", err)
	}
	for owner, token := range tokens {
		if !address.IP.IsLoopback() && len(token) < minPublicToken {
			return nil, fmt.Errorf("the token of owner %s is too short for a server on a network; use at least %d random characters", owner, minPublicToken)
		}
	}
	if countOwners(tokens) > 1 && !n.options.Sandbox.On {
		n.screen.Warn("with the sandbox off, one owner's commands can reach every other's files")
	}
	var secure *tls.Config
	if chosen.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(chosen.TLSCert, chosen.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	} else if !address.IP.IsLoopback() {
		n.screen.Warn("tokens will cross the network in the clear; pass --tls-cert and --tls-key, unless a proxy adds TLS")
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; --listen takes another address", err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}
