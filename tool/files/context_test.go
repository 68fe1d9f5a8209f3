package files_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestContextIsMergedAndPagedByMatch(t *testing.T) {
	for _, spell := range spellings() {
		w := newWorkspace(t)
		w.put("f", spell("a\nx\nb\nx\nc\nd\ne\nx"))
		w.put("g", spell("x\nz\n"))
		w.equal(w.ok("search_files", args{"pattern": "x", "context": 1}),
			"f-1-a\nf:2:x\nf-3-b\nf:4:x\nf-5-c\n--\nf-7-e\nf:8:x\n--\ng:1:x\ng-2-z")
		w.equal(w.ok("search_files", args{"pattern": "x", "context": 1, "offset": 1, "limit": 1}),
			"f-3-b\nf:4:x\nf-5-c\n[Results 2-2. There are more: narrow the search, or go on with offset=2.]")
		w.equal(w.ok("search_files", args{"pattern": "*", "target": "files", "context": 1}), "f\ng")
	}
}

func TestEveryMatchComesOnceWithItsContext(t *testing.T) {
	if testing.Short() {
		t.Skip("searches many large files")
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 12 {
		w, context := workspaceAt(t, t.TempDir(), 6000), 1+random.IntN(4)
		lines, matches := make([]string, 600), []int{}
		for i := range lines {
			lines[i] = fmt.Sprint("line ", i+1, " ", strings.Repeat("-", random.IntN(1000)))
			if random.IntN(60) == 0 {
				lines[i] += strings.Repeat("-", 300_000)
			}
			if random.IntN(12) == 0 {
				at := len(lines[i]) - random.IntN(2)*len(strings.TrimLeft(lines[i], "line 0123456789"))
				lines[i], matches = lines[i][:at]+"needle"+lines[i][at:], append(matches, i+1)
			}
		}
		w.put("f", strings.Join(lines, "\n"))
		pattern := []string{"needle", `[a-z]{6}`}[random.IntN(2)]
		var found []int
		for more := true; more; {
			result := w.call("search_files", args{"pattern": pattern, "context": context, "offset": len(found)})
			page := "\n" + result.Content
			for _, match := range matches[len(found):][:result.Data["results"].(int)] {
				w.says(page, fmt.Sprintf("\nf:%d:", match))
				for _, step := range []int{-1, 1} {
					for n := match + step; n > 0 && n <= len(lines) && (n-match)*step <= context && !slices.Contains(matches, n); n += step {
						if strings.Count(page, fmt.Sprintf("\nf-%d-line %d ", n, n)) != 1 {
							t.Fatalf("line %d is not once beside %d in %s", n, match, page)
						}
					}
				}
				found = append(found, match)
			}
			_, more = result.Data["next_offset"]
		}
		w.equal(fmt.Sprint(found), fmt.Sprint(matches))
	}
}

func TestContextGivesWayToItsMatch(t *testing.T) {
	w := workspaceAt(t, t.TempDir(), 600)
	w.put("f", strings.Repeat(strings.Repeat("filler\n", 300)+"x\n", 2))
	w.says(w.ok("search_files", args{"pattern": "x", "context": 1e9}), "f-300-filler\nf:301:x", "did not fit", "offset=1")
}

func TestContextShowsNothingThatAMatchWouldNot(t *testing.T) {
	w := newWorkspace(t)
	w.Policy = func() tool.Policy { return tool.Policy{Rules: []tool.Rule{{Verdict: tool.Ask, Path: ".env"}}} }
	w.redacting()
	w.put("f", settings)
	w.put("large", strings.Repeat("filler\n", 30_000)+settings)
	w.put(".env", "port: 1\nmetal: gold\n")
	content := w.ok("search_files", args{"pattern": "port", "context": 5})
	w.says(content, "f-2-  password: [REDACTED", "large-30004-  password: [REDACTED", "Left out 1 path")
	w.hides(content)
	if strings.Contains(content, "gold") {
		t.Fatal(content)
	}
}
