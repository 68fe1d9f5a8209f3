package runfilter

import (
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/journal"
)

// EncodePath returns a workspace as its column holds it. A path may have any bytes, and a column of text may not.
func EncodePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

// EncodeLabels returns labels as their column holds them, &KEY=VALUE&KEY=VALUE&, so that a run has a label if that contains the label's own.
func EncodeLabels(labels map[string]string) string {
	values := url.Values{}
	for key, value := range labels {
		values.Set(key, value)
	}
	return "&" + values.Encode() + "&"
}

// Decode gives a run what its columns hold, which is NULL if it has not been indexed.
func Decode(run *journal.Run, workspace, labels *string) {
	if run.Indexed = workspace != nil && labels != nil; !run.Indexed {
		return
	}
	run.Workspace, _ = url.PathUnescape(*workspace)
	if values, _ := url.ParseQuery(strings.Trim(*labels, "&")); len(values) > 0 {
		run.Labels = make(map[string]string, len(values))
		for key := range values {
			run.Labels[key] = values.Get(key)
		}
	}
}
