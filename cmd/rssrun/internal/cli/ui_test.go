//go:build unix

package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A webPage does what the page of `rssrun ui` would.
type webPage struct {
	t                    *testing.T
	address, file, token string
}

func (p *webPage) call(status int, method, path, body string) string {
	p.t.Helper()
	request, _ := http.NewRequestWithContext(p.t.Context(), method, p.address+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		p.t.Fatalf("%s %s: %s, want %d: %s", method, path, response.Status, status, answer)
	}
	return string(answer)
}

func (p *webPage) code() string {
	text, _ := os.ReadFile(p.file)
	return fmt.Sprintf(`{"code": %q}`, regexp.MustCompile(`#code=(\w+)`).FindSubmatch(text)[1])
}

func (p *webPage) await(id, status string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if run := p.call(200, "GET", "v1/runs/"+id, ""); stringField(run, "status") == status {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("the run is not %s: %s", status, run)
		}
	}
}

func stringField(object, name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(object), &fields)
	text, _ := fields[name].(string)
	return text
}

func TestUIWorksOnTheCommandLinesRunsAndOnlyWhenAsked(t *testing.T) {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	write := func(name string) modeltest.Reply {
		return modeltest.Call("write_file", map[string]any{"path": name, "content": "text\n"})
	}
	u := newUser(t, write("first"), modeltest.Hang(), write("drafted"), modeltest.Say("drafted"), write("second"), modeltest.Say("denied"),
		write("third"), modeltest.Say("resumed"))
	u.expect(exitWaiting, "run", "--model", "test-model", "--mode", "ask", "-p", "ask me")
	killed := u.task()
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	u.model.Await(2)
	_, _ = killed.Process.Kill(), killed.Wait()

	var log strings.Builder
	ui := u.command(binary, "ui", "--no-browser", "--model", "page-model", "--mode", "workspace")
	stdout, _ := ui.StdoutPipe()
	if ui.Stderr = &log; ui.Start() != nil {
		t.Fatal("cannot start rssrun ui")
	}
	p, lines := &webPage{t: t}, bufio.NewReader(stdout)
	if _, err := fmt.Fscanf(lines, "listening on %s\nto sign in, open %s\n", &p.address, &p.file); err != nil || !strings.HasPrefix(p.address, "http://127.0.0.1:") {
		t.Fatalf("it listens on %q: %v", p.address, err)
	}
	p.call(401, "GET", "v1/runs", "")
	p.call(403, "POST", "sign-in", `{}`)
	code := p.code()
	p.token = stringField(p.call(200, "POST", "sign-in", code), "token")
	p.call(403, "POST", "sign-in", code)
	p.call(200, "POST", "sign-in", p.code())

	var list struct {
		Runs []struct{ ID, Workspace string }
	}
	_ = json.Unmarshal([]byte(p.call(200, "GET", "v1/runs", "")), &list)
	crashed, asking, folder := list.Runs[0].ID, list.Runs[1].ID, list.Runs[0].Workspace
	holds(t, p.call(200, "GET", "v1/workspaces", ""), folder)
	holds(t, p.call(200, "GET", "v1/models", ""), `"default":"page-model"`)
	holds(t, p.call(200, "GET", "v1/runs?workspace="+url.QueryEscape(folder), ""), `"crashed":true`, "ask me")
	p.call(404, "DELETE", "v1/workspaces/"+url.PathEscape(folder), "")
	p.call(422, "POST", "v1/runs", `{"prompt": "x", "workspace": "no/such"}`)

	other := t.TempDir()
	draft := stringField(p.call(201, "POST", "v1/runs", fmt.Sprintf(`{"prompt": "draft it", "workspace": %q, "draft": true}`, other)), "id")
	p.await(draft, "completed")
	p.call(200, "POST", "v1/runs/"+draft+"/apply", "")
	if _, err := os.Stat(filepath.Join(other, "drafted")); err != nil || len(u.model.Requests()) != 4 || u.model.Last().Model != "page-model" {
		t.Fatalf("the draft's file: %v; the model has had %d requests, want 4", err, len(u.model.Requests()))
	}

	// The stored run keeps its own mode and model, so it asks again.
	for _, decision := range []string{"approve", "deny"} {
		p.await(asking, "suspended")
		var run struct {
			Approval struct {
				CallID string `json:"call_id"`
			}
		}
		_ = json.Unmarshal([]byte(p.call(200, "GET", "v1/runs/"+asking, "")), &run)
		p.call(202, "POST", "v1/runs/"+asking+"/approvals/"+run.Approval.CallID, fmt.Sprintf(`{"decision": %q}`, decision))
	}
	p.await(asking, "completed")
	p.call(202, "POST", "v1/runs/"+crashed+"/resume", "")
	p.await(crashed, "completed")
	if names, _ := filepath.Glob(filepath.Join(folder, "*")); len(names) != 2 || u.model.Last().Model != "test-model" {
		t.Errorf("the folder has %q, and the model was %s", names, u.model.Last().Model)
	}

	_ = ui.Process.Signal(os.Interrupt)
	rest, _ := io.ReadAll(lines)
	if err := ui.Wait(); err != nil {
		t.Errorf("%v: %s", err, &log)
	}
	holds(t, string(rest)+log.String(), "!"+p.token, "!#code")
	holds(t, u.expect(0, "runs", "--all", "--json"), draft)
	if _, err := os.Stat(p.file); err == nil {
		t.Error("the file that signs in is left behind")
	}
}
