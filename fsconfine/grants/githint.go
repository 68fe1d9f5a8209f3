package grants

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

// GitFileHint returns a line for a command that failed to replace or copy one of git's files, of which it sees a stand-in.
// Such a complaint often names only a temporary file.
func (c *Confinement) GitFileHint(command, output string) string {
	for line := range strings.Lines(strings.ToLower(output)) {
		if c.sandbox.Tier() == sandbox.TierSeatbelt {
			if hint := deniedLoginHint(c.protection.Load().Copies, line); hint != "" {
				return hint
			}
		}
		switch {
		case c.options.ReadOnly:
		case containsAny(line, "resource busy", "ebusy") && (strings.Contains(line, ".git/config") || strings.Contains(line, "cannot rename") && strings.Contains(command, ".git/config")):
			return configHint
		case containsAny(line, "read-only file system", "erofs", "resource busy", "ebusy") && strings.Contains(line, ".git/hooks"):
			return "git's hooks are protected from commands, since the user's git would run them, and no setting opens it; those that are installed still run, and the user can install one outside the sandbox"
		}
		if c.config.ServeCopies && strings.Contains(line, ".git/") && containsAny(line, "replaced while being copied", "file shrank by") {
			return "that file holds a login, so the sandbox shows a copy without it; leave .git out, use git clone, or copy the file with cat"
		}
	}
	return ""
}

const configHint = "the sandbox keeps .git/config from being replaced; use git config, or git -c for one command, or ask the user to change it"

// GitHint returns a line that says why git failed, if a command's output shows that the sandbox is the cause.
func (c *Confinement) GitHint(output string) string {
	var complaints strings.Builder
	for line := range strings.Lines(output) {
		if word, _, _ := strings.Cut(line, ": "); word == "error" || word == "fatal" || word == "warning" || word == "mv" ||
			strings.HasPrefix(word, "git@") || strings.HasPrefix(word, "Host key") {
			complaints.WriteString(line)
		}
	}
	output = strings.ToLower(complaints.String())
	outer := c.git.Readable()
	switch {
	case containsAny(output, "gpg failed to sign", "unable to sign the tag", "user.signingkey or gpg.ssh.defaultkeycommand", "user.signingkey needs to be set"):
		return "git is set to sign, and the sandbox keeps the user's keys from commands; ask the user to commit, or whether to do it unsigned, with --no-gpg-sign"
	case containsAny(output, "could not read username for", "could not read password for", "permission denied (publickey", "host key verification failed"):
		return "the sandbox keeps the user's git logins and SSH keys from commands; the user can fetch or push outside it"
	case containsAny(output, ".git/config", "config file") && containsAny(output, "resource busy", "read-only file system") && !c.options.ReadOnly:
		return configHint
	case c.lfsStorage != "" && containsAny(output, "filter 'lfs' failed", "filter lfs failed"):
		return fmt.Sprintf("git-lfs keeps its files in %q, outside the sandbox; the user can allow it with %s", c.lfsStorage, c.options.Names.Of("Sandbox.AllowWrite"))
	case len(c.git.Checkouts()) > 0 && strings.Contains(output, "validation failed") && strings.Contains(output, "is not a .git file"):
		return "the sandbox keeps other worktrees from commands; the user can move or remove one outside it"
	case c.git.Closed() != "" && containsAny(output, "not a git repository", filepath.Join(strings.ToLower(c.git.Closed()), ".git")):
		return fmt.Sprintf("the workspace lies in the repository at %q, which holds the user's home or temporary folder and so is closed to commands; "+
			"the user can run git outside the sandbox, or give the workspace a repository of its own with git init", c.git.Closed())
	case len(outer) > 0 && strings.Contains(output, ": "+takenBackAdvice):
		return fmt.Sprintf("git had to change files outside the workspace, so it was stopped; the user can run it, or allow it with %s for %q",
			c.options.Names.Of("Sandbox.AllowWrite"), outer[0])
	case len(outer) > 0 && !c.options.ReadOnly && containsAny(output, "error: unable to unlink", "warning: unable to unlink", "error: unable to create file", "fatal: cannot create directory at") &&
		containsAny(output, "read-only file system", "permission denied"):
		return fmt.Sprintf("git could not update files outside the workspace, so check git status; the user can allow it with %s for %q",
			c.options.Names.Of("Sandbox.AllowWrite"), outer[0])
	}
	return ""
}
