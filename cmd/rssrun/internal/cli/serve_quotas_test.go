package cli

import (
	"reflect"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/server"
)

func TestAnOwnersQuotaReplacesTheUsualOneKeyByKey(t *testing.T) {
	var chosen config.Server
	err := toml.Unmarshal([]byte(`
		quota = {max_cost = 5, period = "day", max_runs = 2, max_disk = "1KiB"}
		owner.ci.quota = {max_cost = 0, max_runs = 8}`), &chosen)
	want := server.Quotas{
		Default: server.Quota{MaxCost: 5, Period: server.Day, MaxRuns: 2, MaxDisk: 1024},
		Owners:  map[string]server.Quota{"ci": {Period: server.Day, MaxRuns: 8, MaxDisk: 1024}},
	}
	if got := quotasOf(&chosen); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
