package grants

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/rssrun/rssrun/internal/realpath"
)

// setCacheAside gives a read-only plan a build cache that ends with the run, as a later run
// would execute what was left in the workspace's own. It returns that one, if there is any.
func (p *plan) setCacheAside() (lasting string) {
	o := &p.options
	if !o.ReadOnly || o.CacheDir == "" {
		return ""
	}
	lasting = filepath.Join(realpath.Of(o.CacheDir), CacheName(cmp.Or(o.CacheKey, o.Workspace)))
	o.CacheDir = ""
	return lasting
}

// makeReadOnly leaves only the run's own folders writable. It comes last, so that the
// rest of the plan still distrusts whatever another run's commands could have written.
func (p *plan) makeReadOnly(lastingCache string) {
	if lastingCache != "" {
		p.add(lastingCache, readable)
	}
	var own []string
	for _, path := range p.config.Write {
		if realpath.Within(realpath.Of(path), p.scratch.dir) {
			own = append(own, path)
		} else {
			p.config.Read = append(p.config.Read, path)
		}
	}
	p.config.Write = own
	for path, rule := range p.rules {
		if rule == writable && !realpath.Within(path, p.scratch.dir) {
			p.rules[path] = readable
		}
	}
}

func (o Options) readOnlyHint(consequence string) string {
	return fmt.Sprintf("the run is read-only, so commands %s; the user can change that with %s", consequence, o.Names.Of("Policy.Mode"))
}
