package viewer_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/provider/script"
)

func TestAWorkflowIsDeniedSignalledAndShownWaiting(t *testing.T) {
	s := serve(t, script.New(), host.Settings{Model: "m"})
	b := openBrowser(t)
	program := s.create(t, "/v1/programs", tinyloop.Of(
		`{"op":"approval.ask","title":"Refund <b>order 7</b>?","payload":{"amount":120}}`,
		`{"op":"signal.wait","name":"paid/late","timeout_ms":86400000}`,
		`{"op":"timer.sleep","ms":86400000}`))
	id := s.create(t, "/v1/runs", fmt.Sprintf(`{"prompt": "Settle order 7", "program": %q}`, program))

	b.do(chromedp.Navigate(s.URL + "/#run=" + id))
	b.press("#token", token+"\r")
	b.see(".question h2", "The loop waits for approval")
	b.see(".question pre", "Refund <b>order 7</b>?")
	b.see(".question pre", "120")
	b.photograph("loop-approval")
	b.press(".reason", "too much")
	b.press(".deny", "\r")

	b.see("article .status", "waiting for signal “paid/late” until ")
	b.see("nav a", "waiting for signal “paid/late” until ")
	b.see(".signal", "paid/late")
	b.press(".signal input", "x\r")
	b.see(".notice", "not JSON")
	b.press(".signal input", "\b42\r")
	b.see("article .status", "waiting until ")
	b.eval(`document.querySelectorAll(".step").forEach((row) => (row.open = /^(denied|signal)/.test(row.textContent)))`)
	b.see(".detail", "Denied: Refund <b>order 7</b>? (too much)")
	b.see(".detail pre", "|42")
	b.photograph("asleep")
}
