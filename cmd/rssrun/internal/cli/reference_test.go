//go:build unix

package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/scriptfile"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// Most of the reference's examples need a model or a server of the reader's, so these tests only parse them.

var mentionedFlag = regexp.MustCompile("`(?:rssrun [a-z ]+)?--([a-z][a-z-]*)")

// manualPages returns the README and the pages of the manual, by their paths in the repository.
func manualPages(t *testing.T) []string {
	paths, err := filepath.Glob("../../../../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no manual: %v", err)
	}
	pages := []string{"README.md"}
	for _, path := range paths {
		pages = append(pages, "docs/"+filepath.Base(path))
	}
	return pages
}

func examplesIn(t *testing.T, page, language string) (blocks []string) {
	for _, match := range example.FindAllStringSubmatch(repositoryFile(t, page), -1) {
		if match[2] == language {
			blocks = append(blocks, match[3])
		}
	}
	return blocks
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, code := range examplesIn(t, page, "sh") {
			file, err := syntax.NewParser().Parse(strings.NewReader(code), page)
			if err != nil {
				t.Errorf("%v in:\n%s", err, code)
				continue
			}
			for node := range syntax.Preorder(file) {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "rssrun" {
					if err := parseCall(call); err != nil {
						t.Errorf("%s: %s: %v", page, code[call.Pos().Offset():call.End().Offset()], err)
					}
				}
			}
		}
	}
}

// parseCall checks a command's name, flags and number of arguments. A word with quotes or variables is not judged.
func parseCall(call *syntax.CallExpr) error {
	var args []string
	for _, word := range call.Args[1:] {
		args = append(args, cmp.Or(word.Lit(), "text"))
	}
	command, args, err := newRoot().Find(args)
	if err != nil {
		return err
	}
	if err := command.ParseFlags(args); err != nil {
		return err
	}
	return command.ValidateArgs(command.Flags().Args())
}

func TestTheManualsFlagsExist(t *testing.T) {
	commands := leafCommands(newRoot())
	for _, page := range manualPages(t) {
		for _, match := range mentionedFlag.FindAllStringSubmatch(repositoryFile(t, page), -1) {
			has := func(command *cobra.Command) bool { return command.Flag(match[1]) != nil }
			// The page on security shows another program's --password.
			if !slices.ContainsFunc(commands, has) && match[1] != "password" {
				t.Errorf("%s names --%s, which no command has", page, match[1])
			}
		}
	}
}

func TestTheManualsConfigFilesLoad(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, code := range examplesIn(t, page, "toml") {
			if !strings.HasPrefix(code, "# config.toml\n") {
				continue
			}
			dirs := config.Dirs{Config: t.TempDir(), State: t.TempDir(), Cache: t.TempDir()}
			if err := os.WriteFile(dirs.File(), []byte(code), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := config.Resolve(dirs, config.AddFlags(pflag.NewFlagSet("", pflag.ContinueOnError))); err != nil {
				t.Errorf("%s: %v in:\n%s", page, err, code)
			}
		}
	}
}

func TestTheManualsScriptLoads(t *testing.T) {
	blocks := examplesIn(t, "docs/providers.md", "toml")
	if _, err := scriptfile.Parse("fix.toml", []byte(blocks[len(blocks)-1])); err != nil {
		t.Error(err)
	}
}

func TestTheManualsWorkflowRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	u := newUser(t, modeltest.Say("Refund it."))
	loop := filepath.Join(t.TempDir(), "refund.ts")
	if err := os.WriteFile(loop, []byte(examplesIn(t, "docs/workflows.md", "ts")[0]), 0o600); err != nil {
		t.Fatal(err)
	}
	holds(t, u.expect(6, "run", loop, "--model", "m", "-p", "My kettle leaks."), "Offer a refund?")
	holds(t, u.expect(6, "approve", "last"), `signal "returned"`)
	holds(t, u.expect(0, "signal", "last", "returned", `{"id": "P-17"}`), "Refund parcel P-17.")
}
