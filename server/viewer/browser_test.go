package viewer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func openBrowser(t *testing.T) *browser {
	path := need.Program(t, "chromium")
	const patience = 3 * time.Minute
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(patience)) // the default is short for a cold start on a busy machine
	ctx, expire := context.WithTimeout(context.Background(), patience)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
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
	t.Cleanup(func() { closeTab(); quit(); expire(); <-read })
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

// press works a control from the keyboard.
func (b *browser) press(selector, keys string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	b.do(chromedp.KeyEvent(keys))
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
