package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/tool"
)

// hostsFile has a line for each host that the user has allowed for a workspace: the host, and the quoted path.
func (d Dirs) hostsFile() string { return filepath.Join(d.State, "allowed-hosts") }

// AllowSavedHosts adds the hosts that [Options.SaveHost] has kept for the workspace.
func (o *Options) AllowSavedHosts() error {
	if o.Dirs.State == "" {
		return nil
	}
	text, err := textfile.Read(o.Dirs.hostsFile(), maxInputBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	workspace := realpath.Of(o.Workspace)
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		host, quoted, _ := strings.Cut(line, " ")
		path, err := strconv.Unquote(strings.TrimSpace(quoted))
		if err != nil || egress.Check([]string{host}) != nil {
			return fmt.Errorf(`%s:%d: expected a host and its workspace, as in: example.com "/home/me/project"`, o.Dirs.hostsFile(), i+1)
		}
		if path == workspace && !slices.Contains(o.AllowHosts, host) {
			o.AllowHosts = append(slices.Clip(o.AllowHosts), host)
		}
	}
	return nil
}

// SaveHost allows a host for the workspace from now on. It is kept in the state folder, which no run can reach.
func (o *Options) SaveHost(host string) error {
	if o.Dirs.State == "" {
		return errors.New("this run ignores your settings")
	}
	file, err := os.OpenFile(o.Dirs.hostsFile(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	line, last := fmt.Sprintf("%s %q\n", host, realpath.Of(o.Workspace)), []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' { // as an editor may leave it
		line = "\n" + line
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}

// CheckGrants reports a host, a port or a rule that cannot mean anything.
func (o *Options) CheckGrants() error {
	return cmp.Or(o.checkNetwork(), tool.Policy{Rules: o.Rules}.Check())
}

func (o *Options) checkNetwork() error {
	if err := egress.Check(o.AllowHosts); err != nil {
		return fmt.Errorf("allow-host: %w", err)
	}
	if slices.ContainsFunc(o.Publish, func(port int) bool { return !egress.IsPort(port) }) {
		return errors.New("publish takes a port, from 1 to 65535")
	}
	return nil
}
