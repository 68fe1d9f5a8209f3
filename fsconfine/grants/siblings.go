package grants

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// siblingDepth is how far below the top of a checkout its projects are looked for.
const siblingDepth = 3

// withholdSiblingSecrets hides the untracked credential files of the checkout's other projects.
// Those of the folders above the workspace stay, as its own tools read them, and would silently do without.
func (p *plan) withholdSiblingSecrets() {
	for _, top := range p.git.Readable() {
		tracked := p.git.Tracked()
		folders := map[string]bool{}
		for _, name := range tracked {
			for end, depth := 0, 0; depth < siblingDepth; depth++ {
				next := strings.IndexByte(name[end:], '/')
				if next < 0 {
					break
				}
				end += next + 1
				folders[name[:end]] = true
			}
		}
		for folder := range folders {
			dir := filepath.Join(top, folder)
			if !filepath.IsLocal(folder) || realpath.Within(p.options.Workspace, dir) {
				continue
			}
			entries, _ := os.ReadDir(dir) // what cannot be listed here cannot be in the sandbox
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() && holdsSecrets(path) {
					if _, found := slices.BinarySearch(tracked, folder+entry.Name()); !found {
						p.withhold(path)
					}
				}
			}
		}
	}
}

func holdsSecrets(path string) bool {
	name := filepath.Base(path)
	if matchesAny(".env .env.* .envrc .netrc", name) {
		return !containsAny(name, "example", "sample", "template")
	}
	return matchesAny(credentialFiles, name) && holdsLogin(readSettings(path))
}
