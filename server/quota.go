package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/provider"
)

// CodeQuota suspends a run whose owner is over a [Quota]. A model's provider uses the same code for its own.
const CodeQuota = string(provider.Quota)

// A Period is a span of the calendar, in UTC.
type Period string

// The periods. A week starts on Monday.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// around returns the bounds of the period that holds a time.
func (p Period) around(at time.Time) (start, end time.Time) {
	start = at.UTC().Truncate(24 * time.Hour)
	switch p {
	case Day:
		return start, start.AddDate(0, 0, 1)
	case Week:
		start = start.AddDate(0, 0, -(int(start.Weekday())+6)%7)
		return start, start.AddDate(0, 0, 7)
	default:
		start = start.AddDate(0, 0, 1-start.Day())
		return start, start.AddDate(0, 1, 0)
	}
}

// A Quota bounds what one owner uses, over all of their runs and on all nodes. Zero is no limit.
type Quota struct {
	// MaxCost is what their model calls may cost in each Period, at the prices in a run's settings. It needs a store that is a
	// [journal.Ledger]. A model with no known price cannot be used under it. The answer that passes it is the last.
	MaxCost float64
	// Period is [Month] by default.
	Period Period
	// MaxRuns is how many of their runs are driven at once, not counting agents. It needs a [RunLimiter].
	MaxRuns int
	// MaxDisk is the bytes of their workspaces, journals, artifacts and drafts.
	// It is measured from time to time, so a command can pass it before its run is suspended.
	MaxDisk int64
}

// Quotas are those of all owners. Give the same to [Options] and to each [Worker].
type Quotas struct {
	// Default is the quota of each owner who is not in Owners.
	Default Quota
	// Owners have a quota of their own, which replaces Default whole.
	Owners map[string]Quota
}

func (q Quotas) of(owner string) Quota {
	quota, own := q.Owners[owner]
	if !own {
		quota = q.Default
	}
	quota.Period = cmp.Or(quota.Period, Month)
	return quota
}

// Apply checks the quotas, and that the host's store and the queue can keep them, and gives the queue its
// limits. [New] calls it, so only a process that has a [Worker] and no [Server] need do so.
func (q Quotas) Apply(h *host.Host, queue Queue) error {
	limiter, limits := queue.(RunLimiter)
	maxRuns, limited := map[string]int{}, false
	for _, owner := range append([]string{""}, slices.Sorted(maps.Keys(q.Owners))...) {
		quota := q.of(owner)
		if err := quota.check(service.Of(h).Ledger() != nil, limits); err != nil {
			return fmt.Errorf("the quota of %s: %w", cmp.Or(owner, "each owner"), err)
		}
		maxRuns[owner], limited = quota.MaxRuns, limited || quota.MaxRuns > 0
	}
	if limited {
		limiter.LimitRuns(q.Default.MaxRuns, maxRuns)
	}
	return nil
}

func (q Quota) check(hasLedger, hasLimiter bool) error {
	switch {
	case q.MaxCost < 0 || math.IsNaN(q.MaxCost) || q.MaxRuns < 0 || q.MaxDisk < 0:
		return errors.New("a limit is a number, and not negative; 0 means no limit")
	case !slices.Contains([]Period{Day, Week, Month}, q.Period):
		return fmt.Errorf("the period is day, week or month, and not %q", q.Period)
	case q.MaxCost > 0 && !hasLedger:
		return errors.New("a limit on cost needs a store that is a journal.Ledger")
	case q.MaxRuns > 0 && !hasLimiter:
		return errors.New("a limit on runs needs a queue that is a server.RunLimiter")
	}
	return nil
}

func overQuota(message string) error { return refuse(http.StatusPaymentRequired, "%s", message) }

// checkQuota refuses a run that could only be suspended.
func (s *Server) checkQuota(ctx context.Context, owner string, settings *host.Settings) error {
	if quota := s.options.Quotas.of(owner); quota.MaxCost > 0 {
		quote, priced := service.QuoteFor(settings, &provider.Request{Model: settings.Model})
		if !priced {
			return overQuota(unpriced(settings.Model))
		}
		start, _ := quota.Period.around(time.Now())
		spent, _, err := service.Of(s.host).Ledger().Spent(ctx, owner, start)
		if err != nil {
			return err
		}
		if quote.Most > 0 && spent >= quota.MaxCost {
			return overQuota(quota.costReached(spent))
		}
	}
	_, err := s.diskRoom(ctx, owner, recent, "")
	return err
}
