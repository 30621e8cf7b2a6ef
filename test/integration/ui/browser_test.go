package ui

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// startConsole starts kubectl sop ui, and returns the address that it prints. stop may be called early.
func startConsole(ns testenv.Namespace, args ...string) (url string, stop func()) {
	ns.T.Helper()
	cmd := ns.KubectlCommand(testenv.Plugin(append([]string{"ui"}, args...)...)...)
	stdout, err := cmd.StdoutPipe()
	must.Succeed(ns.T, err)
	cmd.Stderr = ns.T.Output()
	must.Succeed(ns.T, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must.Succeed(ns.T, err)
	ns.T.Cleanup(func() { _ = cmd.Wait() }) // The test's context has ended it.
	return strings.TrimSpace(line[strings.Index(line, "http"):]), func() {
		must.Succeed(ns.T, cmd.Process.Signal(syscall.SIGTERM))
		must.Succeed(ns.T, cmd.Wait())
	}
}

// browser is a tab of a real Chromium, which can reach nothing but this machine. A script's error, and whatever the
// content security policy has to stop, fail the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// questions counts the dialogs that the page has opened. The user turns them down while stays is set.
	questions *atomic.Int32
	stays     *atomic.Bool
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Service(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, stop := chromedp.NewContext(allocator)
	must.Succeed(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || m.Source == "security" {
				t.Errorf("the browser says: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { stop(); stopAllocator(); <-heard })
	b := browser{t: t, ctx: ctx, questions: new(atomic.Int32), stays: new(atomic.Bool)}
	go b.answer(chromedp.Events(ctx, page.JavascriptDialogOpening))
	return b
}

func (b browser) answer(dialogs iter.Seq2[page.EventJavascriptDialogOpening, error]) {
	for _, err := range dialogs {
		if err != nil {
			return
		}
		answer := page.HandleJavaScriptDialogParams{Accept: !b.stays.Load()}
		b.questions.Add(1)
		_, _ = chromedp.Call(b.ctx, page.HandleJavaScriptDialog, answer) // A dialog that stays open fails the test's next step.
	}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, must.Patience)
	defer cancel()
	must.Succeed(b.t, chromedp.Do(ctx, steps...))
}

// text returns the value of a JavaScript expression.
func (b browser) text(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	must.Succeed(b.t, err)
	return value
}

func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (b browser) visit(view string) {
	b.t.Helper()
	b.text("location.hash = " + jsonvalue.Compact(view))
}

// shows waits until an element has all the parts in its visible text.
func (b browser) shows(selector string, parts ...string) {
	b.t.Helper()
	must.Eventually(b.t, func() error {
		text := b.text(fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent).join('\\n')", selector))
		for _, part := range parts {
			if text == "" || !strings.Contains(text, part) {
				return fmt.Errorf("%s lacks %q; the page has:\n%s", selector, part, b.text("document.body.innerText"))
			}
		}
		return nil
	})
}

func (b browser) count(selector string) string {
	b.t.Helper()
	return b.text(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// point waits for an element, and scrolls to it.
func (b browser) point(selector string) {
	b.t.Helper()
	must.Eventually(b.t, func() error {
		if b.count(selector) == "0" {
			return fmt.Errorf("there is no %s; the page has:\n%s", selector, b.text("document.body.innerText"))
		}
		return nil
	})
	b.text(fmt.Sprintf("document.querySelector(%q).focus()", selector))
}

// press activates an element by keyboard.
func (b browser) press(selector string) {
	b.t.Helper()
	b.point(selector)
	b.do(chromedp.KeyEvent("\r"))
}

// fill types over what a field has.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.point(selector)
	b.text("document.activeElement.select?.()")
	b.do(chromedp.KeyEvent(text))
}

// enter sends Enter as a keyboard does, in one event. chromedp.KeyEvent sends the character even if the page prevents it.
func (b browser) enter(isHeldDown bool) {
	b.t.Helper()
	key := *kb.Encode('\r')[0]
	key.Text = kb.Keys['\r'].Text
	key.AutoRepeat = &isHeldDown
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, key)
	must.Succeed(b.t, err)
}

// replace selects a part of a field's text, and types over it.
func (b browser) replace(selector, old, text string) {
	b.t.Helper()
	b.point(selector)
	must.Contain(b.t, b.value(selector), old)
	b.text(fmt.Sprintf(`((field, old) => field.setSelectionRange(field.value.indexOf(old), field.value.indexOf(old) + old.length))(document.activeElement, %s)`,
		jsonvalue.Compact(old)))
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must.Succeed(b.t, err)
}

func (b browser) value(selector string) string {
	b.t.Helper()
	return b.text(fmt.Sprintf("document.querySelector(%q)?.value", selector))
}

// until waits for a JavaScript expression to be true.
func (b browser) until(expression string) {
	b.t.Helper()
	must.Eventually(b.t, func() error {
		if b.text(expression) != "true" {
			return fmt.Errorf("%s is not true; the page has:\n%s", expression, b.text("document.body.innerText"))
		}
		return nil
	})
}

// lacks waits until the page has no such element.
func (b browser) lacks(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("!document.querySelector(%q)", selector))
}

// announces waits for a notice with all the parts, which is in the window and which a screen reader reads out.
func (b browser) announces(parts ...string) {
	b.t.Helper()
	b.shows("#notices [role=alert]", parts...)
	b.until(`(box => box.top >= 0 && box.bottom <= innerHeight)(document.getElementById("notices").getBoundingClientRect())`)
}

// spot is a place in the window.
type spot struct{ X, Y float64 }

// locate scrolls to an element, and returns its middle.
func (b browser) locate(selector string) spot {
	b.t.Helper()
	b.point(selector)
	var at spot
	middle := b.text(`(box => JSON.stringify({X: box.x + box.width / 2, Y: box.y + box.height / 2}))(document.activeElement.getBoundingClientRect())`)
	must.Succeed(b.t, json.Unmarshal([]byte(middle), &at))
	return at
}

// click uses the mouse. The count is 2 for the second half of a double click.
func (b browser) click(at spot, count int) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(count)))
}

const phoneWidth = 390

// picture checks that a view fits the window. With SOP_SCREENSHOTS it also saves it there: light, dark and narrow.
func (b browser) picture(name string) {
	b.t.Helper()
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", phoneWidth}, {"dark", "dark", 1280}, {"light", "light", 1280}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}})
		must.Succeed(b.t, err)
		b.do(chromedp.EmulateViewport(look.width, 800))
		if b.text("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("the view %s is wider than %d pixels", name, look.width)
		}
		if dir := os.Getenv("SOP_SCREENSHOTS"); dir != "" {
			b.text("(scrollTo(0, 0), window.focused = document.activeElement, focused.blur(), document.getElementById('toast').textContent = '')")
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must.Succeed(b.t, err)
			must.Succeed(b.t, os.WriteFile(filepath.Join(dir, name+"-"+look.name+".png"), image, 0o600))
			b.text("focused.focus({preventScroll: true})")
		}
	}
}
