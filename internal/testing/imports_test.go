package testing_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rssrun/rssrun/"

// layers returns the packages of a table in docs/architecture.md, from the top down.
func layers(t *testing.T, heading, folder string) (packages []string) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` ").FindAllStringSubmatch(section, -1) {
		packages = append(packages, folder+row[1]+"/")
	}
	return packages
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for folder, heading := range map[string]string{"": "Packages", "cmd/rssrun/internal/": "The application", "host/internal/": "The host"} {
		order := layers(t, heading, module+folder)
		layer := func(name string) int {
			return slices.IndexFunc(order, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
		}
		for line := range strings.Lines(string(listing)) {
			names := strings.Fields(line)
			importer := names[0]
			if !strings.HasPrefix(importer, module+folder) || strings.HasPrefix(importer, module+"internal/testing") || strings.HasPrefix(importer, module+"examples/") {
				continue
			}
			if layer(importer) < 0 {
				t.Errorf("%s is not in the table %q", importer, heading)
			}
			for _, imported := range names[1:] {
				if at := layer(imported); at >= 0 && at < layer(importer) || strings.HasPrefix(imported, module+"internal/testing") && !strings.HasSuffix(importer, "test") {
					t.Errorf("%s imports %s", importer, imported)
				}
			}
		}
	}
}
