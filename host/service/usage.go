package service

import (
	"context"
	"errors"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/gc"
	"github.com/rssrun/rssrun/host/internal/model"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

type (
	// A Quote prices one request to a model.
	Quote = model.Quote
	// A Meter weighs what is stored for one owner.
	Meter = gc.Meter
)

// QuoteFor prices a request as a run with these settings would. It returns false if the model has no known price.
func QuoteFor(settings *host.Settings, request *provider.Request) (Quote, bool) {
	return model.QuoteFor(settings, request)
}

// Ledger returns the host's store if it is one, and otherwise nil.
func (s Service) Ledger() journal.Ledger {
	ledger, _ := s.engine.Store.(journal.Ledger)
	return ledger
}

// Meter returns a new meter for an owner.
func (s Service) Meter(owner string) *Meter { return &Meter{Stores: s.engine.Stores(), Owner: owner} }

// Interrupt suspends a run that this host drives, for a reason. It does nothing to any other.
func (s Service) Interrupt(id string, reason *host.Error) {
	if live := s.engine.Live(id); live != nil {
		live.Cancel(fault.Suspend(reason))
	}
}

// Entries is [host.Host.List] with only the store's entries, so it reads no journal.
func (s Service) Entries(ctx context.Context, filter journal.Filter) ([]journal.Run, error) {
	return s.engine.Runs.Select(ctx, filter)
}

// Ping returns nil if the store answers a query.
func (s Service) Ping(ctx context.Context) error {
	if _, err := s.engine.Store.Run(ctx, ""); !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	return nil
}
