package provider

import (
	"cmp"
	"errors"
	"math"

	"github.com/rssrun/rssrun/provider/catalog"
)

// A Price is what a million tokens cost, in any one currency. Cached and
// written tokens cost the same as other input, unless they have their own price.
type Price struct {
	Input      float64 `json:"input" toml:"input"`
	Output     float64 `json:"output" toml:"output"`
	Cached     float64 `json:"cached,omitempty" toml:"cached"`
	CacheWrite float64 `json:"cache_write,omitempty" toml:"cache_write"`
	// Tier, if set, is the price of a call with long input.
	Tier Tier `json:"tier,omitzero" toml:"tier"`
}

// A Tier prices the whole of a call, output too, that has more input tokens than
// Above. An amount that it leaves at zero stays as in the [Price].
type Tier struct {
	Above      int     `json:"above" toml:"above"`
	Input      float64 `json:"input,omitempty" toml:"input"`
	Output     float64 `json:"output,omitempty" toml:"output"`
	Cached     float64 `json:"cached,omitempty" toml:"cached"`
	CacheWrite float64 `json:"cache_write,omitempty" toml:"cache_write"`
}

// ListPrice returns a model's published price in US dollars, and whether the
// catalog has one. The service and the name are as for [catalog.Find].
func ListPrice(service, model string) (Price, bool) {
	found, _ := catalog.Find(service, model)
	if len(found.Rates) == 0 {
		return Price{}, false
	}
	rate := found.Rates[0]
	price := Price{Input: rate.Input, Output: rate.Output, Cached: rate.Cached, CacheWrite: rate.CacheWrite}
	if len(found.Rates) > 1 {
		price.Tier = Tier(found.Rates[1])
	}
	return price, true
}

// Rates returns a price in the catalog's form.
func (p Price) Rates() []catalog.Rate {
	rates := []catalog.Rate{{Input: p.Input, Output: p.Output, Cached: p.Cached, CacheWrite: p.CacheWrite}}
	if p.Tier.Above > 0 {
		rates = append(rates, catalog.Rate(p.Tier))
	}
	return rates
}

// Of returns the cost of one call's usage. Do not give it a sum of calls, which
// could reach a tier that none of them did.
func (p Price) Of(usage Usage) float64 {
	if tier := p.Tier; tier.Above > 0 && usage.InputTokens > tier.Above {
		p.Input, p.Output = cmp.Or(tier.Input, p.Input), cmp.Or(tier.Output, p.Output)
		p.Cached, p.CacheWrite = cmp.Or(tier.Cached, p.Cached), cmp.Or(tier.CacheWrite, p.CacheWrite)
	}
	plain := max(usage.InputTokens-usage.CachedTokens-usage.CacheWriteTokens, 0)
	return (float64(plain)*p.Input +
		float64(usage.CachedTokens)*cmp.Or(p.Cached, p.Input) +
		float64(usage.CacheWriteTokens)*cmp.Or(p.CacheWrite, p.Input) +
		float64(usage.OutputTokens)*p.Output) / 1e6
}

// Check returns why a price could not be used, or nil.
func (p Price) Check() error {
	tier := p.Tier
	for _, amount := range []float64{p.Input, p.Output, p.Cached, p.CacheWrite, tier.Input, tier.Output, tier.Cached, tier.CacheWrite} {
		if !(amount >= 0) || math.IsInf(amount, 0) {
			return errors.New("amounts must be numbers, and not negative")
		}
	}
	if tier != (Tier{}) && tier.Above <= 0 {
		return errors.New("a tier needs above, the input tokens past which it applies")
	}
	return nil
}
