package settings

import (
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

func TestAModelHasItsListPriceUnlessTheSettingsSayOtherwise(t *testing.T) {
	const model = "claude-opus-5-5"
	listed, _ := provider.ListPrice("", model)
	own := provider.Price{Input: 1}
	for name, test := range map[string]struct {
		settings api.Settings
		want     provider.Price
	}{
		"no set-up":      {api.Settings{}, listed},
		"another's":      {api.Settings{Prices: map[string]provider.Price{"other": own}}, listed},
		"its own":        {api.Settings{Prices: map[string]provider.Price{model: own, "": {Input: 2}}}, own},
		"any model's":    {api.Settings{Prices: map[string]provider.Price{"": own}}, own},
		"a local server": {api.Settings{Service: catalog.Local}, provider.Price{}},
	} {
		given := test.settings
		given.Model, given.Limits = model, FillLimits(api.Limits{MaxCost: 1}, api.DefaultLimits())
		price, priced := Price(&given, model)
		hosted := given.Service != catalog.Local
		if price != test.want || priced != hosted || (Check(&given) == nil) != hosted {
			t.Errorf("%s: got %+v, %t, %v", name, price, priced, Check(&given))
		}
	}
}
