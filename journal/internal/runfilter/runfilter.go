// Package runfilter writes a [journal.Filter] as SQL that SQLite and PostgreSQL both take.
package runfilter

import (
	"cmp"
	"math"

	"github.com/rssrun/rssrun/journal"
)

// SQL returns what follows WHERE in a query of the table runs, and its named arguments.
func SQL(filter journal.Filter) (clauses string, args map[string]any) {
	clauses = `parent = @parent`
	if filter.Prefix != "" {
		// Both stores compare ids by their bytes, and no id has one as high as ~.
		clauses = `id >= @prefix AND id < @prefix || '~'`
	}
	if filter.Owner != "" {
		clauses += ` AND owner = @owner`
	}
	if filter.Unended {
		clauses += ` AND status IN ('queued', 'running', 'suspended')`
	}
	if filter.Status != "" {
		clauses += ` AND status = @status`
	}
	if filter.After != "" {
		clauses += ` AND number < (SELECT number FROM runs WHERE id = @after)`
	}
	return clauses + ` ORDER BY number DESC LIMIT @limit`, map[string]any{
		"parent": filter.Parent, "prefix": filter.Prefix, "owner": filter.Owner, "status": string(filter.Status),
		"after": filter.After, "limit": cmp.Or(filter.Limit, math.MaxInt),
	}
}
