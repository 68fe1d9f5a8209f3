package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider/catalog"
)

func TestModelsListsWhatTheKeysCanUse(t *testing.T) {
	u := newUser(t)
	holds(t, u.expect(0, "models"), "ANTHROPIC_API_KEY", "--provider ollama", "!MODEL ")
	holds(t, u.expect(0, "models", "--all"), "gpt-6.2-sol", "claude-opus-5-5", "grok-4.7")

	home := t.TempDir()
	u.env = append(u.env, "ANTHROPIC_API_KEY=secret-value", "RSSRUN_HOME="+home)
	const file = "[profile.anthropic.price.claude-opus-5-5]\ninput = 7\noutput = 8\ntier = { above = 1000, input = 9 }"
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	holds(t, u.expect(0, "models"), "claude-opus-5-5", "1,000,000", "dearer past 1,000", "!gpt-", "!secret-value")
	listed := map[string]catalog.Model{}
	for line := range strings.Lines(u.output(u.command(binary, "models", "--json"))) {
		var model catalog.Model
		if err := json.Unmarshal([]byte(line), &model); err != nil {
			t.Fatal(err)
		}
		listed[model.Name] = model
	}
	if got := listed["claude-opus-5-5"]; got.MaxOutput == 0 || !slices.Equal(got.Rates, []catalog.Rate{{Input: 7, Output: 8}, {Above: 1000, Input: 9}}) {
		t.Errorf("got %+v", got)
	}
}

func TestAKnownModelShowsItsCostAndKeepsToABudget(t *testing.T) {
	u := newUser(t, modeltest.Stream(modeltest.Text("done"), modeltest.Finish("stop"), modeltest.Usage(300_000, 1000), modeltest.Done))
	holds(t, u.expect(3, "run", "--model", "gpt-6.2-sol", "--max-cost", "0.0001", "-p", "go"), "max_cost")
	// Past the tier, a million tokens cost 4 in and 15 out.
	holds(t, u.expect(0, "run", "--model", "gpt-6.2-sol", "--max-cost", "5", "-p", "go"), "cost 1.2150")
}

// modelName matches a word that may be a hosted model's: it has a hyphen and a digit, or is like o3.
var modelName = regexp.MustCompile(`\b(o[1-9]\b[\w.-]*|[a-z]+(-[a-z]+)*-[a-z]?\d[\w.-]*)`)

func TestEveryModelThatWeNameIsCurrent(t *testing.T) {
	texts := map[string]string{}
	for _, command := range append(newRoot().Commands(), newRoot()) {
		texts[command.CommandPath()+" --help"] = command.Long + "\n" + command.UsageString()
	}
	for _, root := range []string{"README.md", "CONTRIBUTING.md", "docs", "examples", "deploy", "server/openapi.json", "host/example_test.go"} {
		err := filepath.WalkDir(filepath.Join("../../../..", root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			texts[path] = string(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	named := 0
	for source, text := range texts {
		for _, name := range modelName.FindAllString(text, -1) {
			name = strings.TrimRight(name, ".-")
			vendor := catalog.Vendor(name)
			if vendor == "" {
				continue
			}
			named++
			if model, ok := catalog.Find(vendor, name); !ok || !model.Tools || model.Shutdown != "" {
				t.Errorf("%s names %s, which is unknown, takes no tools or has a shutdown date: %+v", source, name, model)
			}
		}
	}
	if named < 5 {
		t.Errorf("only %d names were found", named)
	}
}
