//go:build unix

package checkpoint

import "testing"

func TestAStashThatOthersUseTooIsMergedByEntry(t *testing.T) {
	const (
		list   = "git stash list --format=%s | sed 's/.*: //'; git stash show --name-only"
		ours   = "git stash drop -q; echo run > sub/a; git stash -qm run"
		theirs = "cd ../main; echo user > sub/a; git stash -qm user"
	)
	for name, c := range map[string]struct{ workspace, during, after string }{
		"afterwards":                   {"main", ours, theirs},
		"meanwhile, in a sibling":      {"linked", ours + "; " + theirs, "true"},
		"after the run dropped it all": {"linked", "git stash clear", theirs},
	} {
		t.Run(name, func(t *testing.T) {
			f := inRepository(t, c.workspace)
			before := f.sh(list)
			f.run(c.during)
			f.sh(c.after)
			after := f.sh(list)
			f.equal([]any{len(f.undo().Conflicts), f.sh(list)}, []any{0, "user\n" + before})
			f.equal([]any{len(f.redo().Conflicts), f.sh(list)}, []any{0, after})
		})
	}
}
