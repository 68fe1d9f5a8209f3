package host

import (
	"testing"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

func TestAModelHasItsListPriceUnlessTheSettingsSayOtherwise(t *testing.T) {
	const model = "claude-opus-5-5"
	listed, _ := provider.ListPrice("", model)
	own := provider.Price{Input: 1}
	for name, test := range map[string]struct {
		settings Settings
		want     provider.Price
	}{
		"no set-up":      {Settings{}, listed},
		"another's":      {Settings{Prices: map[string]provider.Price{"other": own}}, listed},
		"its own":        {Settings{Prices: map[string]provider.Price{model: own, "": {Input: 2}}}, own},
		"any model's":    {Settings{Prices: map[string]provider.Price{"": own}}, own},
		"a local server": {Settings{Service: catalog.Local}, provider.Price{}},
	} {
		settings := test.settings
		settings.Model, settings.Limits = model, Limits{MaxCost: 1}.or(DefaultLimits())
		price, priced := settings.price(model)
		hosted := settings.Service != catalog.Local
		if price != test.want || priced != hosted || (settings.check() == nil) != hosted || (settings.listedWindow() > 0) != hosted {
			t.Errorf("%s: got %+v, %t, %v", name, price, priced, settings.check())
		}
	}
}
