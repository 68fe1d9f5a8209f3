package repository

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Status says whether a repository has uncommitted changes. Untracked files count, and edits inside a submodule do not.
type Status string

// The statuses.
const (
	Clean   Status = "clean"
	Changed Status = "changed"
	Unknown Status = "unknown"
)

// A State is where a repository stands.
type State struct {
	Status Status
	// Branch is the one that is checked out or being rebased. It is untrusted text.
	Branch string
	// Commit is the start of HEAD's id, if that is detached.
	Commit string
	// Operation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
	Operation string
}

// State reads where the repository stands. Only the Status needs git, and it is
// Unknown if git is missing, fails, or has not answered when ctx ends.
func (r *Repository) State(ctx context.Context) State {
	state := State{Status: Unknown}
	if r.gitDir == "" {
		return state
	}
	state.Operation = r.operation()
	state.setHead(readLine(r.gitDir, "HEAD"))
	if g, err := r.openGit(ctx); err == nil {
		defer g.close()
		state.readStatus(ctx, g)
	}
	if state.Operation == "rebase" {
		state.setHead("ref: " + readLine(r.gitDir, "rebase-merge/head-name") + readLine(r.gitDir, "rebase-apply/head-name"))
	}
	return state
}

// Tracks reports whether git is known to track a real path.
func (r *Repository) Tracks(ctx context.Context, path string) bool {
	g, err := r.openGit(ctx)
	if err != nil {
		return false
	}
	defer g.close()
	_, err = g.run(ctx, "", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path)
	return err == nil
}

func (r *Repository) operation() string {
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(r.gitDir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return ""
}

func (s *State) setHead(head string) {
	const placeholder = ".invalid" // in HEAD, where refs are kept in a reftable
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != placeholder {
		s.Branch = branch
	} else if (len(head) == 40 || len(head) == 64) && strings.Trim(head, "0123456789abcdef") == "" {
		s.Commit = head[:12]
	}
}

func (s *State) readStatus(ctx context.Context, g *git) {
	// To look inside a submodule, git would start itself there, under that one's settings.
	records, err := g.run(ctx, "", "status", "--porcelain=v2", "-z", "--branch", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil {
		return
	}
	var commit, branch string
	var edited []string
	s.Status = Clean
	for _, record := range records {
		if id, ok := strings.CutPrefix(record, "# branch.oid "); ok {
			commit = id
		} else if name, ok := strings.CutPrefix(record, "# branch.head "); ok {
			branch = name
		} else if fields := strings.SplitN(record, " ", 9); g.hasFilters && len(fields) == 9 && fields[0] == "1" && fields[1] == ".M" {
			edited = append(edited, fields[8])
		} else if !strings.HasPrefix(record, "#") {
			s.Status = Changed
		}
	}
	switch {
	case s.Branch != "" || s.Commit != "": // only a reftable keeps them from HEAD
	case branch == "(detached)":
		s.setHead(commit)
	case !strings.HasPrefix(branch, "("):
		s.Branch = branch
	}
	if s.Status == Changed || len(edited) == 0 {
		return
	}
	// Without its filter, such as git-lfs, a file that was only touched looks edited.
	filters, _ := g.run(ctx, strings.Join(edited, "\x00"), "check-attr", "--stdin", "-z", "filter")
	if s.Status = Unknown; slices.Contains(filters, "unspecified") {
		s.Status = Changed
	}
}
