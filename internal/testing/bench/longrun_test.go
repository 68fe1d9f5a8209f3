//go:build linux

package bench

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"runtime"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/protocoltest"
	"github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
	"github.com/rssrun/rssrun/tool"
)

const fewTurns, manyTurns = 500, 5000

// BenchmarkLongRun compares the CPU time of 5,000 reads with that of 500, in user and kernel mode together. Up to 10 is linear.
//
// "sent" is a whole process, whose every request carries the history over HTTP: that is 100 times the bytes.
// The others leave out the sending alone. Each request is encoded, and then answered by the HTTP client's transport.
func BenchmarkLongRun(b *testing.B) {
	b.Run("sent", func(b *testing.B) {
		i := install(b, manyTurns)
		compareLengths(b, func(turns int) float64 { return cpuSeconds(i.run(b, instantModel(turns, reads), "go")) })
	})
	dir := workspace(b, manyTurns)
	unsent := func(name string, protocol protocoltest.Protocol, task host.Task) {
		b.Run(name, func(b *testing.B) {
			compareLengths(b, func(turns int) float64 { return runUnsent(b, dir, protocol, task, turns) })
		})
	}
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	crowded := host.Task{Attachments: []provider.Part{must(media.New("a.png", picture.Bytes()))}}
	for i := range 130 {
		crowded.Tools = append(crowded.Tools, tool.Func(fmt.Sprint("spare", i), "", func(context.Context, struct{}) (string, error) { return "", nil }))
	}
	for _, protocol := range protocoltest.Protocols() {
		unsent(protocol.Name, protocol, host.Task{})
	}
	unsent("an image and 130 tools", protocoltest.Protocols()[0], crowded)
}

// compareLengths puts the long run between ten short ones, so that both meet the same machine.
func compareLengths(b *testing.B, cost func(turns int) (seconds float64)) {
	const shortRuns = manyTurns / fewTurns
	var few, many float64
	for b.Loop() {
		for i := range shortRuns {
			if few += cost(fewTurns) / shortRuns; i == shortRuns/2 {
				many += cost(manyTurns)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many/float64(b.N), "cpu-s")
	b.ReportMetric(many/few, "x-cpu")
}

func cpuSeconds(usage *syscall.Rusage) float64 { return seconds(usage.Utime) + seconds(usage.Stime) }

func runUnsent(b *testing.B, dir string, protocol protocoltest.Protocol, task host.Task, turns int) (cpu float64) {
	h := openHost(b)
	defer h.Close()
	model := &unreadingModel{answer: answerers[protocol.Name], turns: turns}
	task.Prompt, task.Provider = "go", must(protocol.New(provider.Endpoint{BaseURL: "http://model.invalid", HTTPClient: &http.Client{Transport: model}}))
	task.Settings = host.Settings{
		Workspace: dir, Model: "claude-haiku-4-5", ReasoningEffort: "low", ContextWindow: 100_000_000,
		Limits: host.Limits{MaxTurns: host.Unlimited, MaxToolCalls: host.Unlimited},
	}
	var before, after syscall.Rusage
	runtime.GC()
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	last := must(must(h.Start(b.Context(), task)).Wait())
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	if last.Error != nil || last.ToolCalls != turns || model.lastLength < int64(turns)<<12 {
		b.Fatalf("%d calls, with %d bytes in the last request, and then %v", last.ToolCalls, model.lastLength, last.Error)
	}
	return cpuSeconds(&after) - cpuSeconds(&before)
}

// An unreadingModel is an [instantModel] that takes the place of the network.
type unreadingModel struct {
	answer      func(out http.ResponseWriter, turn, turns int, w work)
	turn, turns int
	lastLength  int64
}

func (m *unreadingModel) RoundTrip(request *http.Request) (*http.Response, error) {
	m.turn, m.lastLength = m.turn+1, request.ContentLength
	out := httptest.NewRecorder()
	m.answer(out, m.turn, m.turns, reads)
	return out.Result(), request.Body.Close()
}

var answerers = map[string]func(out http.ResponseWriter, turn, turns int, w work){
	"openai": answerTurn, "anthropic": answerMessages, "responses": answerResponses,
}

func answerMessages(out http.ResponseWriter, turn, turns int, w work) {
	block, reason := `{"type":"text","text":"finished"}`, "end_turn"
	if turn <= turns {
		block, reason = fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":%q,"input":%s}`, turn, w.tool, fmt.Sprintf(w.arguments, turn)), "tool_use"
	}
	modeltest.WriteStream(out,
		modeltest.Event(`{"type":"message_start","message":{"role":"assistant"}}`),
		modeltest.Event(`{"type":"content_block_start","index":0,"content_block":`+block+`}`),
		modeltest.Event(`{"type":"content_block_stop","index":0}`),
		modeltest.Event(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"}}`),
		modeltest.Event(`{"type":"message_stop"}`))
}

func answerResponses(out http.ResponseWriter, turn, turns int, w work) {
	item := responsesmock.Message("finished")
	if turn <= turns {
		item = responsesmock.Call(fmt.Sprint("c", turn), w.tool, fmt.Sprintf(w.arguments, turn))
	}
	modeltest.WriteStream(out, responsesmock.End("completed", responsesmock.Object{"output": []responsesmock.Object{item}}))
}
