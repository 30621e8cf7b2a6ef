package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// PathCallback is where the provider sends people back to.
const PathCallback = "/callback"

const (
	pathSignIn = "/sign-in"
	// parameterAnew has the provider ask who someone is, even if it knows. So they can choose another account.
	parameterAnew = "anew"
	// longestNext keeps an attempt within the size of a cookie.
	longestNext = 1500
)

// Link returns the address that signs a person in, and then leads to a path of the console.
func Link(next string) string { return pathSignIn + "?" + url.Values{"next": {next}}.Encode() }

// Register adds the routes for signing in and out.
func (s *Service) Register(routes *http.ServeMux) {
	routes.HandleFunc("GET "+pathSignIn, s.begin)
	routes.HandleFunc("GET "+PathCallback, s.callback)
	routes.HandleFunc("POST /sign-out", s.signOut)
	routes.HandleFunc("GET /signed-out", func(w http.ResponseWriter, _ *http.Request) {
		Page{
			Title:   "You are signed out",
			Text:    "You may still be signed in at your identity provider. On a shared device, sign out there too.",
			Choices: []Choice{{Text: "Sign in", Link: Link("/") + "&" + parameterAnew}},
		}.Write(w, http.StatusOK)
	})
}

// ownPath returns a path with its query and fragment. It returns "/" for anything that could lead to another origin.
func ownPath(next string) string {
	_, err := url.Parse(next)
	isPath := strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//") && !strings.Contains(next, `\`)
	if err != nil || !isPath || len(next) > longestNext {
		return "/"
	}
	return next
}

func (s *Service) begin(w http.ResponseWriter, r *http.Request) {
	attempt := Attempt{
		State:    rand.Text(),
		Nonce:    rand.Text(),
		Verifier: oauth2.GenerateVerifier(),
		Next:     ownPath(r.FormValue("next")),
	}
	maxAge := s.freshAge()
	if r.Form.Has(parameterAnew) {
		maxAge = 0
	}
	address, err := s.Provider.Begin(r.Context(), attempt, maxAge)
	if err != nil {
		fail(w, r, http.StatusServiceUnavailable, attempt, err)
		return
	}
	s.keepAttempt(w, attempt)
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (s *Service) callback(w http.ResponseWriter, r *http.Request) {
	attempt, err := s.takeAttempt(w, r, r.FormValue("state"))
	if err != nil {
		fail(w, r, http.StatusBadRequest, attempt, err)
		return
	}
	person, err := s.identify(r, attempt)
	if err != nil {
		fail(w, r, http.StatusForbidden, attempt, err)
		return
	}
	started := s.sessionFor(person)
	if err := s.store.create(r.Context(), started); err != nil {
		fail(w, r, http.StatusServiceUnavailable, attempt, fmt.Errorf("the session cannot be stored: %w", err))
		return
	}
	if earlier, found := s.secretOf(r); found {
		// If this fails, that session expires by itself, and the browser no longer has its secret.
		_ = s.store.delete(r.Context(), earlier)
	}
	log.FromContext(r.Context()).Info("Signed in", "person", person.Name)
	s.setCookie(w, sessionCookie, string(started.secret), s.Lifetime)
	http.Redirect(w, r, s.URL.String()+ownPath(attempt.Next), http.StatusSeeOther)
}

// identify returns the person whom the provider has sent back, if they may have a session.
func (s *Service) identify(r *http.Request, attempt Attempt) (Person, error) {
	if code := r.FormValue("error"); code != "" {
		cause := cmp.Or(r.FormValue("error_description"), code)
		return Person{}, fmt.Errorf("the identity provider has refused: %s", cause)
	}
	person, err := s.Provider.Finish(r.Context(), attempt, r.FormValue("code"))
	if err != nil {
		return Person{}, err
	}
	if err := person.check(); err != nil {
		return Person{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), httpapi.Patience)
	defer cancel()
	return person, s.Accept(ctx, person)
}

func fail(w http.ResponseWriter, r *http.Request, status int, attempt Attempt, cause error) {
	text := untrusted.Line(cause.Error(), 1000)
	log.FromContext(r.Context()).Info("A sign-in has failed", "cause", text)
	Page{
		Title:   "You are not signed in",
		Text:    text + ".",
		Choices: []Choice{{Text: "Try again", Link: Link(ownPath(attempt.Next)) + "&" + parameterAnew}},
	}.Write(w, status)
}

func (s *Service) signOut(w http.ResponseWriter, r *http.Request) {
	if key, found := s.secretOf(r); found {
		if err := s.store.delete(r.Context(), key); err != nil {
			httpapi.Answer(w, 0, "", httpapi.Unavailable(err))
			return
		}
	}
	s.removeCookie(w, sessionCookie)
	w.WriteHeader(http.StatusNoContent)
}
