package console

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/browser"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// expectNoSession checks that a callback has failed, and why.
func expectNoSession(t *testing.T, callback testenv.Response, status int, cause ...string) {
	t.Helper()
	expect(t, callback, status, append(cause, "You are not signed in")...)
	must.Equal(t, sessionCookieOf(callback), nil)
}

func TestASignInSetsACookieThatOnlyTheConsoleGets(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeToken)
	alice := d.newTenant(t).newPerson("alice")
	// The refusals in the other tests are for their claims, and not for being signed again.
	alice.Tampered = object{"nickname": "Al"}
	alice.register(t)

	// One replica finishes what the other has begun.
	v := newVisitor(t)
	begun := v.send(http.MethodGet, d.URL+"/sign-in", "", replicas[0])
	callback := v.send(http.MethodGet, v.authorize(begun.Header.Get("Location"), alice), "", replicas[1])
	d.sessionFrom(t, callback).awaitView("/views/", alice.Claims.Email)

	cookie := sessionCookieOf(callback)
	attributes := fmt.Sprintf("Path=/; Max-Age=%d; HttpOnly; Secure; SameSite=Lax", cookie.MaxAge)
	must.Equal(t, cookie.Raw, sessionCookie+"="+cookie.Value+"; "+attributes)

	// Someone who may read Leases learns neither the cookie nor a token.
	var leases coordinationv1.LeaseList
	must.Succeed(t, testenv.Plane.Client.List(t.Context(), &leases, client.InNamespace(devcluster.OperatorNamespace)))
	must.Contain(t, jsonvalue.Compact(leases), alice.Claims.Email)
	expectWithout(t, jsonvalue.Compact(leases), cookie.Value, startOfToken)
}

func TestABadTokenSignsNobodyIn(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name   string
		change func(*account)
		cause  string
	}{
		{"a wrong issuer", tamper("iss", "https://localhost:1"), "issued by a different provider"},
		{"a wrong audience", tamper("aud", kubectlApp.ID), "expected audience"},
		{"a wrong nonce", tamper("nonce", "another"), "made for another sign-in"},
		{"an expired token", tamper("exp", 1), "token is expired"},
		{"an unverified address", func(a *account) { a.Claims.EmailVerified = false }, "is verified"},
		{"no word on the address", tamper("email_verified", nil), "is verified"},
		{"a system name", func(a *account) { a.Claims.Email = "system:admin" }, `"system:admin" is refused`},
		{"a system group", func(a *account) { a.Claims.Groups = []string{"system:masters"} }, "is refused"},
	}
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				who := newAccount(ns.In(t), "mallory")
				c.change(&who)
				who.register(t)
				expectNoSession(t, d.trySignIn(t, who), http.StatusForbidden, c.cause)
			})
		}
	})
}

func tamper(claim string, value any) func(*account) {
	return func(a *account) { a.Tampered = object{claim: value} }
}

func TestAConsoleWhoseTokensTheClusterRefusesSaysSo(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeToken, "--client-id", untrustedApp.ID, "--client-secret-file=")
	alice := d.newTenant(t).newPerson("alice", "approver")
	expectNoSession(t, d.trySignIn(t, alice), http.StatusForbidden, "the API server does not accept the token")
}

func TestACallbackWorksOnceAndOnlyInItsOwnBrowser(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		alice, mallory := ns.newPerson("alice"), ns.newPerson("mallory")
		v, other := newVisitor(t), newVisitor(t)
		callback := v.authorize(d.URL+"/sign-in", alice)
		othersCallback := parseURL(t, other.authorize(d.URL+"/sign-in", mallory))

		// The other browser has a state cookie, but not this one.
		expectNoSession(t, other.send(http.MethodGet, callback, ""), http.StatusBadRequest, "not begun in this browser")

		// A stolen code does not fit the PKCE verifier of the thief's own attempt.
		query := othersCallback.Query()
		query.Set("code", parseURL(t, callback).Query().Get("code"))
		othersCallback.RawQuery = query.Encode()
		stolen := other.send(http.MethodGet, othersCallback.String(), "")
		expectNoSession(t, stolen, http.StatusForbidden, "invalid_grant")

		callback = v.authorize(d.URL+"/sign-in", alice)
		cookies := v.client.Jar.Cookies(parseURL(t, d.URL))
		d.sessionFrom(t, v.send(http.MethodGet, callback, ""))
		expectNoSession(t, v.send(http.MethodGet, callback, ""), http.StatusBadRequest, "already finished")

		// With a copy of the state cookie as well, it is the used code that fails.
		for _, replica := range replicas {
			thief := newVisitor(t)
			thief.client.Jar.SetCookies(parseURL(t, d.URL), cookies)
			expectNoSession(t, thief.send(http.MethodGet, callback, "", replica), http.StatusForbidden, "invalid_grant")
		}
	})
}

func TestASignInLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeVouch)
	alice, v := d.newTenant(t).newPerson("alice"), newVisitor(t)
	for next, want := range map[string]string{
		"/namespaces/shop/#/runs?q=a": "/namespaces/shop/#/runs?q=a",
		"https://localhost:1/":        "/",
		"//localhost:1/":              "/",
		`/\localhost:1/`:              "/",
		"/\t/localhost:1/":            "/",
		"@localhost:1/":               "/",
		"javascript:alert(1)":         "/",
	} {
		callback := v.authorize(d.URL+"/sign-in?next="+url.QueryEscape(next), alice)
		must.Equal(t, v.redirect(http.MethodGet, callback, ""), d.URL+want)
	}
}

func TestSigningInAndOutInABrowser(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeToken)
	b, ns := newChromium(t), d.newTenant(t)
	alice := ns.newPerson("alice", "viewer")
	ns.Define("job", "", testenv.NoopStep)
	alice.Claims.EmailVerified = false
	alice.register(t)

	b.Open(ns.url("#/sops"))
	signInAtIssuer(b.Tab, alice)
	b.Shows(".sign-in", "You are not signed in", "is verified")
	b.Picture("hosted-sign-in-failed")

	alice.Claims.EmailVerified = true
	alice.register(t)
	// The issuer asks again, so that they could choose another account.
	b.Tap(".sign-in a")
	signInAtIssuer(b.Tab, alice)
	b.Shows(".cards", "job")
	b.Shows("#signed-in", alice.Claims.Email)
	must.Equal(t, b.Text("document.cookie"), "")

	// A sign-out in another tab ends this one's view, and this one does not undo it.
	must.Equal(t, b.Text(`fetch("/sign-out", {method: "POST"}).then(response => response.ok)`), "true")
	b.Shows("#locked", "Your session has ended")
	b.Picture("hosted-session-ended")
	b.Tap("#locked a")
	b.Shows(".cards", "job")

	b.Resize(browser.Phone)
	b.Tap("#open-account")
	b.Tap("#sign-out")
	b.Shows(".sign-in", "You are signed out")
	b.Picture("hosted-signed-out")
}
