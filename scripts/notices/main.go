// Notices prints the licences of the works that rssrun links or embeds, for a release archive.
// It runs at the top of a clone:
//
//	go run ./scripts/notices OS/ARCH
package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || !strings.Contains(os.Args[1], "/") {
		log.Fatal("usage: go run ./scripts/notices OS/ARCH")
	}
	text, err := notices(os.Args[1])
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// works holds each work's licence by its name and version.
type works map[string]string

func notices(target string) (string, error) {
	all := works{}
	err := errors.Join(
		all.addGo(target, "./cmd/rssrun"),
		all.addGo("wasip1/wasm", "./agentscripts/coding", "./agentscripts/task", "./agentscripts/think"),
		all.addGenerated(),
		all.addModelData())
	var text strings.Builder
	text.WriteString("rssrun links or embeds these works of others. Each is given with its licence.\n" +
		"To get the source of a Go module, give its path and version to go mod download.\n")
	for _, work := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "\n======== %s ========\n\n%s\n", work, strings.TrimSpace(all[work]))
	}
	return text.String(), err
}

func output(env []string, command ...string) (string, error) {
	process := exec.Command(command[0], command[1:]...)
	process.Env, process.Stderr = append(os.Environ(), env...), os.Stderr
	printed, err := process.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", command[0], command[1], err)
	}
	return strings.TrimSpace(string(printed)), nil
}

// addGo adds Go and the modules that programs link. A package may have a licence of
// its own, so it looks in every folder from each package's up to its module's.
func (all works) addGo(target string, programs ...string) error {
	goos, goarch, _ := strings.Cut(target, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}
	version, err := output(env, "go", "env", "GOVERSION")
	if err != nil {
		return err
	}
	format := "{{if .Standard}}Go " + version + "\t{{.Root}}\t{{.Dir}}" +
		"{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	list, err := output(env, append([]string{"go", "list", "-deps", "-f", format}, programs...)...)
	if err != nil {
		return err
	}
	read := map[string]bool{}
	for line := range strings.SplitSeq(list, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != 3 {
			continue
		}
		work, root := fields[0], fields[1]
		for dir := fields[2]; len(dir) >= len(root) && !read[dir]; dir = filepath.Dir(dir) {
			read[dir] = true
			if err := all.addFolder(work, dir); err != nil {
				return err
			}
		}
		if all[work] == "" {
			return fmt.Errorf("%s has no licence file in %s", work, root)
		}
	}
	return nil
}

var licenceName = regexp.MustCompile(`(?i)^([a-z0-9]+[-_])*(licen[sc]e|copying|copyright|notice|patents|unlicense)`)

func (all works) addFolder(work, dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() || !licenceName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		all.add(work, string(text))
	}
	return err
}

func (all works) add(work, licence string) {
	if licence = strings.TrimSpace(licence); !strings.Contains(all[work], licence) {
		all[work] += licence + "\n\n"
	}
}

// addGenerated adds the files *.notice, which generators write beside what they pack.
func (all works) addGenerated() error {
	files, err := output(nil, "git", "ls-files", "*.notice")
	if err != nil {
		return err
	}
	heading := regexp.MustCompile(`(?m)^======== (.+) ========$`)
	for file := range strings.SplitSeq(files, "\n") {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		licences := heading.Split(string(content), -1)
		all.add(file, licences[0])
		for i, match := range heading.FindAllSubmatch(content, -1) {
			all.add(string(match[1]), licences[i+1])
		}
	}
	return nil
}

// addModelData adds the licence in the comments at the top of the table of models.
func (all works) addModelData() error {
	table, err := os.ReadFile("provider/catalog/models.tsv")
	var comments []string
	for lines := bufio.NewScanner(bytes.NewReader(table)); lines.Scan() && strings.HasPrefix(lines.Text(), "#"); {
		comments = append(comments, strings.TrimPrefix(lines.Text()[1:], " "))
	}
	if len(comments) < 3 {
		return errors.Join(err, errors.New("the table of models has no licence"))
	}
	// The first is the generator's stamp, and the last names the columns.
	all.add("LiteLLM's model data", strings.Join(comments[1:len(comments)-1], "\n"))
	return nil
}
