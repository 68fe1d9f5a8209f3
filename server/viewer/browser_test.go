package viewer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// A browser is one tab of a headless Chromium. An exception or a breach of the page's policy fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

const patience = 3 * time.Minute

// chromium is the browser that all the tests share. Each has its own server, and so its own origin.
var chromium struct {
	start sync.Once
	ctx   context.Context
	quit  context.CancelFunc
}

func startChromium(path string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(patience)) // the default is short for a cold start on a busy machine
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	chromium.ctx, chromium.quit = ctx, func() { quit(); release() }
	must(0, chromedp.Do(ctx))
}

func quitChromium() {
	if chromium.quit != nil {
		chromium.quit()
	}
}

// openBrowser opens a tab that counts as visible, and has nothing stored.
func openBrowser(t *testing.T) *browser {
	b := openTab(t)
	t.Cleanup(func() { _, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String(localStorage.clear())")) }) // a later server may get the port
	return b
}

// openTab opens another tab for a test that has one.
func openTab(t *testing.T) *browser {
	path := need.Program(t, "chromium")
	chromium.start.Do(func() { startChromium(path) })
	ctx, expire := context.WithTimeout(chromium.ctx, patience)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t, ctx}
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("the console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); expire(); <-read })
	must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// see waits until the text of the elements that match selector holds want.
func (b *browser) see(selector, want string) {
	b.t.Helper()
	var got string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if got = b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector)); strings.Contains(got, want) {
			return
		}
	}
	b.t.Fatalf("%s shows %.500q, not %q. The page:\n%.2000s", selector, got, want, b.eval("document.body.innerText"))
}

// await waits until a JavaScript condition holds.
func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval("Boolean("+condition+")") != "true"; time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("it never held that %s. The page:\n%.2000s", condition, b.eval("document.body.innerText"))
		}
	}
}

// find returns JavaScript for the first element that matches selector.
func find(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// press works a control from the keyboard, once it shows.
func (b *browser) press(selector, keys string) {
	b.t.Helper()
	b.await(find(selector) + "?.checkVisibility()")
	b.eval(find(selector) + ".focus()")
	b.do(chromedp.KeyEvent(keys))
}

// choose picks an option of a drop-down list, once it is offered.
func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.await(find(fmt.Sprintf("%s option[value=%q]", selector, value)))
	b.eval(fmt.Sprintf(`Object.assign(%s, {value: %q}).dispatchEvent(new Event("change"))`, find(selector), value))
}

// photograph saves the page in both colour schemes, if RSSRUN_TEST_SCREENSHOTS names a folder.
func (b *browser) photograph(name string) {
	folder := os.Getenv("RSSRUN_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
		image := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
		must(0, os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), image, 0o644))
	}
}
