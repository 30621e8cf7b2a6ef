package console

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const sessionCookie = "__Host-sop-session"

// session sends requests as the page's script does. It keeps its cookie whatever the console says, as a thief would.
type session struct {
	t       *testing.T
	console *deployment
	cookie  string
}

// trySignIn returns the console's answer to the callback.
func (d *deployment) trySignIn(t *testing.T, who account) testenv.Response {
	t.Helper()
	v := newVisitor(t)
	return v.send(http.MethodGet, v.authorize(d.URL+"/sign-in", who), "")
}

func (d *deployment) signIn(t *testing.T, who account) session {
	t.Helper()
	return d.sessionFrom(t, d.trySignIn(t, who))
}

// sessionFrom checks that the answer to a callback begins a session.
func (d *deployment) sessionFrom(t *testing.T, callback testenv.Response) session {
	t.Helper()
	must.Succeed(t, callback.HasStatus(http.StatusSeeOther))
	cookie := sessionCookieOf(callback)
	if cookie == nil {
		t.Fatalf("the callback sets no session: %v", callback.Header)
	}
	return session{t: t, console: d, cookie: "Cookie: " + cookie.Name + "=" + cookie.Value}
}

func sessionCookieOf(response testenv.Response) *http.Cookie {
	for _, cookie := range (&http.Response{Header: response.Header}).Cookies() {
		if cookie.Name == sessionCookie {
			return cookie
		}
	}
	return nil
}

func (s session) get(path string, headers ...string) testenv.Response {
	s.t.Helper()
	return newVisitor(s.t).send(http.MethodGet, s.console.URL+path, "", append(headers, s.cookie)...)
}

// form has the values of one of the page's forms.
type form = map[string]string

var approve = form{"decision": "approve"}

func (s session) post(path string, values form, headers ...string) testenv.Response {
	s.t.Helper()
	headers = append(headers, s.cookie, "Origin: "+s.console.URL, "Sec-Fetch-Site: same-origin")
	return newVisitor(s.t).send(http.MethodPost, s.console.URL+path, jsonvalue.Compact(values), headers...)
}

// awaitView waits until each replica serves a view with all the parts.
func (s session) awaitView(path string, parts ...string) {
	s.t.Helper()
	for _, replica := range replicas {
		must.Eventually(s.t, func() error { return check(s.get(path, replica), http.StatusOK, parts...) })
	}
}

// enter signs a person in, and waits until both replicas serve the namespace to them.
func (ns tenant) enter(who account) session {
	ns.T.Helper()
	s := ns.console.signIn(ns.T, who)
	s.awaitView(ns.path("views/sops"))
	return s
}

// check returns an error unless a response has the status, and all the parts in its text.
func check(response testenv.Response, status int, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(html.UnescapeString(response.Body), part) {
			return fmt.Errorf("%q is missing from the answer %d: %s", part, response.Status, response.Body)
		}
	}
	return response.HasStatus(status)
}

func expect(t *testing.T, response testenv.Response, status int, parts ...string) {
	t.Helper()
	must.Succeed(t, check(response, status, parts...))
}

// expectWithout checks that a text has none of the parts.
func expectWithout(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}
