package state

import (
	"fmt"

	"github.com/rssrun/rssrun/host/api"
)

// Outline updates an overview from the next event. Only run.started and run.resumed count.
func Outline(o *api.Overview, e *api.Event) {
	switch {
	case e.Settings == nil:
		return
	case e.Type == api.RunStarted:
		o.Continues = e.From
	case e.From != "":
		o.ForkOf = e.From
	}
	o.Workspace, o.Model, o.Draft = e.Settings.Workspace, e.Settings.Model, e.Draft
}

// Overview returns what a list of runs says of this one.
func (s *State) Overview() api.Overview {
	overview := s.overview
	overview.Cost = s.Usage.Cost
	if question := s.Question(); question != nil {
		overview.Question = ValidText(fmt.Sprintf("%s %.200s", question.Name, question.Summary))
	}
	if !s.Last.Type.Terminal() && s.Waiting != nil {
		overview.Wait = &s.Waiting.Wait
	}
	return overview
}
