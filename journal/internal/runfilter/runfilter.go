// Package runfilter writes a [journal.Filter] as SQL that SQLite and PostgreSQL both take.
package runfilter

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/rssrun/rssrun/journal"
)

// SQL returns what follows WHERE in a query of the table runs, and its named arguments.
// Position names the database's function that finds one text in another.
func SQL(filter journal.Filter, position string) (clauses string, args map[string]any) {
	args = map[string]any{
		"parent": filter.Parent, "prefix": filter.Prefix, "owner": filter.Owner, "status": string(filter.Status),
		"workspace": EncodePath(filter.Workspace), "after": filter.After, "limit": cmp.Or(filter.Limit, math.MaxInt),
	}
	contains := func(column, text string) string {
		name := fmt.Sprint("text", len(args))
		args[name] = text
		return fmt.Sprintf(` AND %s(%s, @%s) > 0`, position, column, name)
	}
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
	if filter.Workspace != "" {
		clauses += ` AND workspace = @workspace`
	}
	for key, value := range filter.EachLabel() {
		clauses += contains("labels", EncodeLabels(map[string]string{key: value}))
	}
	var words string
	for word := range strings.FieldsSeq(journal.FoldText(filter.Search)) {
		words += contains("folded", word)
	}
	if words != "" {
		clauses += ` AND EXISTS (SELECT 1 FROM texts WHERE run = number` + words + `)`
	}
	return clauses + ` ORDER BY number DESC LIMIT @limit`, args
}
