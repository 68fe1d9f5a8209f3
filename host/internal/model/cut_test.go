package model_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
)

// A localServer has a token for each word, and cuts what does not fit as Ollama does.
type localServer struct {
	window               int
	statesIt, noCount    bool
	omitsCache, thinks   bool
	fixedCount, lastRead int
	cut                  bool
}

func (s *localServer) answer(messages []*provider.Message) *provider.Response {
	var sizes []int
	count := 0
	for _, message := range messages {
		sizes = append(sizes, len(strings.Fields(message.Text()))+3)
		count += sizes[len(sizes)-1]
	}
	if s.cut = s.window > 0 && count > s.window; s.cut {
		for ; count > s.window && len(sizes) > 1; sizes = sizes[1:] {
			count -= sizes[0]
		}
		if count > s.window {
			count = s.window/2 + 2
		}
	}
	response := &provider.Response{Message: provider.NewText(provider.Assistant, "noted"), StopReason: provider.StopEnd}
	if s.thinks { // and its template shows the last answer's thinking on every other turn
		response.Message.Parts = slices.Insert(response.Message.Parts, 0, provider.Part{Kind: provider.Reasoning, Text: words(900)})
		if len(messages)%4 == 1 && len(messages) > 1 {
			count += 900
		}
	}
	if s.statesIt {
		response.Window = s.window
	}
	switch {
	case s.omitsCache:
		response.Usage.InputTokens, s.lastRead = count-s.lastRead, count
	case s.fixedCount > 0:
		response.Usage.InputTokens = s.fixedCount
	case !s.noCount:
		response.Usage.InputTokens = count
	}
	return response
}

func words(count int) string { return strings.Repeat("word ", count) }

// converse adds a message of each size in turn. It returns the first turn that was cut, and the first that was refused, or 0.
func (s *localServer) converse(t *testing.T, sizes ...int) (run *runlogtest.Run, cut, refused int) {
	run = runlogtest.Start(t, api.Settings{Model: "local"})
	ask := caller(run, func(context.Context) (*provider.Response, error) {
		return s.answer(run.State.Threads[state.MainThread].Messages), nil
	})
	for i, size := range sizes {
		run.Emit(api.Event{Type: api.ThreadAppended, Thread: state.MainThread, Splice: &api.Splice{Messages: []api.Draft{{Role: provider.User, Text: words(size)}}}})
		_, err := ask.Call(t.Context(), &wire.ModelRequest{})
		if clear(run.State.Settled); s.cut && cut == 0 {
			cut = i + 1
		}
		if failure, ok := errors.AsType[*api.Error](err); ok && failure.Code == string(provider.ContextOverflow) {
			return run, cut, i + 1
		} else if err != nil {
			t.Fatal(err)
		}
	}
	return run, cut, 0
}

func TestAnAnswerToACutPromptIsRefused(t *testing.T) {
	steady := slices.Repeat([]int{700}, 14)
	for name, c := range map[string]struct {
		localServer
		sizes  []int
		late   int // turns
		window int
	}{
		"one long prompt":                    {localServer{window: 5000, statesIt: true}, []int{5200}, 0, 5000},
		"whole messages":                     {localServer{window: 6000, statesIt: true}, steady, 0, 6000},
		"a large result":                     {localServer{window: 6000, statesIt: true}, []int{2000, 100, 4500}, 0, 6000},
		"no count":                           {localServer{window: 6000, statesIt: true, noCount: true}, steady, 1, 6000},
		"one long prompt, window not stated": {localServer{window: 4096}, []int{4200}, 0, 2050},
		"whole messages, window not stated":  {localServer{window: 6000}, steady, 1, 0},
	} {
		run, cut, refused := c.converse(t, c.sizes...)
		if cut == 0 || refused < cut || refused > cut+c.late || run.State.Window() != c.window {
			t.Errorf("%s: cut at turn %d, refused at %d, with a window of %d", name, cut, refused, run.State.Window())
		}
	}
}

func TestAPromptThatWasReadWholeRaisesNoAlarm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var mixed []int
	for range 25 {
		mixed = append(mixed, 1+random.IntN(1<<random.IntN(13)))
	}
	for name, server := range map[string]localServer{
		"plain": {}, "stated": {window: 200_000, statesIt: true}, "cache left out": {omitsCache: true}, "thinking dropped": {thinks: true},
		"cache left out, stated": {window: 200_000, statesIt: true, omitsCache: true}, "a made-up count": {fixedCount: 5000}, "no count": {noCount: true},
	} {
		for _, sizes := range [][]int{mixed, slices.Repeat([]int{4040}, 6)} {
			server := server
			if run, _, refused := server.converse(t, sizes...); refused > 0 || run.State.Window() != server.window {
				t.Errorf("%s: refused at turn %d, with a window of %d", name, refused, run.State.Window())
			}
		}
	}
	if _, _, refused := (&localServer{window: 6000, statesIt: true}).converse(t, 3000, 2900); refused > 0 {
		t.Error("a prompt that just fits was refused")
	}
}

func TestACountThatFallsForAnotherReasonRaisesNoAlarm(t *testing.T) {
	type turn struct {
		prompt, reasoning string
		count             int
	}
	hashes, sums := strings.Repeat("q7Zx+9Kp", 1000), strings.Repeat("1234+5678=6912 ", 100)
	afterACacheMiss := []turn{{words(20_000), "", 20_000}, {words(100), "", 20_100}}
	for name, c := range map[string]struct {
		window int
		turns  []turn
	}{
		"dense text, the cache left out":               {0, append(afterACacheMiss, turn{hashes, "", 6500})},
		"long reasoning, the cache left out":           {0, append(afterACacheMiss, turn{words(100), words(9000), 20_200}, turn{words(2500), "", 2500})},
		"dense reasoning dropped, far from the window": {32_000, []turn{{words(9000), sums, 9000}, {words(10), "", 10_500}, {words(10), "", 9030}}},
	} {
		run := runlogtest.Start(t, api.Settings{Model: "local"})
		for i, now := range c.turns {
			run.Emit(api.Event{Type: api.ThreadAppended, Thread: state.MainThread, Splice: &api.Splice{Messages: []api.Draft{{Role: provider.User, Text: now.prompt}}}})
			_, err := caller(run, func(context.Context) (*provider.Response, error) {
				message := provider.NewText(provider.Assistant, "noted")
				message.Parts = slices.Insert(message.Parts, 0, provider.Part{Kind: provider.Reasoning, Text: now.reasoning})
				return &provider.Response{Message: message, StopReason: provider.StopEnd, Usage: provider.Usage{InputTokens: now.count}, Window: c.window}, nil
			}).Call(t.Context(), &wire.ModelRequest{})
			if clear(run.State.Settled); err != nil {
				t.Errorf("%s, turn %d: %v", name, i+1, err)
			}
		}
	}
}
