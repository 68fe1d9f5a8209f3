package pathrules

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

func TestDeniedPathsAreFoundBehindLinks(t *testing.T) {
	chain := map[string]string{"apps/a": "../p0"}
	for i := range 60 { // more links than a path may hold, by more routes than could be tried
		chain[fmt.Sprintf("p%d/a", i)], chain[fmt.Sprintf("p%d/b", i)] = fmt.Sprint("../p", i+1), fmt.Sprint("../p", i+2)
	}
	chain["p60/last"] = "../vault"
	for name, c := range map[string]struct {
		links map[string]string
		rules []string
		held  string
	}{
		"a long chain":       {chain, []string{"apps/**/key"}, ""},
		"in a denied folder": {map[string]string{"private/now": "../vault"}, []string{"private/", "private/now/key"}, "private/now/key"},
		"a link to a match":  {map[string]string{"config": "vault", "vault/now": "key"}, []string{"config/*"}, "config/now"},
	} {
		t.Run(name, func(t *testing.T) {
			workspace := realpath.Of(t.TempDir())
			create := func(name string, write func(path string) error) {
				path := filepath.Join(workspace, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := write(path); err != nil {
					t.Fatal(err)
				}
			}
			create("vault/key", func(path string) error { return os.WriteFile(path, nil, 0o600) })
			for link, target := range c.links {
				create(link, func(path string) error { return os.Symlink(target, path) })
			}
			var rules []tool.Rule
			for _, pattern := range c.rules {
				rules = append(rules, tool.Rule{Verdict: tool.Deny, Path: pattern})
			}
			finder := NewFinder(workspace, rules)
			defer finder.Close()
			denied := finder.Denied()
			if !slices.Contains(denied.Hidden, filepath.Join(workspace, "vault/key")) ||
				c.held != "" && !slices.Contains(denied.Links, filepath.Join(workspace, c.held)) {
				t.Errorf("found %+v", denied)
			}
		})
	}
}

func TestWhatIsHiddenIsWhatARuleNamesByAnyRoute(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "c"}
	draw := func(steps []string, most int) string {
		drawn := make([]string, 1+random.IntN(most))
		for i := range drawn {
			drawn[i] = steps[random.IntN(len(steps))]
		}
		return strings.Join(drawn, "/")
	}
	for range 20 {
		workspace := realpath.Of(t.TempDir())
		for range 8 { // either fails where something is in the way
			_ = os.MkdirAll(filepath.Join(workspace, draw(names, 3)), 0o755)
			_ = os.Symlink(filepath.Join(workspace, draw(names, 2)), filepath.Join(workspace, draw(names, 3)))
		}
		for range 20 {
			rule := tool.Rule{Verdict: tool.Deny, Path: draw([]string{"a", "b", "c", "a", "b", "*", "**", "{a,b/c}"}, 4)}
			rule.Path = strings.ReplaceAll(rule.Path, "**/**", "**/*")
			var hidden []string
			findMatches(workspace, []tool.Rule{rule}, func(_ tool.Rule, path, target string) {
				hidden = append(hidden, target)
				actual, err := filepath.EvalSymlinks(path) // a loop of links leads to nothing that could be hidden
				if err == nil && (actual != target || !coversPath(rule, workspace, path)) {
					t.Errorf("%s does not name %s as %s", rule.Path, target, path)
				}
			})
			var try func(path string, depth int)
			try = func(path string, depth int) {
				target, err := filepath.EvalSymlinks(path)
				if err != nil || depth > 4 || realpath.Within(target, hidden...) {
					return
				}
				if coversPath(rule, workspace, path) {
					t.Errorf("%s misses %s, which is %s", rule.Path, path, target)
				}
				for _, name := range names {
					try(filepath.Join(path, name), depth+1)
				}
			}
			try(workspace, 0)
		}
	}
}
