// Package webhook takes the requests of webhook and peripheral triggers, and those of ZeroClaw's approval clients.
package webhook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/source/host"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// peripheralPrefix comes before board/signal.
const peripheralPrefix = "/peripheral/"

type server struct {
	*host.Host
	limiter, adminLimiter httpapi.Limiter
}

// Run is the host.Source.
func Run(ctx context.Context, h *host.Host) error {
	s := &server{Host: h, limiter: httpapi.NewLimiter(), adminLimiter: httpapi.NewLimiter()}
	// Not a ServeMux, which would redirect a path that is not clean.
	routes := map[string]http.HandlerFunc{
		"GET /admin/sop/pending":  httpapi.Handle(s.pending),
		"POST /admin/sop/approve": httpapi.Handle(s.decide(v1alpha1.DecisionApprove)),
		"POST /admin/sop/deny":    httpapi.Handle(s.decide(v1alpha1.DecisionDeny)),
	}
	return h.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if route := routes[r.Method+" "+r.URL.Path]; route != nil {
			route(w, r)
		} else {
			httpapi.HandleLong(s.receive)(w, r)
		}
	}), s.tend)
}

func (s *server) tend(context.Context) time.Duration {
	paths := s.Subjects()
	for path := range paths {
		if ref := s.channelAt(path).SigningSecretRef; ref != nil {
			if _, err := s.Credential(ref); err != nil {
				paths[path] = err.Error()
			}
		}
		if strings.HasPrefix(path, "/admin/sop/") {
			paths[path] = "the paths below /admin/sop/ are its own"
		}
	}
	if _, err := s.Credential(s.Key.Token()); err != nil {
		s.Disconnected(err)
	} else {
		s.Connected(paths)
	}
	return host.CredentialCheck
}

func (s *server) channelAt(path string) v1alpha1.Channel {
	for _, key := range slices.Sorted(maps.Keys(s.Channels)) {
		if slices.Contains(s.Channels[key].Paths, path) {
			return s.Channels[key]
		}
	}
	return v1alpha1.Channel{}
}

func (s *server) receive(r *http.Request, progressed func()) (status int, answer httpapi.Runs, err error) {
	channel := s.channelAt(r.URL.Path)
	body, err := s.authenticate(r, channel)
	if err == nil {
		err = s.limiter.Admit()
	}
	if err != nil {
		return 0, answer, err
	}
	event, sops, err := s.route(r.Context(), r.URL.Path)
	switch {
	case err != nil:
	case r.Method != http.MethodPost:
		err = httpapi.Failf(http.StatusMethodNotAllowed, "events are sent with POST")
	case channel.Format == v1alpha1.FormatAlertmanager:
		n := notification{route: event, sops: sops, cancelResolved: channel.CancelResolved, progressed: progressed}
		answer.Runs, err = s.alerts(r.Context(), n, body)
	default:
		answer.Runs, err = s.plain(r, event, body, sops, channel.PassQuery)
	}
	return http.StatusOK, answer, err
}

// plain makes one event of a request.
func (s *server) plain(
	r *http.Request, event dispatch.Event, body []byte, sops *dispatch.Catalog, passQuery bool,
) ([]string, error) {
	event.ID = cmp.Or(r.Header.Get("X-Idempotency-Key"), httpapi.Delivery(r, body))
	event.Payload = payloadOf(r.Header.Get("Content-Type"), string(body))
	if passQuery {
		payload, err := withQuery(event.Payload, r.URL.RawQuery)
		if err != nil {
			s.Refused(event.Topic, err)
			return nil, fmt.Errorf("%w: %w", dispatch.ErrRefused, err)
		}
		event.Payload = payload
	}
	return s.OfferTo(r.Context(), event, sops)
}

// authenticate returns the body of a request that has the token, or its channel's signature.
func (s *server) authenticate(r *http.Request, channel v1alpha1.Channel) ([]byte, error) {
	// A Secret that is missing shows on the SOPs, and opens nothing.
	token, _ := s.Secrets.Value(s.Key.Token())
	key, _ := s.Secrets.Value(channel.SigningSecretRef)
	hasToken, limit := httpapi.HasToken(r, token), limits.Payload
	if !hasToken && key == "" {
		return nil, httpapi.ErrNoToken
	}
	if channel.Format == v1alpha1.FormatAlertmanager {
		limit = limits.Envelope
	}
	body, err := httpapi.Body(r, limit)
	if err != nil {
		s.Refused(r.URL.Path, err)
	} else if !hasToken && !httpapi.Signed(r, body, key) {
		err = httpapi.ErrNoToken
	}
	return body, err
}

// route returns the event that a path stands for, and the SOPs to offer it to.
func (s *server) route(ctx context.Context, path string) (dispatch.Event, *dispatch.Catalog, error) {
	sops := s.SOPs()
	if event, found := eventAt(path, sops); found {
		return event, sops, nil
	}
	// The SOP may have been applied a moment ago.
	sops, err := s.LatestSOPs(ctx)
	if err != nil {
		return dispatch.Event{}, nil, err
	}
	if event, found := eventAt(path, sops); found {
		return event, sops, nil
	}
	return dispatch.Event{}, nil, httpapi.Failf(http.StatusNotFound, "no SOP has a trigger with the path %.200q", path)
}

func eventAt(path string, sops *dispatch.Catalog) (event dispatch.Event, found bool) {
	if sops.HasTopic(v1alpha1.SourceWebhook, path) {
		return dispatch.Event{Source: v1alpha1.SourceWebhook, Topic: path}, true
	}
	signal, isSignal := strings.CutPrefix(path, peripheralPrefix)
	if isSignal && sops.HasTopic(v1alpha1.SourcePeripheral, signal) {
		return dispatch.Event{Source: v1alpha1.SourcePeripheral, Topic: signal}, true
	}
	return dispatch.Event{}, false
}
