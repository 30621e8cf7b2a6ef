package browser

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// Chromium is a tab that can also take pictures.
type Chromium struct{ *Tab }

// NewChromium starts a Chromium that accepts the certificates of some test servers.
func NewChromium(t *testing.T, accepted ...*x509.Certificate) Chromium {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Service(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("ignore-certificate-errors-spki-list", keyHashes(accepted)),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopAllocator)
	ctx, stop := chromedp.NewContext(allocator)
	// The first command starts the browser, which lives as long as that command's context.
	must.Succeed(t, chromedp.Do(ctx, chromedp.EmulateViewport(Desktop.Width, Desktop.Height)))

	messages := chromedp.Console(ctx)
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || message.Source == "security" {
				t.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-heard
	})
	go acceptDialogs(ctx, chromedp.Events(ctx, page.JavascriptDialogOpening))
	return Chromium{&Tab{t: t, ctx: ctx, driver: devTools{}, size: Desktop}}
}

// acceptDialogs lets a test leave a page that asks first, as WebDriver does by itself.
func acceptDialogs(ctx context.Context, dialogs iter.Seq2[page.EventJavascriptDialogOpening, error]) {
	for _, err := range dialogs {
		if err != nil {
			return
		}
		// A dialog that stays open fails the test's next step.
		_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
	}
}

func keyHashes(certificates []*x509.Certificate) string {
	var hashes []string
	for _, certificate := range certificates {
		hash := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
		hashes = append(hashes, base64.StdEncoding.EncodeToString(hash[:]))
	}
	return strings.Join(hashes, ",")
}

// look is one way to show a view.
type look struct {
	name, scheme string
	size         Size
}

// The last look leaves the browser light.
var looks = []look{
	{name: "dark", scheme: "dark", size: Desktop},
	{name: "narrow", scheme: "light", size: Phone},
	{name: "light", scheme: "light", size: Desktop},
}

// Picture checks that a view fits the window. With SOP_SCREENSHOTS it also saves it there: light, dark and narrow.
func (b Chromium) Picture(name string) {
	b.t.Helper()
	defer b.Resize(b.size)
	for _, look := range looks {
		scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: look.scheme}
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
		must.Succeed(b.t, err)
		b.Resize(look.size)
		b.Fits(name)
		if dir := os.Getenv("SOP_SCREENSHOTS"); dir != "" {
			b.save(filepath.Join(dir, name+"-"+look.name+".png"))
		}
	}
}

// save leaves out what only passes: the ring of the focus, and the toast.
func (b Chromium) save(path string) {
	b.t.Helper()
	b.Text(`(() => {
		scrollTo(0, 0);
		window.focused = document.activeElement;
		focused.blur();
		document.getElementById("toast")?.replaceChildren();
	})()`)
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	must.Succeed(b.t, err)
	must.Succeed(b.t, os.WriteFile(path, image, 0o600))
	b.Text("focused.focus({preventScroll: true})")
}

// devTools drives the Chromium of a context.
type devTools struct{}

func (devTools) navigate(ctx context.Context, url string) error {
	return chromedp.Do(ctx, chromedp.Navigate(url))
}

func (devTools) evaluate(ctx context.Context, promise string) (string, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[string](promise, chromedp.EvalAwaitPromise))
}

func (devTools) typeKeys(ctx context.Context, text string) error {
	return chromedp.Do(ctx, chromedp.KeyEvent(text))
}

func (devTools) click(ctx context.Context, at Spot) error {
	return chromedp.Do(ctx, chromedp.MouseClickXY(at.X, at.Y))
}

func (devTools) resize(ctx context.Context, size Size) error {
	return chromedp.Do(ctx, chromedp.EmulateViewport(size.Width, size.Height))
}

func (devTools) clearCookies(ctx context.Context) error {
	_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	return err
}
