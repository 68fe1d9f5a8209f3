// Package workspace opens a run's folder: its tools, what stays out of their reach, and
// what the model is told about the place. It writes nothing to the journal.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/pathrules"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
	"github.com/rssrun/rssrun/tool/files"
)

// A Host is what all the workspaces of a host share.
type Host struct {
	StateDir, CacheDir string
	Private            []string
	Names              setting.Names
	// SandboxTier is one that this machine is sure to offer, found when first needed. Commands may get a better one.
	SandboxTier func() sandbox.Tier
}

// BuildCaches is the folder that holds what commands cache, for each workspace.
func BuildCaches(cacheDir string) string { return filepath.Join(realpath.Of(cacheDir), "workspaces") }

// Options say what one run gets.
type Options struct {
	Run string
	// Scratch says whose home and temporary folders commands get. With the zero value, they end with the sandbox.
	Scratch state.Scratch
	// Session, if set, has the processes of the runs before, and keeps this one's.
	Session *Session
	// Settings have their paths made absolute by [Open].
	Settings *api.Settings
	// Draft, if set, is where the run works in place of the settings' workspace.
	Draft     *draft.Draft
	Artifacts *artifacts.Scope
	Redactor  *redact.Redactor
	// EndLock and MayStart are as in [command.Options].
	EndLock  func() *os.File
	MayStart func() error
	// Tools join the built-in ones. If Only is not nil, the run gets just those that it names.
	Tools []tool.Tool
	Only  []string
	// Stored are the tools that the run started with, if it has started.
	Stored []tool.Spec
	// GrantedHosts join those that the settings allow, and NetworkApprover, if set, decides on others.
	GrantedHosts    []string
	NetworkApprover api.NetworkApprover
}

// A Workspace is everything through which a run touches the world. If the run has
// no folder, that is only the tools of its task.
type Workspace struct {
	Tools *tool.Registry
	// Policy is that of the settings, with symlinks followed when first needed.
	Policy func() tool.Policy

	host     *Host
	redactor *redact.Redactor

	root       *fsconfine.Root // nil, like the rest, without a folder
	boundary   *boundary
	data       *files.Data
	commands   *command.Runner
	writable   []string               // the workspace, and the paths that the user has opened
	repository *repository.Repository // nil if there is none
	gate       *egress.Gate           // nil if commands have all of the network, or must have none
	notices    *notices
	session    *Session // nil if its processes end with it
	run        string
	warned     map[string]bool

	hookScripts map[string]hookScript // by their names in an argv
	hookReads   []string              // those that the sandbox must be opened for
	onlyRead    bool                  // commands run in a read-only sandbox
}

// Open checks the settings, and gives a run its tools. It starts no process.
func Open(host *Host, options Options) (_ *Workspace, err error) {
	if err := settings.Check(options.Settings); err != nil {
		return nil, err
	}
	policy := options.Settings.Policy
	w := &Workspace{Policy: func() tool.Policy { return policy }, host: host, redactor: options.Redactor, notices: &notices{}, warned: map[string]bool{}}
	if err := options.Session.enter(w, options); err != nil {
		return nil, err
	}
	var tools []tool.Tool
	if options.Settings.Workspace != "" {
		if tools, err = w.openFolder(options); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	if len(options.Settings.Paths) == 0 { // only the file tools can be held to them
		tools = append(tools, options.Tools...)
	}
	if options.Only != nil {
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return !slices.Contains(options.Only, t.Name) })
	}
	if options.Stored != nil {
		tools = tool.Restore(options.Stored, tools)
	} else {
		tools = tool.PlanOnDemand(tools, policy)
	}
	tool.ConnectSearch(tools, policy)
	if w.Tools, err = tool.NewRegistry(tools...); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// openFolder returns the built-in tools.
func (w *Workspace) openFolder(options Options) (tools []tool.Tool, err error) {
	given := options.Settings
	if options.Draft != nil {
		if given, err = inDraft(options.Draft, given); err != nil {
			return nil, err
		}
	}
	if w.root, err = fsconfine.Open(given.Workspace); err != nil {
		return nil, err
	}
	dir := w.root.Dir()
	given.Workspace = dir
	if w.boundary, err = newBoundary(w.host, dir, w.findHookScripts(given, options.Draft), options.Draft); err != nil {
		return nil, err
	}
	if s := w.session; s != nil && s.finder != nil { // the open sandbox goes by these
		w.boundary.finder, w.gate = s.finder, s.gate
	}
	w.root.Guard = w.boundary.guard
	confinement, err := w.confine(&given.Sandbox, given.Policy.Mode)
	if err != nil {
		return nil, err
	}
	if scratch := options.Scratch; scratch.Name != "" {
		confinement.Scratch = grants.Scratch{Dir: filepath.Join(Scratches(w.host.StateDir), scratch.Name), Key: grants.CacheName(string(scratch.Seed))}
	}
	w.openGate(confinement, given, options)
	policy, limit := given.Policy, given.Limits.MaxToolOutputBytes
	w.Policy = sync.OnceValue(func() tool.Policy { return pathrules.AskAboutTargets(dir, policy) })
	commands := command.Options{
		Root: w.root, Artifacts: options.Artifacts, MaxOutputBytes: limit, Redactor: w.redactor, Env: lookUp(given.Env), Sandbox: confinement, Names: w.host.Names,
		EndLock: options.EndLock, MayStart: options.MayStart,
	}
	if w.session != nil {
		commands.Processes = &w.session.processes
	}
	w.writable = append([]string{dir}, given.Sandbox.AllowWrite...)
	home, _ := os.UserHomeDir()
	ceilings := realpath.Homes(home)
	if d := options.Draft; d != nil {
		keepToDraft(&commands, d)
		w.writable, ceilings = append(w.writable, d.Workspace), append(ceilings, filepath.Dir(d.Root()))
	}
	if given.Sandbox.Off {
		commands.Sandbox = nil
	}
	if w.commands = command.New(commands); len(given.Paths) == 0 {
		w.root.GuardOutside = w.boundary.guardOutside(*confinement, w.commands.Env)
	}
	w.repository = repository.Find(repository.Options{Workspace: dir, Homes: ceilings, Writable: w.writable, Scratch: realpath.Of(w.host.CacheDir)})
	reach := files.Options{Root: w.root, Artifacts: options.Artifacts, MaxOutputBytes: limit, Redactor: w.redactor, Policy: w.Policy, Names: w.host.Names}
	tools, w.data = files.Tools(reach), files.NewData(reach)
	if len(given.Paths) == 0 {
		tools = append(tools, w.commandTools(given)...)
	}
	return tools, nil
}

// confine says what commands may reach in a sandbox. The file tools go by it even if that is off.
func (w *Workspace) confine(box *api.Sandbox, mode tool.Mode) (*grants.Options, error) {
	if err := resolveAllowed(box); err != nil {
		return nil, err
	}
	bounds := w.boundary
	box = sandboxIn(mode, box)
	return &grants.Options{
		ReadOnly: mode == tool.ReadOnlyMode, MaxMemory: box.MaxMemory, MaxTempSize: box.MaxTempSize, MaxProcesses: box.MaxProcesses,
		Workspace: bounds.workspace, CacheDir: BuildCaches(w.host.CacheDir), LedgerDir: filepath.Join(w.host.StateDir, "git"), Private: bounds.private,
		Network: box.Network, AllowRead: box.AllowRead, Scripts: w.hookReads, AllowWrite: box.AllowWrite, Names: w.host.Names,
		Denied: func() (hidden, readOnly []string, err error) {
			denied := bounds.finder.DeniedToCommands(slices.Concat(box.AllowRead, box.AllowWrite))
			return denied.Hidden, slices.Concat(denied.ReadOnly, denied.Links), nil
		},
		AwaitDenied: func() (hidden, readOnly []string, ok bool) {
			denied, ok := bounds.finder.Await()
			return denied.Hidden, slices.Concat(denied.ReadOnly, denied.Links), ok
		},
		Notify: w.notices.add,
	}, nil
}

// resolveAllowed checks the paths that the user has opened, and makes them real.
func resolveAllowed(box *api.Sandbox) error {
	for _, allowed := range []*[]string{&box.AllowRead, &box.AllowWrite} {
		*allowed = slices.Clone(*allowed)
		for i, path := range *allowed {
			if _, err := os.Stat(path); err != nil && !box.Off {
				return fmt.Errorf("cannot let commands reach %q: %w", path, errors.Unwrap(err))
			}
			(*allowed)[i] = realpath.Of(path)
		}
	}
	return nil
}

// Dir returns the workspace's real path, or "" if the run has none.
func (w *Workspace) Dir() string {
	if w.root == nil {
		return ""
	}
	return w.root.Dir()
}

// Working reports whether a command of the run is still running. It is safe for concurrent use.
func (w *Workspace) Working() bool { return w.commands != nil && w.commands.Working() }

// PrivateIn returns the real paths inside a workspace that are no run's business.
func (h *Host) PrivateIn(dir string) []string {
	home, _ := os.UserHomeDir()
	private := slices.Concat(realpath.Homes(home), realpath.OfAll(append([]string{h.StateDir, h.CacheDir}, h.Private...)))
	return slices.DeleteFunc(private, func(path string) bool { return !realpath.Within(path, dir) })
}

// Delegable resolves a path that the run can read, and so may give to a child.
func (w *Workspace) Delegable(path string) (resolved string, ok bool) {
	if w.root == nil {
		return "", false
	}
	resolved, err := w.root.Resolve(path)
	return resolved, err == nil && w.root.Guard(resolved, fsconfine.Read) == nil && withinPaths(resolved, w.boundary.paths)
}

// Close ends the run's processes, or leaves them to its session. A nil Workspace has none.
func (w *Workspace) Close() (err error) {
	if w == nil {
		return nil
	}
	if w.commands != nil {
		err = w.commands.Close()
	}
	if w.session != nil {
		w.session.leave(w)
	} else if w.boundary != nil {
		w.boundary.finder.Close()
	}
	if w.root == nil {
		return nil
	}
	for _, notice := range w.Notices() {
		err = errors.Join(err, errors.New(notice))
	}
	return errors.Join(err, w.root.Close())
}

func lookUp(names []string) (entries []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}
