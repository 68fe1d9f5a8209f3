package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// A table is rows of cells, which are printed in columns.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t *table) print() error {
	var out bytes.Buffer
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, cells := range *t {
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n")) // into memory
	}
	_ = columns.Flush()
	_, err := out.WriteTo(os.Stdout)
	return err
}

// printJSON prints a value as one line.
func printJSON(value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = os.Stdout.Write(display.JSONLine(encoded))
	}
	return err
}
