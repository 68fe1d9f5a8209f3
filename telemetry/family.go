package telemetry

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

const (
	maxLabelValues = 64
	unknownLabel   = "unknown"
	otherLabel     = "other"
)

// A family is one metric, with a series for each set of label values. It has a
// Set to itself because the library writes HELP and TYPE only by a global switch.
type family struct {
	kind, name, help string
	labels           []string
	set              *metrics.Set
}

func newFamily(kind, name, help string, labels ...string) *family {
	return &family{kind: kind, name: name, help: help, labels: labels, set: metrics.NewSet()}
}

func (f *family) add(amount float64, values ...string) {
	f.set.GetOrCreateFloatCounter(f.series(values)).Add(max(amount, 0))
}

func (f *family) observe(took time.Duration, values ...string) {
	bounds := []float64{0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600}
	f.set.GetOrCreatePrometheusHistogramExt(f.series(values), bounds).Update(took.Seconds())
}

func (f *family) series(values []string) string {
	if len(values) == 0 {
		return f.name
	}
	pairs := make([]string, len(values))
	for i, value := range values {
		pairs[i] = f.labels[i] + `="` + value + `"`
	}
	return f.name + "{" + strings.Join(pairs, ",") + "}"
}

func (f *family) write(w io.Writer) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.name, f.help, f.kind)
	f.set.WritePrometheus(w)
}

// labels are the values that one label has had. Loops and models choose them,
// so they are bounded in number and length, and hold nothing that needs escaping.
type labels map[string]bool

func (l *labels) intern(value string) string {
	value = strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || strings.ContainsRune(`"\{},=`, r) {
			return '_'
		}
		return r
	}, clip(value, maxNameBytes))
	switch {
	case value == "":
		return unknownLabel
	case len(*l) >= maxLabelValues && !(*l)[value]:
		return otherLabel
	case *l == nil:
		*l = labels{}
	}
	(*l)[value] = true
	return value
}
