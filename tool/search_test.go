package tool

import (
	"fmt"
	"strings"
	"testing"
)

func TestSearchFindsToolsByNameOrByWhatTheyDo(t *testing.T) {
	specs := []Spec{
		{Name: "mcp__git__create_issue", Description: "Open a new issue in a repository."},
		{Name: "mcp__git__listPullRequests", Description: "List the pull requests of a repository."},
		{Name: "mcp__web__search", Description: "Search the web."},
		{Name: "mcp__web__weather", Description: "查询天气", Schema: []byte(`{"properties":{"postcode":{}}}`)},
	}
	for query, want := range map[string]string{
		"select:create_issue,mcp__web__search": "mcp__git__create_issue mcp__web__search",
		"search":                               "mcp__web__search",
		"Listing a pull request":               "mcp__git__listPullRequests",
		"repositories":                         "mcp__git__create_issue mcp__git__listPullRequests",
		"天气":                                   "mcp__web__weather",
		"postcode":                             "mcp__web__weather",
		"(*":                                   "",
	} {
		found, _ := search(specs, query)
		var names []string
		for _, spec := range found {
			names = append(names, spec.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q found %q", query, got)
		}
	}
}

func TestTheIndexIsBoundedAndLeavesOutNoSource(t *testing.T) {
	var specs []Spec
	for i := range 1000 {
		specs = append(specs, Spec{Name: fmt.Sprint("mcp__big__tool_", i), Source: "big", OnDemand: true})
	}
	index := Index(append(specs, Spec{Name: "mcp__small__save", Source: "small", OnDemand: true}, Spec{Name: "patch"}))
	if len(index) > maxIndexBytes+50 || !strings.HasPrefix(index, "mcp__small__{save}\nmcp__big__{tool_0, ") || !strings.HasSuffix(index, " more}") {
		t.Errorf("got %d bytes: %s", len(index), index)
	}
}
