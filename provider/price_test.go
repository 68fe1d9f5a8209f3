package provider_test

import (
	"math"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestATierPricesTheWholeCall(t *testing.T) {
	price := provider.Price{Input: 1e6, Output: 2e6, Cached: 0.5e6, Tier: provider.Tier{Above: 100, Input: 3e6, Output: 4e6}}
	for usage, want := range map[provider.Usage]float64{
		{InputTokens: 100, OutputTokens: 1000}:                                      2100,
		{InputTokens: 101, OutputTokens: 1000}:                                      4303,
		{InputTokens: 101, OutputTokens: 1, CachedTokens: 90, CacheWriteTokens: 10}: 3 + 4 + 45 + 30,
	} {
		if got := price.Of(usage); got != want {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

func TestListPricesHaveTiersAndCacheWrites(t *testing.T) {
	for _, model := range []string{"gpt-6.2-sol", "claude-haiku-5-5"} {
		price, ok := provider.ListPrice("", model)
		if !ok || price.Check() != nil || price.CacheWrite <= price.Input || price.Cached >= price.Input ||
			price.Tier.Input <= price.Input || price.Tier.CacheWrite <= price.CacheWrite || provider.Window(model) <= price.Tier.Above {
			t.Errorf("%s: got %+v, %t", model, price, ok)
		}
	}
}

func TestPricesThatCannotBeUsed(t *testing.T) {
	for _, price := range []provider.Price{
		{Input: -1}, {Cached: math.NaN()}, {Output: math.Inf(1)}, {Tier: provider.Tier{Input: 1}}, {Tier: provider.Tier{Above: 1, Output: -1}},
	} {
		if price.Check() == nil {
			t.Errorf("%+v passes", price)
		}
	}
}
