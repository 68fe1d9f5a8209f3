//go:build linux || darwin

package sandbox

import (
	_ "embed" // the profile's fixed parts
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var (
	//go:embed seatbelt_base.sb
	baseRules string
	//go:embed seatbelt_network.sb
	networkRules string
)

// changes are the operations that alter a path. The wildcard covers neither links nor clones.
const changes = "file-write* file-link file-clone"

// A seatbeltPlan is what one command may reach on macOS.
type seatbeltPlan struct {
	layout  layout
	network bool
	ports   []int    // of the host's listeners for commands
	sockets []string // the run's own folders, where no socket of the host's lies
}

// A profile is Seatbelt's rules. They name paths only as parameters, so no path is ever parsed.
type profile struct {
	rules strings.Builder
	paths []string
}

// add writes a rule, in which each %s stands for path.
func (p *profile) add(rule, path string) {
	p.rules.WriteString(strings.ReplaceAll(rule, "%s", fmt.Sprintf(`(param "P%d")`, len(p.paths))) + "\n")
	p.paths = append(p.paths, path)
}

// arguments returns those of sandbox-exec, up to the command.
func (plan seatbeltPlan) arguments() []string {
	p := plan.profile()
	arguments := []string{"-p", p.rules.String()}
	for i, path := range p.paths {
		arguments = append(arguments, fmt.Sprintf("-DP%d=%s", i, path))
	}
	return append(arguments, "--")
}

// profile relies on the last rule that matches winning.
func (plan seatbeltPlan) profile() *profile {
	p := &profile{}
	p.rules.WriteString(baseRules)
	for path, kind := range plan.layout.all() {
		switch kind {
		case readable:
			p.add("(allow file-read* (subpath %s))", path)
		case writable:
			p.add("(allow file-read* "+changes+" (subpath %s))", path)
		case frozen:
			p.add("(deny "+changes+" (subpath %s))", path)
		case hidden:
			p.add("(deny file-read* "+changes+" (subpath %s))", path)
		}
	}
	for _, path := range plan.layout.pinnedNames() {
		p.add("(deny file-write-unlink file-write-create (literal %s))", path)
	}
	// Finding a real path takes a stat of each folder above it. A folder's clone would hold its hidden files.
	p.rules.WriteString("(allow file-read-metadata file-test-existence)\n(deny file-clone (vnode-type DIRECTORY))\n")

	for _, path := range plan.sockets {
		p.add("(allow network-bind network-inbound (local unix-socket (subpath %s)))\n(allow network-outbound (remote unix-socket (subpath %s)))", path)
	}
	for _, port := range plan.ports {
		fmt.Fprintf(&p.rules, "(allow network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	if plan.network {
		p.rules.WriteString(networkRules)
	}
	return p
}

// pinnedNames returns what must be neither moved nor replaced, since Seatbelt knows files
// only by their paths: each zone, each link to a protected one, and the folders above those.
func (l layout) pinnedNames() []string {
	pinned := map[string]bool{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(l.Zones)), l.GuardedLinks) {
		for ; path != "/"; path = filepath.Dir(path) {
			if l.at(path) == writable {
				pinned[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(pinned))
}
