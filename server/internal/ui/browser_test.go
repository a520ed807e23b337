package ui_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// patience is only ever used up by a test that fails. On a crowded machine, one load of the page can take half a minute.
const patience = 2 * time.Minute

//go:embed testdata/probe.js
var probe string

var (
	errNoChromium = errors.New("no Chromium is on PATH; install it, or name it in TROUPE_CHROMIUM")
	stopChromium  = func() {}
)

func TestMain(m *testing.M) {
	defer func() { stopChromium() }()
	m.Run()
}

// chromium is shared by the tests, and can reach nothing but loopback.
var chromium = sync.OnceValues(func() (context.Context, error) {
	for _, name := range []string{os.Getenv("TROUPE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			// These start processes for every window, which no test uses.
			chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, _ := chromedp.NewContext(allocator)
		stopChromium = func() {
			_ = chromedp.Cancel(ctx)
			stop()
		}
		return ctx, chromedp.Do(ctx)
	}
	return nil, errNoChromium
})

// A tab has a window of its own, so it is visible. An error in its console fails the test.
type tab struct {
	tb  testing.TB
	ctx context.Context

	mu       sync.Mutex
	expected []string
}

func newTab(tb testing.TB) *tab {
	tb.Helper()
	shared, err := chromium()
	if errors.Is(err, errNoChromium) && os.Getenv("CI") != "true" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(shared)
	p := &tab{tb: tb, ctx: ctx}
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if (message.Type == "error" || message.IsException() || message.Source == "security") && !p.expects(message.Text) {
				tb.Errorf("in the console: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	tb.Cleanup(func() {
		cancel()
		reading.Wait()
	})
	p.do(chromedp.EmulateViewport(1280, 800))
	return p
}

// expect allows errors in the console that hold one of these texts.
func (p *tab) expect(texts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = append(p.expected, texts...)
}

func (p *tab) expects(message string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.expected, func(text string) bool { return strings.Contains(message, text) })
}

func (p *tab) check(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	p.check(chromedp.Do(p.ctx, actions...))
}

// try calls a JavaScript function in the page.
func try[T any](p *tab, function string, arguments ...any) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	list, _ := json.Marshal(append([]any{}, arguments...))
	return chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
}

func call[T any](p *tab, function string, arguments ...any) T {
	p.tb.Helper()
	result, err := try[T](p, function, arguments...)
	p.check(err)
	return result
}

// until fails with the last error of a condition that never holds.
func (p *tab) until(condition func() error) {
	p.tb.Helper()
	deadline := time.Now().Add(patience)
	for range time.Tick(20 * time.Millisecond) {
		if err := condition(); err == nil {
			return
		} else if time.Now().After(deadline) {
			text, _ := try[string](p, "() => document.body.innerText.slice(-2000)")
			p.tb.Fatalf("%v\nthe page says:\n%s", err, text)
		}
	}
}

// holds waits for a JavaScript function to return true.
func (p *tab) holds(function string, arguments ...any) {
	p.tb.Helper()
	p.until(func() error {
		if ok, err := try[bool](p, function, arguments...); !ok {
			return errors.Join(fmt.Errorf("not true: %s %v", function, arguments), err)
		}
		return nil
	})
}

// see waits until the visible elements of a selector are as many as the texts, and hold one each.
func (p *tab) see(selector string, texts ...string) {
	p.tb.Helper()
	p.until(func() error {
		got, err := try[[]string](p, probe+".texts", selector)
		if err == nil && !slices.EqualFunc(got, texts, strings.Contains) {
			err = fmt.Errorf("%s shows %q, want %q", selector, got, texts)
		}
		return err
	})
}

func (p *tab) seeValue(name, want string) {
	p.tb.Helper()
	p.until(func() error {
		got, err := try[string](p, probe+".value", name)
		if err == nil && got != want {
			err = fmt.Errorf("%s holds %q, want %q", name, got, want)
		}
		return err
	})
}

// aim returns where to click the last control with this name, in the card that shows a text if one is given.
func (p *tab) aim(name, card string) (at []float64) {
	p.tb.Helper()
	p.until(func() (err error) {
		if at, err = try[[]float64](p, probe+".aim", name, card); err != nil {
			return fmt.Errorf("aiming at %q: %w", name, err)
		}
		return nil
	})
	return at
}

// clickAt uses the mouse. A count of 2 makes it the second click of a double click.
func (p *tab) clickAt(at []float64, count int64) {
	p.tb.Helper()
	for _, phase := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		_, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: phase, X: at[0], Y: at[1], Button: "left", ClickCount: count})
		p.check(err)
	}
}

func (p *tab) click(name string) {
	p.tb.Helper()
	p.clickAt(p.aim(name, ""), 1)
}

func (p *tab) focus(name, card string) {
	p.tb.Helper()
	p.aim(name, card)
	p.holds(probe+".focus", name, card)
}

// write replaces the text in a field.
func (p *tab) write(name, text string) {
	p.tb.Helper()
	p.holds(probe+".select", name)
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	p.check(err)
}

// press sends a key's text with its keydown, as a keyboard does, so that a page can hold it back.
func (p *tab) press(key string) {
	p.tb.Helper()
	k := kb.Keys[rune(key[0])]
	for _, phase := range []input.DispatchKeyEventType{"keyDown", "keyUp"} {
		_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: phase, Key: k.Key, Code: k.Code, Text: k.Text, WindowsVirtualKeyCode: k.Windows})
		p.check(err)
	}
}

func (p *tab) send(text string) {
	p.tb.Helper()
	p.write("Message", text)
	p.press(kb.Enter)
	p.holds(`() => location.hash.startsWith("#/chat/") && !!document.querySelector(".chat")`)
}

// visit goes to a route, and waits until the page before it has gone.
func (p *tab) visit(route string) {
	p.tb.Helper()
	p.holds(`() => !!document.querySelector("main:not([inert]) > *")`)
	call[bool](p, `(hash) => (window.left = location.hash !== hash && document.querySelector("main > *"), location.hash = hash, true)`, route)
	p.holds(`() => !window.left?.isConnected`)
}

func (p *tab) reload() {
	p.tb.Helper()
	p.do(chromedp.Reload())
}

// hide minimizes the window, until show is called.
func (p *tab) hide() (show func()) {
	p.tb.Helper()
	window, err := chromedp.Call(p.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	p.check(err)
	set := func(state browser.WindowState) {
		_, err := chromedp.Call(p.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
		p.check(err)
	}
	set(browser.WindowStateMinimized)
	return func() { set(browser.WindowStateNormal) }
}

// attach hands the page a file, by a "drop" or a "paste". It is a picture unless it has content.
func (p *tab) attach(how, name, content string) {
	p.tb.Helper()
	p.holds(`async (how, name, content) => {
		const canvas = new OffscreenCanvas(120, 80);
		canvas.getContext("2d").fillRect(10, 10, 50, 50);
		const data = new DataTransfer();
		data.items.add(new File([content || await canvas.convertToBlob()], name, {type: content ? "text/html" : "image/png"}));
		const options = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
		return !document.querySelector("main:not([inert]) .composer textarea").dispatchEvent(how === "drop" ? new DragEvent(how, options) : new ClipboardEvent(how, options));
	}`, how, name, content)
}
