package grants

import (
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/realpath"
)

// openLinkedHooks opens the programs that the hooks in the repository's git folder are links to.
// It follows the guard's first look, which sets aside any link that a run has made.
func (p *plan) openLinkedHooks() {
	common, needs := p.git.Common(), p.git.Needs()
	if common == "" {
		return
	}
	for _, hook := range matches(filepath.Join(common, "hooks"), "*") {
		target, links := realpath.Follow(hook)
		// A link in the work tree may have come with a commit.
		links = slices.DeleteFunc(links, func(link string) bool { return realpath.Within(link, common) })
		withheld := p.forbids(target) || realpath.Within(target, p.config.Hidden...)
		if slices.Contains(needs, target) && isProgram(target) && p.access(target) < readable && !withheld && !p.anyWritable(links) {
			p.rules[target], p.config.Read = readable, append(p.config.Read, hook)
		}
	}
}
