package cli

import (
	"strings"
	"testing"
	"time"
)

func TestConversationsFitATerminal(t *testing.T) {
	now, long := time.Now(), strings.Repeat("日本語/", 40)
	rows := []runRow{{
		id: "3f9c1e0a7b2d4c68", state: "suspended", title: long, workspace: "/" + long + "shop", model: long + "large",
		cost: briefCost(12.345678), runs: 12, draft: true, waitsFor: "approval", waitDetail: long, updated: now.Add(-72 * time.Hour),
	}}
	for columns := 1; columns <= 120; columns++ {
		for line := range strings.SplitSeq(fitRuns(rows, columns, now), "\n") {
			if cells(line) > columns {
				t.Fatalf("%q is wider than %d", line, columns)
			}
		}
	}
	holds(t, fitRuns(rows, 80, now), "3f9c1e0a7b2d4c68  suspended    3d  日本語", "/shop · …", "large · draft · cost 12.35 · 12 runs\n", "waits for approval: 日本語")
}
