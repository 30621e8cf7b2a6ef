// Package browser drives a real Chromium or Firefox for the tests of the console. Neither can reach anything but this
// machine. A script's error, and whatever the content security policy has to stop, fail the test.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
)

// Size is that of a window, in CSS pixels.
type Size struct{ Width, Height int64 }

// The windows that the tests use.
var (
	Desktop = Size{Width: 1280, Height: 800}
	Phone   = Size{Width: 390, Height: 800}
)

// Spot is a place in the window.
type Spot struct{ X, Y float64 }

// driver is what differs between the browsers.
type driver interface {
	navigate(ctx context.Context, url string) error
	// evaluate waits for a promise of a string.
	evaluate(ctx context.Context, promise string) (string, error)
	// typeKeys takes a carriage return for Enter.
	typeKeys(ctx context.Context, text string) error
	click(ctx context.Context, at Spot) error
	resize(ctx context.Context, size Size) error
	clearCookies(ctx context.Context) error
}

// Tab is the one tab of a browser with a fresh profile.
type Tab struct {
	t      *testing.T
	ctx    context.Context
	driver driver
	size   Size
}

// do gives the browser one command, which must succeed.
func (b *Tab) do(command func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, must.Patience)
	defer cancel()
	must.Succeed(b.t, command(ctx))
}

// evaluate fails while one page gives way to the next, so the methods that wait try it again.
func (b *Tab) evaluate(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(b.ctx, must.Patience)
	defer cancel()
	return b.driver.evaluate(ctx, "(async () => String(await ("+expression+")))()")
}

// Text returns the value of a JavaScript expression.
func (b *Tab) Text(expression string) string {
	b.t.Helper()
	value, err := b.evaluate(expression)
	must.Succeed(b.t, err)
	return value
}

// Resize changes the window.
func (b *Tab) Resize(size Size) {
	b.t.Helper()
	b.size = size
	b.do(func(ctx context.Context) error { return b.driver.resize(ctx, size) })
}

// Forget leaves the page and clears all cookies, so that another person can use the browser.
func (b *Tab) Forget() {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.driver.navigate(ctx, "about:blank") })
	b.do(b.driver.clearCookies)
}

// Open loads a page anew, even if only the fragment differs from that of the present one.
func (b *Tab) Open(url string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.driver.navigate(ctx, "about:blank") })
	b.do(func(ctx context.Context) error { return b.driver.navigate(ctx, url) })
}

// Visit goes to a view of the present page, such as #/runs.
func (b *Tab) Visit(view string) {
	b.t.Helper()
	b.Text("location.hash = " + jsonvalue.Compact(view))
}

// await waits until the value of an expression is accepted, and returns it.
func (b *Tab) await(expression string, accept func(value string) bool, complaint string) string {
	b.t.Helper()
	var value string
	must.Eventually(b.t, func() error {
		var err error
		value, err = b.evaluate(expression)
		if err != nil || accept(value) {
			return err
		}
		page, _ := b.evaluate(`location.href + "\n" + document.body.innerText`) // It only explains the failure.
		return fmt.Errorf("%s; the page is %s", complaint, page)
	})
	return value
}

// Until waits for a JavaScript expression to be true.
func (b *Tab) Until(expression string) {
	b.t.Helper()
	b.await(expression, func(value string) bool { return value == "true" }, expression+" is not true")
}

// Shows waits until the visible text of some elements has all the parts, and returns that text.
func (b *Tab) Shows(selector string, parts ...string) string {
	b.t.Helper()
	const visibleText = `[...document.querySelectorAll(%q)]
		.filter(element => element.checkVisibility())
		.map(element => element.innerText ?? element.textContent)
		.join("\n")`
	hasParts := func(text string) bool {
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return false
			}
		}
		return text != ""
	}
	return b.await(fmt.Sprintf(visibleText, selector), hasParts, fmt.Sprintf("%s lacks one of %q", selector, parts))
}

// Point waits for an element, and gives it the focus.
func (b *Tab) Point(selector string) {
	b.t.Helper()
	const focus = `(element => (element?.focus(), element !== null))(document.querySelector(%q))`
	b.await(fmt.Sprintf(focus, selector), func(found string) bool { return found == "true" }, "there is no "+selector)
}

// Press activates an element by keyboard.
func (b *Tab) Press(selector string) {
	b.t.Helper()
	b.Point(selector)
	b.do(func(ctx context.Context) error { return b.driver.typeKeys(ctx, "\r") })
}

// Fill types over what a field has.
func (b *Tab) Fill(selector, text string) {
	b.t.Helper()
	b.Point(selector)
	b.Text("document.activeElement.select?.()")
	b.do(func(ctx context.Context) error { return b.driver.typeKeys(ctx, text) })
}

// reach scrolls to an element, and gives its middle. It gives nothing while the element is covered or animated:
// the console takes no click on a button that has only just appeared.
const reach = `(element => {
	if (!element) return "";
	element.scrollIntoView({block: "center", behavior: "instant"});
	const box = element.getBoundingClientRect();
	const middle = {X: box.x + box.width / 2, Y: box.y + box.height / 2};
	const isOnTop = element.contains(document.elementFromPoint(middle.X, middle.Y));
	const isMoving = document.getAnimations().some(animation => animation.effect.target.contains(element));
	return isOnTop && !isMoving ? JSON.stringify(middle) : "";
})(document.querySelector(%q))`

// Tap waits until a pointer can reach an element, and clicks it.
func (b *Tab) Tap(selector string) {
	b.t.Helper()
	isFound := func(middle string) bool { return middle != "" }
	middle := b.await(fmt.Sprintf(reach, selector), isFound, "a pointer cannot reach "+selector)
	var at Spot
	must.Succeed(b.t, json.Unmarshal([]byte(middle), &at))
	b.do(func(ctx context.Context) error { return b.driver.click(ctx, at) })
}

// Fits checks that the page needs no scrolling sideways.
func (b *Tab) Fits(name string) {
	b.t.Helper()
	if b.Text("document.documentElement.scrollWidth > innerWidth") == "true" {
		b.t.Errorf("the view %s is wider than %d pixels", name, b.size.Width)
	}
}
