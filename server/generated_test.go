package server

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestAGeneratedClientDoesTheWholeJob(t *testing.T) {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	generator := must(filepath.EvalSymlinks(need.Program(t, "openapi-python-client")))
	s, dir := newService(t, write("new.txt")).work(), t.TempDir()
	hook := s.receiver(func(http.ResponseWriter, *http.Request) {})
	s.dispatch()
	save := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	must(0, errors.Join(save("openapi.json", s.want(200, "GET /openapi.json", nil).body), save("config.json", `{"post_hooks": []}`), save("loop.wasm", loopOf(think, act))))
	for _, argv := range [][]string{
		{generator, "generate", "--path", "openapi.json", "--config", "config.json", "--meta", "none", "--output-path", "generated", "--fail-on-warning"},
		{filepath.Join(filepath.Dir(generator), "python3"), must(filepath.Abs("testdata/client.py")), s.web.URL, s.token, "loop.wasm", hook}, // which has the client's libraries
	} {
		command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		command.Dir, command.Env = dir, []string{"PYTHONPATH=" + dir}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", argv[1], err, output)
		}
	}
}
