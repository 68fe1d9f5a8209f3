//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func TestRustHasTypedToolsAndTakesAnyError(t *testing.T) {
	if os.Getenv("RSSRUN_TEST_TOOLS") == "" {
		t.Skip("it fetches and compiles serde; set RSSRUN_TEST_TOOLS=1")
	}
	add := func(a any) modeltest.Reply { return modeltest.Call("add", map[string]any{"a": a, "b": 2}) }
	answer := modeltest.Say("Here: {\"a\": \"x\", \"b\": 7}")
	u := newUser(t, add("40"), modeltest.Say(`{"a": 1}`), answer, add("forty"), answer, add(nil), answer)
	u.expect(0, "new", "--lang", "rust", "loop")
	manifest, err := os.ReadFile(filepath.Join(u.workspace, "loop/Cargo.toml"))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("testdata/typed.rs")
	if err != nil {
		t.Fatal(err)
	}
	const dependencies = "path = 'rssrun', features = ['serde'] }\nanyhow = '1'\nschemars = '1'\nserde = { version = '1', features = ['derive'] }"
	u.put("loop/Cargo.toml", []byte(strings.Replace(string(manifest), `path = "rssrun" }`, dependencies, 1)))
	u.put("loop/src/main.rs", source)
	build := u.command(binary, "build", "loop", "-o", "loop.wasm")
	build.Env = append(os.Environ(), "RSSRUN_HOME="+t.TempDir(), "RSSRUN_CACHE="+compileCache) // with the user's toolchain and registry
	u.output(build)

	run := func(status int, prompt string) string {
		return u.expect(status, "run", "loop.wasm", "--model", "m", "--json", "-p", prompt)
	}
	for _, result := range []string{"42", "invalid digit", "string"} {
		holds(t, run(0, "add"), `"value":{"a":"x","b":7}`)
		holds(t, u.model.Results()[0], result)
	}
	holds(t, string(u.model.Requests()[0].Body), "the first number")
	holds(t, run(exitFailed, "bare"), `"code":"not_found"`)
	holds(t, run(exitFailed, "context"), `"code":"not_found"`, "while counting: ")
	holds(t, run(exitFailed, "parse"), "InvalidDigit")
}
