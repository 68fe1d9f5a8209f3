package host_test

import (
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestAModelThatTakesNoTemperatureIsSentNone(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call","top_p":0.5}, {"op":"provider.call"}, {"op":"provider.call","model":"other"}`, say("a"), say("b"), say("c"))
	task.Settings.Model, task.Settings.Temperature = "claude-opus-5-5", new(0.0)
	answers := f.run(task).of(host.ModelCompleted)
	var sampled []bool
	var warnings []int
	for i, request := range requestsOf(task) {
		sampled = append(sampled, request.Temperature != nil || request.TopP != nil)
		warnings = append(warnings, len(answers[i].Warnings))
	}
	equal(t, sampled, []bool{false, false, true})
	equal(t, warnings, []int{1, 0, 0})
}
