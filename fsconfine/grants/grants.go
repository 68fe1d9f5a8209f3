// Package grants decides what a confined command may reach, and starts a
// sandbox that holds it to that. It finds toolchains by looking at files, and
// never runs one.
package grants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/setting"
)

// Options say what a user has allowed and denied. All paths are absolute.
type Options struct {
	// Workspace is the folder that commands work in.
	Workspace string
	// CacheDir holds one build cache a workspace. Each is a folder whose
	// modification time is its last use. If empty, the cache ends with the run.
	CacheDir string
	// CacheKey, if set, stands for the workspace in the name of its build cache.
	CacheKey string
	// Scratch keeps the home and temporary folders from one sandbox to the next.
	Scratch Scratch
	// LedgerDir is for [gitguard.Open], and must lie in a Private path.
	LedgerDir string
	// Private paths are never reachable, but for Scripts, even inside the workspace or an allowed
	// path. One that is missing, and that a command could make, is made a folder.
	// Toolchains and allowed paths inside a private home folder stay reachable.
	Private []string
	// Draft, if set, is a folder inside a Private path that holds the workspace, and is not private itself.
	Draft string
	// Network lets commands use the host's network.
	Network bool
	// Gate, if set, lets commands without Network reach the hosts that it allows; see [Confinement.WithProxy].
	Gate *egress.Gate
	// Publish lists the ports of the commands' loopback that the host's also has. It needs a Gate.
	Publish []int
	// AllowRead and AllowWrite are more paths that commands may reach.
	AllowRead, AllowWrite []string
	// Scripts are single files that commands may read and run, even inside a Private folder.
	Scripts []string
	// MaxMemory and MaxTempSize are those of [sandbox.Limits], and MaxProcesses that of [sandbox.Config].
	MaxMemory, MaxTempSize int64
	MaxProcesses           int
	// ReadOnly lets commands change only folders that end with the run, and gives them no network,
	// whatever else is set.
	ReadOnly bool
	// Denied, if set, returns the paths that a policy now hides or keeps from being changed.
	// The symlinks on the way to the latter stay in place. It is called before each command.
	Denied func() (hidden, readOnly []string, err error)
	// AwaitDenied, if set, blocks until such paths have changed, and returns them for
	// the commands that are running. If ok is false, it will not tell again.
	AwaitDenied func() (hidden, readOnly []string, ok bool)
	// Notify, if set, is told what was set aside or put back, in lines for the user.
	Notify func(note string)
	// Names says what hints and errors call a setting. If nil, they name Go fields.
	Names setting.Names
}

// A Confinement is a running sandbox, with the folders that were made for it.
type Confinement struct {
	*plan
	sandbox *sandbox.Sandbox
	network network

	mu         sync.Mutex
	closed     bool
	protection atomic.Pointer[sandbox.Protection] // as the sandbox has it
	untold     []string                           // notes that only the user has had
	seenInHome map[string]bool
	patrol     patrol
}

// Start starts a sandbox for commands that would otherwise have env, a list of
// NAME=value. Without a tier, the error is [sandbox.ErrUnavailable].
func Start(ctx context.Context, options Options, env []string) (*Confinement, error) {
	options.Network = options.Network && !options.ReadOnly
	var p *plan
	c := &Confinement{}
	c.protection.Store(&sandbox.Protection{})
	box, err := sandbox.Start(ctx, options.Network, func() (_ sandbox.Config, err error) {
		if p, err = newPlan(options, env); err != nil {
			return sandbox.Config{}, err
		}
		p.config.OnIdle = c.SweepNow
		c.limit(p)
		return p.config, nil
	})
	err = options.explain(err)
	if p == nil {
		return nil, err
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	p.settle(box.Tier())
	c.plan, c.sandbox = p, box
	if err := c.openNetwork(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.untold = c.notify(append(p.missedByGit(), p.missedAbove()...))
	c.newInHome() // the sandbox's own
	if options.AwaitDenied != nil {
		go c.followDenied()
	}
	return c, nil
}

func (o Options) explain(err error) error {
	if errors.Is(err, sandbox.ErrUnavailable) {
		return fmt.Errorf("%w; %s runs them unconfined", err, o.Names.Of("Sandbox.Off"))
	}
	return err
}

// Env returns the environment for commands, which names the private folders.
func (c *Confinement) Env() []string { return c.env.list() }

// Reaches reports whether commands can read one of the host's paths.
func (c *Confinement) Reaches(path string) bool { return c.access(realpath.Of(path)) >= readable }

// Close ends every process, sweeps, and removes the private home and temporary folder,
// unless they are in [Options.Scratch].
// What had to be undone is part of the error, for the user to hear of.
func (c *Confinement) Close() error {
	err := c.sandbox.Close()
	c.network.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.patrol.hooksShared { // the scratch may outlast the sandbox
		err = errors.Join(err, c.shareHooks(nil))
	}
	for _, restored := range c.sandbox.RestoredAtClose() {
		err = errors.Join(err, errors.New(describe(restored)))
	}
	return errors.Join(err, c.close())
}

func (p *plan) close() error {
	err := errors.Join(p.unlockCache(), p.scratch.remove())
	for _, note := range p.git.Close() {
		err = errors.Join(err, errors.New(note))
	}
	return err
}

// A plan is what was decided for one sandbox. Its lists hold real paths.
type plan struct {
	options Options
	homes   []string // by $HOME, then by the account; both are the user's own
	host    variables
	git     *gitguard.Guard
	scratch *scratch
	cache   string
	view

	gitExcludes    string   // the user's own ignore file
	lfsStorage     string   // the user's, if commands cannot reach it
	otherCheckouts []string // round the workspace, in its repository

	stripped map[string]strippedConfig // by path
	late     lateSecrets

	chosen    []string // the workspace and the allowed paths
	forbidden []string // what no option opens
	frozen    []string // what no option makes writable
	rules     map[string]access

	config sandbox.Config
	env    variables
}

func newPlan(options Options, env []string) (*plan, error) {
	p := &plan{options: options, host: parseVariables(env), env: parseVariables(env), rules: map[string]access{}, stripped: map[string]strippedConfig{}}
	p.late.began = time.Now()
	p.homes = realpath.Homes(p.host["HOME"])
	p.options.Workspace = realpath.Of(options.Workspace)
	if workspace := p.options.Workspace; filepath.Dir(workspace) == workspace || slices.Contains(p.homes, workspace) {
		return nil, fmt.Errorf("%s is the home folder or the root, which cannot be a workspace; use a folder inside it", workspace)
	}
	var err error
	if p.git, err = gitguard.Open(p.options.Workspace, options.LedgerDir); err != nil {
		return nil, err
	}
	if p.scratch, err = newScratch(options.Scratch); err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's temporary folder: %w", err)
	}
	if err := p.decide(); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *plan) decide() error {
	secrets := make(chan []string, 1)
	go func() { secrets <- rootSecrets() }() // as slow as all the rest

	var hidden, frozen []string
	var err error
	if p.options.Denied != nil {
		if hidden, frozen, err = p.options.Denied(); err != nil {
			return err
		}
	}
	private := realpath.OfAll(p.options.Private)
	for _, path := range slices.Concat(private, realpath.OfAll(hidden)) {
		if path == p.options.Workspace {
			return fmt.Errorf("commands cannot work in %s, as it is kept from them; use another workspace", path)
		}
		p.rules[path] = concealed
		if !slices.Contains(p.homes, path) {
			p.forbidden = append(p.forbidden, path)
		}
	}

	lastingCache := p.setCacheAside()
	if err := p.openCache(); err != nil {
		return fmt.Errorf("cannot make the workspace's build cache: %w", err)
	}
	p.frozen = realpath.OfAll(frozen)
	p.grantChosen()
	for _, path := range p.options.Scripts {
		if target := realpath.Of(path); p.rules[target] != concealed && !realpath.Within(target, realpath.OfAll(hidden)...) {
			p.add(path, readable)
		}
	}
	p.grantSystem()
	if err := p.grantToolchains(); err != nil {
		return fmt.Errorf("cannot prepare the build cache %s; removing it is safe: %w", p.cache, err)
	}
	if err := p.writeGitConfig(); err != nil {
		return err
	}
	if err := p.wrapGit(); err != nil {
		return err
	}
	maps.Copy(p.env, parseVariables(p.git.Env()))
	for _, path := range private {
		// Left missing, a command could make it, and so configure the next run.
		if !p.options.ReadOnly && p.access(filepath.Dir(path)) == writable && !realpath.Exists(path) {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return fmt.Errorf("cannot keep commands out of %s: %w", path, err)
			}
		}
	}
	for _, path := range <-secrets {
		p.withhold(path)
	}
	p.withholdAroundWorkspace()
	p.showCheckouts()
	p.backTemp()
	p.backHome()
	p.finish(frozen)
	if p.options.ReadOnly {
		p.makeReadOnly(lastingCache)
		p.git.BeginReadOnly()
		p.findLogins()
		return nil
	}
	p.git.Configure(&p.config)
	p.git.Begin(realpath.OfAll(append([]string{p.scratch.dir, cmp.Or(p.options.CacheDir, p.cache)}, p.config.Write...)))
	p.openHooks()
	p.findLogins()
	return nil
}

// grantChosen grants what the user named, and what git needs for the workspace.
func (p *plan) grantChosen() {
	o := p.options
	p.chosen = realpath.OfAll(slices.Concat([]string{o.Workspace}, o.AllowRead, o.AllowWrite))
	for _, path := range []string{o.Workspace, p.cache, p.scratch.home, p.scratch.temp} {
		p.add(path, writable)
	}
	for _, path := range p.git.Writable() {
		p.grant(path, writable)
	}
	for _, path := range o.AllowWrite {
		if realpath.Within(realpath.Of(path), p.frozen...) {
			p.grant(path, readable)
		} else {
			p.grant(path, writable)
		}
	}
	for _, path := range slices.Concat(o.AllowRead, p.git.Readable()) {
		p.grant(path, readable)
	}
}
