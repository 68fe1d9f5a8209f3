package cli

import (
	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/server"
)

func quotasOf(chosen *config.Server) server.Quotas {
	settle := func(own config.Quota) server.Quota {
		q := own.Over(chosen.Quota)
		return server.Quota{MaxCost: *q.MaxCost, Period: server.Period(q.Period), MaxRuns: *q.MaxRuns, MaxDisk: int64(*q.MaxDisk)}
	}
	quotas := server.Quotas{Default: settle(chosen.Quota), Owners: map[string]server.Quota{}}
	for name, owner := range chosen.Owners {
		quotas.Owners[name] = settle(owner.Quota)
	}
	return quotas
}
