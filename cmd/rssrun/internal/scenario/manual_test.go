package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsScenariosLoad(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```toml\r?\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("the page shows no scenario")
	}
	for _, block := range blocks {
		text, path := block[1], filepath.Join(t.TempDir(), "example.toml")
		if !strings.HasPrefix(text, "prompt =") { // it shows only a part
			text = "prompt = 'Go.'\n" + text
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := load(path); err != nil {
			t.Errorf("%v in:\n%s", err, text)
		}
	}
}
