package host

import (
	"context"
	"time"
)

// A Rate is shared by all the runs of a store that give the same Key, in any
// process. A minute's worth can be used at once. Zero is no limit.
type Rate struct {
	Key               string `json:"key,omitempty"`
	RequestsPerMinute int    `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int    `json:"tokens_per_minute,omitempty"`
}

// pace books requests and tokens against the shared rate, and returns how long
// to wait before using them. Negative tokens give back what was overestimated.
func (r *Run) pace(requests, tokens int) (wait time.Duration, err error) {
	rate := r.state.settings.Rate
	book := func(what string, amount, perMinute int) {
		if perMinute <= 0 || amount == 0 || err != nil {
			return
		}
		var backlog time.Duration
		share := min(float64(amount)/float64(perMinute), 1) // one call cannot hold up everyone for long
		backlog, err = r.host.store.Pace(context.Background(), what+" "+rate.Key, time.Duration(share*float64(time.Minute)))
		wait = max(wait, backlog-time.Minute)
	}
	book("requests", requests, rate.RequestsPerMinute)
	book("tokens", tokens, rate.TokensPerMinute)
	if err != nil {
		return 0, suspend(errorf(CodeInternal, "the shared rate cannot be read: %v", err))
	}
	return wait, nil
}
