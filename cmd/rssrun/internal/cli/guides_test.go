//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// guideStart makes the reader's project. Its serve stands in for "rssrun serve ... &", on a free port.
const guideStart = `
mkdir ~/project && cd ~/project
printf 'test:\n\tls fix-*.txt\n' > Makefile
git init -q && git add . && git -c user.name=A -c user.email=a@example.com -c maintenance.auto=false commit -qm start
git update-ref refs/remotes/origin/main HEAD
serve() {
	mkfifo ~/address
	rssrun serve "$@" --listen 127.0.0.1:0 > ~/address &
	trap "kill $!; wait" EXIT
	exec 9< ~/address
	read -r address <&9
	address=${address##*//}
}
set -x
`

var (
	// example matches a block of code: the comment that excuses it, if any, its language and its text.
	example    = regexp.MustCompile("(?ms)^(<!-- not run: [^\n]+ -->\n)?```(\\w*)\n(.*?)^```$")
	background = regexp.MustCompile(`(?m)^rssrun serve (.*) &$`)
	otherModel = regexp.MustCompile(`--provider|--base-url|base_url|BASE_URL`)
	indent     = regexp.MustCompile(`(?m)^\t+`)
)

// TestTheGuides follows each guide as a reader would, in one shell that stops at the first failure.
// The loops of writing-loops.md are run by agentscripts/conformance.
func TestTheGuides(t *testing.T) {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	for _, program := range []string{"bash", "curl", "git", "jq", "make", "openssl", "tar"} {
		need.Program(t, program)
	}
	if sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
		need.Missing(t, "there is no sandbox")
	}
	// What the reader must see, besides every command's success.
	for page, phrases := range map[string][]string{
		"README.md":               {"1 file changed"},
		"docs/getting-started.md": {"+++ b/fix-1.txt", "Fixed: leap.sh"},
		"docs/ci.md":              {"\ntrue\n", "make test"},
		"docs/writing-loops.md":   {" 0 failed"},
		"docs/embedding.md":       nil,
		"docs/deploying.md":       {`"type":"run.completed"`, "+++ b/fix-1.txt"},
	} {
		t.Run(page, func(t *testing.T) {
			u := newUser(t, modeltest.From(writeThenAnswer).Forever())
			u.env = append(u.env, "TMPDIR="+t.TempDir(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
			output, err := u.command("bash", "-e", "-o", "pipefail", "-c", guideStart+guideScript(t, page)).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			holds(t, string(output), phrases...)
		})
	}
}

// writeThenAnswer is a model that writes a new file for each prompt, and then finds no bugs.
func writeThenAnswer(request *modeltest.Request) modeltest.Reply {
	if request.Messages[len(request.Messages)-1].Role == "tool" {
		return modeltest.Say(`{"bugs": []}`)
	}
	return modeltest.Call("write_file", map[string]any{"path": fmt.Sprintf("fix-%d.txt", request.Number), "content": "fixed\n"})
}

// guideScript joins a page's shell examples, with its config.toml saved where it appears.
// A Go example must be part of host/example_test.go, which runs it.
func guideScript(t *testing.T, page string) string {
	var script strings.Builder
	for _, match := range example.FindAllStringSubmatch(repositoryFile(t, page), -1) {
		switch excused, language, code := match[1] != "", match[2], match[3]; {
		case excused:
		case otherModel.MatchString(code):
			t.Fatalf("this would reach a model other than the test's:\n%s", code)
		case language == "sh":
			script.WriteString(strings.ReplaceAll(background.ReplaceAllString(code, "serve $1"), "localhost:8080", "$address"))
		case strings.HasPrefix(code, "# config.toml\n"):
			fmt.Fprintf(&script, "cat >> $RSSRUN_HOME/config.toml <<'END'\n%sEND\n", code)
		case language == "go":
			if !strings.Contains(indent.ReplaceAllString(repositoryFile(t, "host/example_test.go"), ""), indent.ReplaceAllString(code, "")) {
				t.Errorf("host/example_test.go does not have:\n%s", code)
			}
		}
	}
	return script.String()
}

func repositoryFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}
