package host

import (
	"cmp"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// setSampling gives a request the sampling that its model takes, since one
// temperature in the settings meets many models. It warns of what it leaves out,
// unless the last answer was this model's too.
func (r *Run) setSampling(request *provider.Request, asked *modelRequest) (warnings []string) {
	settings := &r.state.settings
	request.Temperature, request.TopP = cmp.Or(asked.Temperature, settings.Temperature), asked.TopP
	if request.Temperature == nil && request.TopP == nil {
		return nil
	}
	if listed, _ := catalog.Find(settings.Service, request.Model); !listed.FixedSampling {
		return nil
	}
	if request.Temperature, request.TopP = nil, nil; r.state.lastModel == request.Model {
		return nil
	}
	return []string{request.Model + " takes no temperature or top_p, so none was sent"}
}
