package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

const (
	maxCompilerOutput = 16 << 10

	// buildVariables are all that a tool inherits, but for PATH and its language's own.
	buildVariables = `HOME TMPDIR XDG_CONFIG_HOME CONDA_PREFIX ASDF_DATA_DIR MISE_DATA_DIR
		HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
		SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
		SystemRoot USERPROFILE APPDATA LOCALAPPDATA TEMP TMP PATHEXT ComSpec`
)

// run runs a tool in j.dir, confined and with no network. env adds NAME=value
// settings. If the tool fails, the error holds what it printed.
func (j *job) run(ctx context.Context, env []string, argv ...string) error {
	return j.execute(ctx, false, env, argv)
}

// fetch is run with the network. It is for a command that downloads
// dependencies and runs none of their code, nor any of the tree's.
func (j *job) fetch(ctx context.Context, env []string, argv ...string) error {
	return j.execute(ctx, true, env, argv)
}

func (j *job) execute(ctx context.Context, network bool, env, argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	printed := make(chan []byte, 1)
	go func() {
		head, _ := io.ReadAll(io.LimitReader(reader, maxCompilerOutput))
		_, _ = io.Copy(io.Discard, reader)
		printed <- head
	}()

	command := sandbox.Command{Path: path, Argv: argv, Env: env, Dir: j.dir, Stdout: writer, Stderr: writer}
	var ok bool
	if j.options.Unconfined {
		ok, err = j.unconfined(ctx, command)
	} else {
		ok, err = j.confined(ctx, network, command)
	}
	_ = writer.Close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if ok || err != nil {
		return err
	}
	select {
	case output := <-printed:
		return fmt.Errorf("%s failed:\n%s", filepath.Base(argv[0]), j.restorePaths(strings.TrimSpace(string(output))))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// confined gives each command a sandbox of its own, so nothing that one starts
// is there when the next has the network.
func (j *job) confined(ctx context.Context, network bool, command sandbox.Command) (ok bool, err error) {
	ledger := filepath.Join(filepath.Dir(j.folder), "ledger")
	box, err := grants.Start(ctx, grants.Options{
		Workspace: j.folder,
		CacheDir:  filepath.Dir(j.cache),
		CacheKey:  j.cacheKey,
		LedgerDir: ledger,
		Private:   append([]string{filepath.Dir(j.cache)}, j.options.Private...),
		Network:   network,
	}, j.inherited())
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	command.Env = override(box.Env(), command.Env)
	process, err := box.Spawn(command)
	if err != nil {
		return false, err
	}
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	exit, err := process.Wait()
	return exit.Code == 0 && exit.Signal == 0, err
}

func (j *job) unconfined(ctx context.Context, command sandbox.Command) (ok bool, err error) {
	process := exec.CommandContext(ctx, command.Path, command.Argv[1:]...)
	process.Dir, process.Env = command.Dir, override(j.inherited(), command.Env)
	process.Stdout, process.Stderr = command.Stdout, command.Stderr
	err = process.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return false, nil
	}
	return err == nil, err
}

func (j *job) inherited() (env []string) {
	for _, name := range append(strings.Fields(buildVariables), j.source.language.variables...) {
		if value, ok := os.LookupEnv(name); ok && !holdsLogin(value) {
			env = append(env, name+"="+value)
		}
	}
	return append(env, "PATH="+strings.Join(pathFolders(), string(filepath.ListSeparator)))
}

// holdsLogin reports whether a list of proxies, or the like, has a user or password in it.
func holdsLogin(addresses string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(addresses, func(r rune) bool { return r == ',' || r == '|' }), func(address string) bool {
		parsed, err := url.Parse(address)
		return strings.Contains(address, "@") && (err != nil || parsed.User != nil || parsed.Opaque != "")
	})
}

func override(env, settings []string) []string {
	for _, setting := range settings {
		name, _, _ := strings.Cut(setting, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), setting)
	}
	return env
}
