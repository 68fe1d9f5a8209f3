package config

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func repositoryFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestEachFlagIsKeptWithARun(t *testing.T) {
	for _, s := range settingsOf(new(Options), "help") {
		if (s.Get("stored") == "") == (s.Get("label") == "") {
			t.Errorf("--%s needs either a stored tag or a label tag", s.flag())
		}
	}
}

func TestEachLimitHasItsKeyInTheHTTPAPI(t *testing.T) {
	api := repositoryFile(t, "server/openapi.json")
	for _, s := range settingsOf(new(Options), "stored") {
		if key := s.Get("toml"); strings.HasPrefix(s.Get("stored"), "Limits.") && !strings.Contains(api, `"`+key+`"`) {
			t.Errorf("a request cannot lower %s", key)
		}
	}
}

func TestMessagesNameSettingsByTheirFlags(t *testing.T) {
	names := SettingNames()
	for field, want := range map[string]string{
		"Workspace": "-C", "Env": "--env", "Sandbox.Network": "--network", "Sandbox.AllowRead": "--allow-read",
		"Sandbox.AllowWrite": "--allow-write", "Sandbox.Off": "--sandbox off", "Policy.Mode": "--mode",
	} {
		if names[field] != want {
			t.Errorf("%s is %q, want %q", field, names[field], want)
		}
	}
}

func TestSettingsInTheFirstReleasesFormComeBackUnchanged(t *testing.T) {
	var stored host.Settings
	err := json.Unmarshal([]byte(`{"workspace":"/w","model":"m","temperature":0,"policy":{"mode":"ask"},"sandbox":{"off":true},"env":["A"],
		"limits":{"max_turns":-1,"max_tool_calls":7,"max_cost":0.5,"timeout_ns":5000000000,"max_tool_output_bytes":999,"max_memory":1048576,"max_guest_time_ns":3000000000},
		"labels":{"provider":"openai","base_url":"http://a/v1","idle_timeout":"0","agents":"[\"a=/a.wasm\"]","theirs":""}}`), &stored)
	if err != nil {
		t.Fatal(err)
	}
	options, err := Restore(Dirs{Config: t.TempDir()}, newFlags(&Options{}), stored)
	if got := options.Settings(); err != nil || !reflect.DeepEqual(got, stored) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, stored)
	}
	if options.IdleTimeout.Duration != 0 || options.FirstByteTimeout != defaults().FirstByteTimeout || options.MaxTurns != 0 || options.Sandbox.On {
		t.Errorf("the options are %+v", options)
	}
}
