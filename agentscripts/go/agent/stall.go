package agent

import "github.com/rssrun/rssrun/agentscripts/go/rssrun"

// A stall is an answer that is neither work nor a result.
type stall struct {
	chances int    // how often the model may try again with no call between
	advice  string // for the model
	failure string // for the user
}

var (
	cutAnswer = &stall{1,
		"Your answer was cut off by the token cap. Do not repeat it. If work remains, carry on with it. Otherwise give only the conclusion, briefly.",
		"the model's answer hit the output cap twice; raise the cap, or try another model"}
	cutJSON = &stall{1,
		"Your answer was cut off by the token cap. If work remains, carry on with it. Otherwise give the whole JSON, as briefly as you can, and nothing else.",
		cutAnswer.failure}
	cutThinking = &stall{2,
		"You reached the token cap while thinking, so nothing was said or done. Think less this time, and carry on with the task.",
		"the model's thinking filled the output cap three times; raise the cap, or lower the reasoning effort"}
	textCall = &stall{2,
		"You wrote a tool call as text, so it did not run. Make it as a real tool call. If the task is done, give your final answer in words.",
		"the model keeps writing its tool calls as text, so they do not run; check that its server has tool calling switched on, or try another model"}
	blankAnswer = &stall{1,
		"Your answer was empty. Carry on with the task, or give your final answer.",
		"the model's answer was blank, even after a nudge"}
)

// stalls are those since the model last made a call.
type stalls struct {
	rounds int // of the conversation, when they began
	counts map[*stall]int
	cut    string // the answer that awaits its conclusion
}

// Stalled reports whether an answer with no calls is no result either: it is cut
// off, blank, or a call written as text. The model is told so. If it keeps on, the
// error has the code incomplete. [Ending.Judge] begins with this.
func (e *Ending) Stalled(answer rssrun.Answer) (bool, error) {
	if rounds := e.conversation.rounds; e.stalls.rounds != rounds || e.stalls.counts == nil {
		e.stalls = stalls{rounds: rounds, counts: map[*stall]int{}}
	}
	var kind *stall
	switch cut := answer.StopReason == "length"; {
	case cut && blank(answer.Text):
		kind = cutThinking
	case cut && e.Schema.Exists():
		kind, e.stalls.cut = cutJSON, answer.Text
	case cut:
		kind, e.stalls.cut = cutAnswer, answer.Text
	case answer.StopReason == "text_call":
		kind = textCall
	case blank(answer.Text):
		kind = blankAnswer
	default:
		return false, nil
	}
	if e.stalls.counts[kind]++; e.stalls.counts[kind] > kind.chances {
		return true, &rssrun.Error{Code: "incomplete", Message: kind.failure}
	}
	return true, Tell(kind.advice)
}
