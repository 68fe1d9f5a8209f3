package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// testPython checks what Python's SDK and template do beyond the tour.
func (a *author) testPython(t *testing.T) {
	t.Run("the SDK passes its scenarios", func(t *testing.T) { a.succeed(t, "test", "../python/tests") })

	t.Run("the template needs no PATH, and goes back to work after a refused finish", func(t *testing.T) {
		dir, workspace := t.TempDir(), t.TempDir()
		own := &author{loop: filepath.Join(dir, "loop"), home: filepath.Join(dir, "home"), cache: a.cache}
		own.succeed(t, "new", "--lang", "python", own.loop)
		if stub := read(t, filepath.Join(own.loop, "typings", "rssrun", "_threads.pyi")); !strings.Contains(stub, "class Thread:") {
			t.Errorf("an editor would find no Thread in %.200q", stub)
		}
		write(t, filepath.Join(own.home, "config.toml"), `hook = [{on = "finish", argv = ["/bin/sh", "-c", "test -f out.txt"]}]`)
		model := modeltest.Serve(t, modeltest.Say("too soon"),
			modeltest.Call("write_file", map[string]string{"path": "out.txt", "content": "two words"}),
			modeltest.Call("count_words", map[string]string{"path": "out.txt"}), modeltest.Say("done"))
		own.wasm = own.loop
		run := own.run(t, workspace, model, nil)
		run.Args, run.Env = append(run.Args, "--sandbox", "off"), append(run.Env, "PATH="+dir)
		if all := events(t, finish(t, run, 0)); all[len(all)-1].Text != "done" {
			t.Errorf("the run ended with %+v", all[len(all)-1])
		}
		messages := model.Requests()[3].Messages
		if told, counted := messages[3].Content, messages[len(messages)-1].Content; !strings.Contains(told, "not done yet") || counted != "2" {
			t.Errorf("the model was told %q, and that there are %q words", told, counted)
		}
	})
}
