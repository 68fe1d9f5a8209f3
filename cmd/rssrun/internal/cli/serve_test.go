//go:build unix

package cli

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A testServer is `rssrun serve` with the token that it made, over the user's workspace.
type testServer struct {
	t          *testing.T
	cmd        *exec.Cmd
	client     *http.Client
	url, token string
}

func (u *user) serve(flags ...string) *testServer {
	s := &testServer{t: u.t, client: http.DefaultClient}
	s.cmd = u.command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--workspace-root", u.workspace, "--model", "m"}, flags...)...)
	s.cmd.Stderr = u.t.Output()
	stdout, err := s.cmd.StdoutPipe()
	s.check(err)
	s.check(s.cmd.Start())
	u.t.Cleanup(func() { _ = s.cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	for _, field := range []*string{&s.url, &s.token} {
		if !lines.Scan() {
			u.t.Fatal("the server did not start")
		}
		*field = lines.Text()[strings.LastIndex(lines.Text(), " ")+1:]
	}
	return s
}

func (s *testServer) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *testServer) ask(method, path, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	reply, err := s.client.Do(request)
	s.check(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	s.check(err)
	return string(text)
}

func (s *testServer) submit() string {
	var run struct{ ID string }
	s.check(json.Unmarshal([]byte(s.ask("POST", "/v1/runs", `{"prompt":"go"}`)), &run))
	return "/v1/runs/" + run.ID
}

func TestAServerThatIsEndedLeavesItsRunsToTheNext(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGTERM: 0} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t, modeltest.Hang(), modeltest.Say("all done"))
			first := u.serve("--drain", "100ms")
			run := first.submit()
			u.model.Await(1)
			first.check(first.cmd.Process.Signal(signal))
			if err := first.cmd.Wait(); exitStatus(err) != status {
				t.Errorf("the server ended with %v", err)
			}
			events := u.serve().ask("GET", run+"/events", "")
			if !strings.Contains(events, "run.completed") || strings.Contains(events, `"shutdown"`) != (signal == syscall.SIGTERM) {
				t.Errorf("got %s", events)
			}
		})
	}
}

func TestAServerSpeaksTLS(t *testing.T) {
	donor := httptest.NewUnstartedServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	donor.EnableHTTP2 = true
	donor.StartTLS()
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "tls.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	s := newUser(t, modeltest.Say("all done")).serve("--tls-cert", file, "--tls-key", file)
	s.client = donor.Client()
	if events := s.ask("GET", s.submit()+"/events", ""); !strings.HasPrefix(s.url, "https:") || !strings.Contains(events, "run.completed") {
		t.Errorf("%s gave %s", s.url, events)
	}
}

func TestOwnersAreWarnedOfSharingAMachineWithNoSandbox(t *testing.T) {
	for second, want := range map[string]string{"metrics": "!every other's files", "guest": "every other's files"} {
		var shown strings.Builder
		n := node{screen: display.NewScreen(&shown)}
		n.options.Server.Listen = "127.0.0.1:0"
		listener, err := n.listen(map[string]string{"default": "a", second: "b"})
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
		holds(t, shown.String(), want)
	}
}
