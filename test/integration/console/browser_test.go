package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/test/browser"
)

func newChromium(t *testing.T) browser.Chromium {
	t.Helper()
	return browser.NewChromium(t, certificate.pair.Leaf)
}

// signInAtIssuer waits for the issuer's page, and fills it in.
func signInAtIssuer(b *browser.Tab, who account) {
	b.Fill("[name=login]", who.ID)
	b.Tap("#issuer-sign-in")
}

// servePage serves some HTML from another origin on 127.0.0.1. That is the console's site, so its requests have the
// console's cookies.
func servePage(t *testing.T, page string) string {
	t.Helper()
	server := serveTLS(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta name="viewport" content="width=device-width">`, page)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// onAnotherSite returns the address of the same server under a name that browsers take for another site.
func onAnotherSite(address string) string {
	return strings.Replace(address, "127.0.0.1", "localhost", 1)
}
