// Package settings checks a run's settings, and fills in their defaults.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/provider"
)

const (
	minToolOutputBytes = 512 // room for an error, an exit status and an artifact's address
	maxToolOutputBytes = 16 << 20
)

// FillLimits fills the zero fields of l from base.
func FillLimits(l, base api.Limits) api.Limits {
	return api.Limits{
		MaxTurns:           cmp.Or(l.MaxTurns, base.MaxTurns),
		MaxToolCalls:       cmp.Or(l.MaxToolCalls, base.MaxToolCalls),
		MaxTokens:          cmp.Or(l.MaxTokens, base.MaxTokens),
		MaxCost:            cmp.Or(l.MaxCost, base.MaxCost),
		Timeout:            cmp.Or(l.Timeout, base.Timeout),
		MaxToolOutputBytes: cmp.Or(l.MaxToolOutputBytes, base.MaxToolOutputBytes),
		MaxMemory:          cmp.Or(l.MaxMemory, base.MaxMemory),
		MaxGuestTime:       cmp.Or(l.MaxGuestTime, base.MaxGuestTime),
	}
}

// After fills what the settings of a continuation leave unset from those of the earlier run,
// so that saying nothing lifts no restriction. Grants come only with the workspace that they were for.
func After(earlier, given api.Settings) api.Settings {
	given.Policy.Mode = cmp.Or(given.Policy.Mode, earlier.Policy.Mode)
	if given.Policy.Rules == nil {
		given.Policy.Rules = earlier.Policy.Rules
	}
	if given.Paths == nil {
		given.Paths = earlier.Paths
	}
	if given.Workspace != "" {
		return given
	}
	given.Workspace, given.Checkpoints = earlier.Workspace, cmp.Or(given.Checkpoints, earlier.Checkpoints)
	if reflect.ValueOf(given.Sandbox).IsZero() {
		given.Sandbox = earlier.Sandbox
	}
	if given.Env == nil {
		given.Env = earlier.Env
	}
	return given
}

// Check reports a setting that cannot mean anything.
func Check(s *api.Settings) error {
	limits := s.Limits
	switch {
	case limits.MaxTurns < api.Unlimited, limits.MaxToolCalls < api.Unlimited, limits.Timeout < api.Unlimited,
		limits.MaxMemory < 0, limits.MaxGuestTime < 0, s.ContextWindow < 0, s.MaxOutputTokens < 0, s.Checkpoints.MaxSize < 0,
		s.Sandbox.MaxMemory < 0, s.Sandbox.MaxTempSize < 0, s.Sandbox.MaxProcesses < 0,
		limits.MaxTokens < api.Unlimited, limits.MaxCost < api.Unlimited, s.Rate.RequestsPerMinute < 0, s.Rate.TokensPerMinute < 0:
		return errors.New("a limit cannot be negative")
	case s.Workspace == "" && len(s.Paths) > 0:
		return errors.New("the settings have Paths, but no Workspace")
	case s.Workspace == "" && len(s.Hooks) > 0:
		return errors.New("the settings have Hooks, but no Workspace for them to run in")
	case limits.MaxToolOutputBytes < minToolOutputBytes, limits.MaxToolOutputBytes > maxToolOutputBytes:
		return fmt.Errorf("the tool output limit is %d bytes, and must be between %d and %d",
			limits.MaxToolOutputBytes, minToolOutputBytes, maxToolOutputBytes)
	}
	if err := egress.Check(s.Sandbox.AllowHosts); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Sandbox.Publish, func(port int) bool { return !egress.IsPort(port) }) {
		return errors.New("a published port is a number from 1 to 65535")
	}
	for model, price := range s.Prices {
		if err := price.Check(); err != nil {
			return fmt.Errorf("the price of %q: %w", model, err)
		}
	}
	for i, model := range slices.Concat([]string{s.CheaperModel, s.Model}, s.Fallbacks) {
		if _, priced := Price(s, model); limits.MaxCost > 0 && !priced && (i > 0 || model != "") {
			return fmt.Errorf("a cost budget needs a price for model %q", model)
		}
	}
	return cmp.Or(s.Policy.Check(), CheckHooks(s.Hooks))
}

// Price returns what a model costs, if that is known.
func Price(s *api.Settings, model string) (provider.Price, bool) {
	for _, name := range []string{model, ""} {
		if price, ok := s.Prices[name]; ok {
			return price, true
		}
	}
	return provider.ListPrice(s.Service, model)
}
