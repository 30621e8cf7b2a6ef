package signin

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

const (
	sessionCookie = "sop-session"
	// attemptCookie is followed by the attempt's state, so that several tabs can sign in at once.
	attemptCookie = "sop-sign-in-"
	attemptLife   = 15 * time.Minute
)

// isSecure is false only for a console on loopback.
func (s *Service) isSecure() bool { return s.URL.Scheme == "https" }

// cookieName adds the prefix with which browsers let no other host set the cookie, not even one of the same domain.
func (s *Service) cookieName(name string) string {
	if s.isSecure() {
		return "__Host-" + name
	}
	return name
}

func (s *Service) cookie(name, value string) *http.Cookie {
	// With the mode Strict, a link in a notice would arrive without the session.
	return &http.Cookie{
		Name:     s.cookieName(name),
		Value:    value,
		Path:     "/",
		Secure:   s.isSecure(),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
}

func (s *Service) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	cookie := s.cookie(name, value)
	cookie.MaxAge = int(life.Seconds())
	http.SetCookie(w, cookie)
}

func (s *Service) removeCookie(w http.ResponseWriter, name string) {
	cookie := s.cookie(name, "")
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
}

func (s *Service) secretOf(r *http.Request) (key secret, found bool) {
	cookie, err := r.Cookie(s.cookieName(sessionCookie))
	if err != nil {
		return "", false
	}
	return secret(cookie.Value), true
}

func (s *Service) keepAttempt(w http.ResponseWriter, attempt Attempt) {
	value := base64.RawURLEncoding.EncodeToString([]byte(jsonvalue.Compact(attempt)))
	s.setCookie(w, attemptCookie+attempt.State, value, attemptLife)
}

var errNoAttempt = errors.New("this sign-in was not begun in this browser, is already finished, or took too long")

// takeAttempt returns the attempt with a state, if this very browser has begun it. It can be taken only once.
func (s *Service) takeAttempt(w http.ResponseWriter, r *http.Request, state string) (Attempt, error) {
	cookie, err := r.Cookie(s.cookieName(attemptCookie + state))
	if err != nil {
		return Attempt{}, errNoAttempt
	}
	s.removeCookie(w, attemptCookie+state)
	var attempt Attempt
	text, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil || json.Unmarshal(text, &attempt) != nil || attempt.State != state {
		return Attempt{}, errNoAttempt
	}
	return attempt, nil
}
