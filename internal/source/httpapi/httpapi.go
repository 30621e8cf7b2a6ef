// Package httpapi has what the adapters that take requests share: limits, credentials, and the form of an answer.
package httpapi

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// Patience is how long a request may wait for the API server before it gets 503.
const Patience = 10 * time.Second

// Failure is an answer other than success.
type Failure struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (f *Failure) Error() string { return f.Message }

// Failf returns a Failure.
func Failf(status int, format string, args ...any) error {
	return &Failure{status, fmt.Sprintf(format, args...)}
}

// Unavailable tells the sender to try again.
func Unavailable(cause error) error {
	return Failf(http.StatusServiceUnavailable, "try again later: %v", cause)
}

// ErrNoToken answers a request without the right credential.
var ErrNoToken = Failf(http.StatusUnauthorized, "the token or the signature is missing or wrong")

// Answer writes a body as JSON, or else the error.
func Answer[Body any](w http.ResponseWriter, status int, body Body, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err == nil {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // The sender has gone.
		return
	}
	failure, known := errors.AsType[*Failure](err)
	switch {
	case known:
	case errors.Is(err, dispatch.ErrFull):
		failure = &Failure{http.StatusTooManyRequests, err.Error()}
	case errors.Is(err, dispatch.ErrRefused):
		failure = &Failure{http.StatusBadRequest, err.Error()}
	default:
		failure, _ = errors.AsType[*Failure](Unavailable(err))
	}
	if failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	Answer(w, failure.Status, failure, nil)
}

// Handle makes a handler of a function that returns its answer.
func Handle[Body any](answer func(*http.Request) (status int, body Body, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), Patience)
		defer cancel()
		status, body, err := answer(r.WithContext(ctx))
		Answer(w, status, body, err)
	}
}

// HandleLong is Handle for requests that may bring much work. Its patience begins anew at each call of progressed.
func HandleLong[Body any](answer func(r *http.Request, progressed func()) (int, Body, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		timer := time.AfterFunc(Patience, func() { cancel(context.DeadlineExceeded) })
		defer timer.Stop()
		status, body, err := answer(r.WithContext(ctx), func() { timer.Reset(Patience) })
		Answer(w, status, body, err)
	}
}

// Runs is the answer to an event.
type Runs struct {
	Runs []string `json:"runs"`
}

// Limiter holds requests to limits.RequestRate. It is asked once a request is known to be genuine, so strangers cannot use it up.
type Limiter struct{ *rate.Limiter }

// NewLimiter returns one that allows a second's worth at once.
func NewLimiter() Limiter { return Limiter{rate.NewLimiter(limits.RequestRate, limits.RequestRate)} }

// Admit counts a request.
func (l Limiter) Admit() error {
	if !l.Allow() {
		return Failf(http.StatusTooManyRequests, "requests are over the limit of %d a second", limits.RequestRate)
	}
	return nil
}

// Body reads a request's body, or refuses it for its size.
func Body(r *http.Request, limit limits.Size) (body []byte, err error) {
	if r.ContentLength <= int64(limit) {
		body, err = io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	}
	switch {
	case r.ContentLength > int64(limit) || len(body) > int(limit):
		return nil, Failf(http.StatusRequestEntityTooLarge, "the body is over the limit of %s", limit)
	case err != nil:
		return nil, Failf(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	return body, nil
}

// Bearer returns the token in a request's Authorization header, if it has one.
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// HasToken reports whether a request has a token in one of the places where senders put it. An empty one opens nothing.
func HasToken(r *http.Request, token string) bool {
	// A URL with only a token before its @ makes that the user name.
	username, password, _ := r.BasicAuth()
	given := []string{Bearer(r), cmp.Or(password, username), r.Header.Get("X-Webhook-Secret"), r.Header.Get(gitLabToken)}
	return slices.ContainsFunc(given, func(given string) bool { return isSecret(given, token) })
}

// gitLabToken is the header in which GitLab sends a webhook's secret.
const gitLabToken = "X-Gitlab-Token"

func isSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// Signed reports whether a request has its body's HMAC, as GitHub, Gitea or Forgejo send it, or the key itself, as
// GitLab sends it. An empty key opens nothing.
func Signed(r *http.Request, body []byte, key string) bool {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(body)
	for _, header := range []string{"X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature"} {
		if given, err := hex.DecodeString(strings.TrimPrefix(r.Header.Get(header), "sha256=")); err == nil && hmac.Equal(given, mac.Sum(nil)) {
			return key != ""
		}
	}
	return isSecret(r.Header.Get(gitLabToken), key)
}

// FirstHeader returns the first of these headers that a request has.
func FirstHeader(r *http.Request, names ...string) string {
	for _, name := range names {
		if value := r.Header.Get(name); value != "" {
			return value
		}
	}
	return ""
}

// Delivery returns an id for a forge's event that stays the same when the forge sends the event again.
func Delivery(r *http.Request, body []byte) string {
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		return key
	}
	// Gitea and Forgejo give a replay a new id, and so does GitLab before it had Idempotency-Key. The content stays.
	if FirstHeader(r, "X-Forgejo-Delivery", "X-Gitea-Delivery", "X-Gitlab-Event") != "" {
		event := FirstHeader(r, "X-Forgejo-Event", "X-Gitea-Event", "X-Gitlab-Event")
		return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", event, r.URL.RawQuery, body)))
	}
	return r.Header.Get("X-GitHub-Delivery")
}
