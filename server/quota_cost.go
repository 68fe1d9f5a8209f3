package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

const (
	// holdTerm is how long a hold outlasts its worker.
	holdTerm = time.Minute
	// A call that other calls' holds keep back asks again after a pause, which grows between these.
	firstHoldPause, longestHoldPause = 20 * time.Millisecond, 2 * time.Second
)

func unpriced(model string) string {
	return fmt.Sprintf("model %s has no known price, so it cannot be used under a cost quota; the operator can give it one in its profile", model)
}

func (q Quota) costReached(spent float64) string {
	_, end := q.Period.around(time.Now())
	return fmt.Sprintf("you have spent %.4g of your cost quota of %.4g a %s, which leaves too little for a model call; it starts again at %s",
		spent, q.MaxCost, q.Period, end.Format(time.RFC3339))
}

// A meteredProvider holds the model calls of a run and its agents to their owner's cost quota.
type meteredProvider struct {
	provider.Provider
	ledger   journal.Ledger
	owner    string
	quota    Quota
	settings host.Settings
	logger   *slog.Logger
}

// metered returns the provider itself if the owner has no cost quota.
func (w *Worker) metered(model provider.Provider, owner string, settings host.Settings) (provider.Provider, error) {
	quota, ledger := w.Quotas.of(owner), service.Of(w.Host).Ledger()
	if quota.MaxCost == 0 {
		return model, nil
	}
	return &meteredProvider{model, ledger, owner, quota, settings, w.logger()}, quota.check(ledger != nil, true)
}

func (m *meteredProvider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	quote, priced := service.QuoteFor(&m.settings, request)
	switch {
	case !priced:
		return nil, &provider.Error{Kind: provider.Quota, Message: unpriced(request.Model)}
	case quote.Most == 0:
		return m.Provider.Complete(ctx, request, stream)
	}
	hold, err := m.admit(ctx, quote)
	if err != nil {
		return nil, err
	}
	cost := quote.Least // if the provider panics
	defer func() { m.settle(ctx, hold, cost) }()
	defer m.keepHeld(ctx, hold)()

	var streamed atomic.Int64
	response, err := m.Provider.Complete(ctx, request, func(delta provider.Delta) {
		streamed.Add(int64(len(delta.Text)))
		stream(delta)
	})
	switch failure, typed := errors.AsType[*provider.Error](err); {
	case err == nil && response != nil:
		cost = quote.Of(response)
	case typed && streamed.Load() == 0 && (failure.Status >= http.StatusBadRequest || failure.Kind == provider.Unreachable):
		cost = 0 // no model has read it
	default: // it was cut off, and may be billed
		cost = quote.Estimate(int(streamed.Load()))
	}
	return response, err
}

// admit returns a hold, once the call's input would fit the quota even after the worst of the calls under way.
func (m *meteredProvider) admit(ctx context.Context, quote service.Quote) (journal.Hold, error) {
	for pause := firstHoldPause; ; pause = min(2*pause, longestHoldPause) {
		hold, err := m.tryHold(ctx, quote)
		_, refused := errors.AsType[*provider.Error](err)
		switch {
		case hold != nil:
			return *hold, nil
		case ctx.Err() != nil:
			return journal.Hold{}, context.Cause(ctx)
		case refused:
			return journal.Hold{}, err
		case err != nil:
			m.logger.Warn("cannot check a cost quota", "owner", m.owner, "error", err)
			return journal.Hold{}, &provider.Error{Kind: provider.Unreachable, Message: "the server cannot check your cost quota just now"}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + mathrand.N(pause/2)): // so that two who gave way to each other do not meet again
		}
	}
}

// tryHold returns nothing if only other holds are in the way. It looks again after storing its own,
// so that of two calls that come at once, on whatever nodes, at least one sees the other.
func (m *meteredProvider) tryHold(ctx context.Context, quote service.Quote) (*journal.Hold, error) {
	now := time.Now()
	start, _ := m.quota.Period.around(now)
	fits := func(own float64) (bool, error) {
		spent, held, err := m.ledger.Spent(ctx, m.owner, start)
		if err == nil && (spent >= m.quota.MaxCost || spent+quote.Least > m.quota.MaxCost) {
			err = &provider.Error{Kind: provider.Quota, Message: m.quota.costReached(spent)}
		}
		return err == nil && spent+quote.Least+(held-own) <= m.quota.MaxCost, err
	}
	if ok, err := fits(0); !ok {
		return nil, err
	}
	hold := journal.Hold{ID: rand.Text(), Owner: m.owner, Least: quote.Least, Most: quote.Most, Until: now.Add(holdTerm)}
	hold.Day, _ = Day.around(now)
	ok, err := false, m.ledger.Hold(context.WithoutCancel(ctx), hold)
	if err == nil {
		ok, err = fits(hold.Most)
	}
	if !ok {
		m.settle(ctx, hold, 0)
		return nil, err
	}
	return &hold, nil
}

// keepHeld renews a hold until stop is called.
func (m *meteredProvider) keepHeld(ctx context.Context, hold journal.Hold) (stop func()) {
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-done:
				return
			case now := <-time.After(holdTerm / 3):
				hold.Until = now.Add(holdTerm)
				_ = m.ledger.Hold(context.WithoutCancel(ctx), hold) // the next renewal is still in time
			}
		}
	})
	return func() {
		close(done)
		renewing.Wait() // or a late renewal would bring the hold back
	}
}

func (m *meteredProvider) settle(ctx context.Context, hold journal.Hold, cost float64) {
	if err := m.ledger.Settle(context.WithoutCancel(ctx), hold.ID, cost); err != nil {
		m.logger.Error("cannot record a call's cost, so only its input counts", "owner", m.owner, "cost", cost, "error", err)
	}
}
