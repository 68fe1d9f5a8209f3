package viewer_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// gated has each answer wait until next yields.
func gated(next <-chan struct{}, model provider.Provider) modelFunc {
	return func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		select {
		case <-next:
			return model.Complete(ctx, request, stream)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// holdPosts keeps the page's POSTs from leaving until it calls release().
const holdPosts = `((real, held) => {
	fetch = (url, init) => init?.method === "POST" ? held.then(() => real(url, init)) : real(url, init);
})(fetch, new Promise((resolve) => (window.release = resolve)))`

func TestSevenTabsOnALiveRunLeaveConnectionsForStop(t *testing.T) {
	s := serve(t, gated(nil, nil), host.Settings{Model: "m"})
	id, first := s.submit(t, "Think"), openBrowser(t)
	s.open(first, id)
	first.see(".step.model", "m")
	tabs := []*browser{first}
	for range 6 {
		tab := openTab(t)
		tab.do(chromedp.Navigate(s.URL + "/#run=" + id)) // with no token
		tab.see(".step.model", "m")
		tabs = append(tabs, tab)
	}
	first.eval(`document.querySelector(".stop").click()`) // without the focus, which would earn it a stream
	for _, tab := range tabs {
		tab.see("article .status", "cancelled")
	}
	first.press(".sign-out", "\r")
	tabs[6].see(".sign-in", "Token")
}

func TestNoTextIsLostAndEveryActionEnds(t *testing.T) {
	next := make(chan struct{})
	s := serve(t, gated(next, script.New(script.Turn{Calls: call("search_files", map[string]any{"pattern": "x"})}, script.Turn{Text: "Done."})), host.Settings{Model: "m"})
	b := openBrowser(t)
	s.open(b, s.submit(t, "Work"))
	b.see(".step.model", "m")
	const box = ".controls textarea"

	// A server that never answers, and a clock that the test runs out.
	b.eval(`(window.real = [fetch, AbortSignal.timeout], window.clock = new AbortController(), AbortSignal.timeout = () => clock.signal,
		fetch = (url, init) => init.method !== "POST" ? real[0].call(window, url, init) :
			new Promise((_, reject) => init.signal.onabort = () => reject(init.signal.reason)))`)
	b.press(box, "first\r")
	b.press(".stop", "\r")
	b.see(".controls .notice", "Stopping…")
	b.await(find(".stop[aria-busy]"))
	b.eval(`([fetch, AbortSignal.timeout] = real, clock.abort(new DOMException("", "TimeoutError")))`)
	b.see(".controls .problem", "did not answer in time")
	b.await(find(box) + `.value === "first" && !` + find(".stop[aria-busy]"))

	b.eval(holdPosts)
	b.press(box, "\rsecond\runsent")
	b.see(".controls .notice", "Sending…")
	b.eval("release()")
	b.see(".controls .notice", "Sent")
	next <- struct{}{}
	b.await(`/first.*second/s.test(` + find(".steps") + `.textContent) && !` + find(".controls .notice") + `.textContent`)
	next <- struct{}{}
	b.see(".send", "Follow up")
	b.do(chromedp.Reload())
	b.await(find(box) + `?.value.trim() === "unsent"`)
}

func TestALongRunIsFollowedAndKeepsItsPlaceAndItsAgentCanBeAnswered(t *testing.T) {
	var reads []script.Call
	var long strings.Builder
	for i := range 25 {
		reads = append(reads, call("search_files", map[string]any{"pattern": strconv.Itoa(i)})...)
	}
	for i := range 600 {
		fmt.Fprintf(&long, "line %d of the notes\n", i)
	}
	turns := script.New(
		script.Turn{Calls: reads},
		script.Turn{Calls: call("agent", map[string]any{"prompt": "Write the notes"})},
		script.Turn{Agent: "a1", Calls: call("write_file", map[string]any{"path": "notes", "content": long.String()})},
		script.Turn{Agent: "a1", Calls: call("submit", map[string]any{"summary": "Written."})},
		script.Turn{Calls: reads},
	)
	last := make(chan struct{})
	s := serve(t, modelFunc(func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		if request.Turn == 3 {
			return gated(last, turns)(ctx, request, stream)
		}
		return turns.Complete(ctx, request, stream)
	}), host.Settings{Model: "m", Policy: tool.Policy{Mode: tool.AskMode}})
	b := openBrowser(t)
	s.open(b, s.submit(t, "Search widely, and then have an agent write up what you found, with a title that is too long for one line"))
	inView := func(selector string) string {
		return fmt.Sprintf(`((box, view) => box?.height > 0 && box.top >= view.top - 1 && box.bottom <= view.bottom + 1)(%s?.getBoundingClientRect(), %s.getBoundingClientRect())`,
			find(selector), find("main"))
	}
	b.await(inView(".approve"))
	b.await(find(".question .added[data-number='600']"))
	b.photograph("long-approval")

	b.press(".step.agent summary", "\r")
	b.await(find(".detail a"))
	b.eval(find(".detail a") + `.scrollIntoView({block: "center"})`)
	place := find(".detail a") + "?.getBoundingClientRect().top"
	before := b.eval(place)
	b.press(".detail a", "\r")
	b.see("h1", "Write the notes")
	b.see(".question", "Approve")
	b.eval("history.back()")
	b.await("Math.abs(" + place + " - " + before + ") < 2")

	b.eval("history.forward()")
	b.see("h1", "Write the notes")
	b.press(".approve", "\r")
	b.see("article .status", "completed")
	b.eval("history.back()")
	b.see("h1", "Search widely")
	b.eval(find(".latest") + ".click()") // hidden if the page shrank to its end when the question went
	b.await(`document.querySelectorAll(".step.model").length === 4 && ` + inView(".step:last-child"))
	close(last)
	b.see(".reason-banner", "Failed: script: the loop asked for turn 4")

	b.do(chromedp.EmulateViewport(390, 720), chromedp.Reload())
	b.await(inView(".reason-banner"))
	b.photograph("phone-run")
	b.await(find(".scroller") + `.clientHeight > 500 && ` + find(".scroller") + `.scrollWidth <= 390`)
	b.press(".back", "\r")
	b.await(find("nav .name") + `.checkVisibility()`)
	b.see("nav .name", "too long for one line")
	b.photograph("phone-list")
}
