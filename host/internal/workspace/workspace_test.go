package workspace_test

import (
	"context"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/tool"
)

func open(t *testing.T, names setting.Names, given api.Settings) (*workspace.Workspace, error) {
	given.Limits = api.DefaultLimits()
	refund := tool.Func("refund", "", func(context.Context, struct{}) (string, error) { return "", nil })
	w, err := workspace.Open(&workspace.Host{StateDir: t.TempDir(), CacheDir: t.TempDir(), Names: names}, workspace.Options{Settings: &given, Tools: []tool.Tool{refund}})
	t.Cleanup(func() { _ = w.Close() })
	return w, err
}

func TestTheBuiltInToolsComeOnlyWithAFolder(t *testing.T) {
	for want, given := range map[int]api.Settings{1: {}, 7: {Workspace: t.TempDir()}, 4: {Workspace: t.TempDir(), Paths: []string{"a"}}} {
		w, err := open(t, nil, given)
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := w.Delegable("b"); len(w.Tools.Specs()) != want || ok != (want == 7) {
			t.Errorf("%+v has %d tools, want %d", given, len(w.Tools.Specs()), want)
		}
	}
}

func TestARefusalNamesTheSettingInItsUsersTerms(t *testing.T) {
	for want, names := range map[string]setting.Names{"use Settings.Workspace ": nil, "use -C ": {"Workspace": "-C"}} {
		if _, err := open(t, names, api.Settings{Workspace: "/"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
