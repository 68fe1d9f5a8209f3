package cli

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// openBrowser starts the user's browser on an http or https address, or a file, and reports whether it found one.
func openBrowser(address string) bool {
	command := strings.Fields(os.Getenv("BROWSER"))
	if path, err := exec.LookPath(os.Getenv("BROWSER")); err == nil { // which may hold spaces
		command = []string{path}
	}
	switch {
	case len(command) > 0:
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		command = []string{"xdg-open"}
	default:
		return false
	}
	browser := exec.Command(command[0], append(command[1:], address)...) //nolint:gosec,noctx // the user's own, and it outlives the login
	if browser.Start() != nil {
		return false
	}
	go func() { _ = browser.Wait() }()
	return true
}
