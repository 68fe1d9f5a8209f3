package provider_test

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestThinkingInTheTextIsReasoning(t *testing.T) {
	eachProtocol(t, func(s subject) {
		const thinking = "<think>\nPerhaps 5.\n</think>\n\n"
		server, model := s.serve(answer{Text: thinking + "4"}, answer{Text: thinking, Calls: reads("a", "{}")}, answer{Text: "ok"})
		shown := map[bool]string{}
		request := newRequest()
		got, err := model.Complete(s.Context(), request, func(delta provider.Delta) { shown[delta.Reasoning] += delta.Text })
		if err != nil || got.Message.Text() != "4" || shown[false] != "4" || shown[true] != "\nPerhaps 5.\n" || got.Message.Parts[0].Text != "Perhaps 5." {
			s.Fatalf("got %+v and %v, streamed as %#v", got, err, shown)
		}
		if got := s.step(model, request); got.Message.Text() != "" || got.StopReason != provider.StopToolCalls {
			s.Errorf("got %+v", got)
		}
		s.step(model, request)
		if sent := server.Bodies()[2]; s.Name == "openai" && !strings.Contains(sent, `<think>\nPerhaps 5.\n</think>`) {
			s.Errorf("the thinking behind a call did not go back: %s", sent)
		}
	})
}

// The mocks refuse a blank turn, and reasoning that leads to nothing.
func TestThinkingThatFillsTheCapIsCutShortAndTheThreadGoesOn(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for _, sent := range []answer{
			{Reasoning: "hm", Stop: provider.StopLength},
			{Text: "<think>hm", Stop: provider.StopLength},
			{Reasoning: "hm"}, // only the count of tokens shows it
			{Text: "<think>hm"},
			{},
		} {
			_, model := s.serve(sent, answer{Text: "ok"})
			request := newRequest()
			request.MaxOutputTokens = 20
			if got := s.step(model, request); got.StopReason != provider.StopLength || got.Message.Text() != "" {
				s.Errorf("%+v: got %s with %q", sent, got.StopReason, got.Message.Text())
			}
			s.step(model, request)
		}
	})
}
