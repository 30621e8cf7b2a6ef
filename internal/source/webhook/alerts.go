package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// alert is one alert of a notification.
type alert struct {
	Status      adapterplan.AlertStatus `json:"status"`
	Fingerprint string                  `json:"fingerprint"`
	StartsAt    time.Time               `json:"startsAt"`
	// payload is the whole alert, as it was sent.
	payload string
}

func (a alert) id(status adapterplan.AlertStatus) string {
	return adapterplan.AlertID(a.Fingerprint, a.StartsAt, status)
}

func (a alert) wellFormed() bool {
	return a.Fingerprint != "" && (a.Status == adapterplan.Firing || a.Status == adapterplan.Resolved)
}

var errMalformedAlert = fmt.Errorf(
	"%w: an alert needs a fingerprint, a startsAt and the status firing or resolved", dispatch.ErrRefused)

// readNotification returns the alerts of a notification by their status, and how many others are malformed.
func readNotification(body []byte) (alerts map[adapterplan.AlertStatus][]alert, malformed int, err error) {
	var notification struct {
		Alerts []json.RawMessage `json:"alerts"`
	}
	if err := json.Unmarshal([]byte(jsonvalue.WithoutBOM(string(body))), &notification); err != nil || notification.Alerts == nil {
		return nil, 0, httpapi.Failf(http.StatusBadRequest,
			"the body is not an Alertmanager notification, which is JSON with a list of alerts")
	}
	alerts = map[adapterplan.AlertStatus][]alert{}
	for _, raw := range notification.Alerts {
		a := alert{payload: string(raw)}
		if err := json.Unmarshal(raw, &a); err != nil || !a.wellFormed() {
			malformed++
			continue
		}
		alerts[a.Status] = append(alerts[a.Status], a)
	}
	return alerts, malformed, nil
}

// notification is how the alerts of one request are dealt with.
type notification struct {
	// route has the source and the topic of the alerts' events.
	route          dispatch.Event
	sops           *dispatch.Catalog
	cancelResolved bool
	// progressed is called for each part of the work that is done, so that a long notification is not cut off.
	progressed func()
}

func (n notification) events(alerts []alert) (events []dispatch.Event) {
	for _, a := range alerts {
		event := n.route
		event.ID = a.id(a.Status)
		event.Payload = a.payload
		events = append(events, event)
	}
	return events
}

// alerts makes an event of each alert in a notification. It goes through them all, so that none blocks
// another, and fails for the sake of those that may yet be accepted: Alertmanager then sends all again.
func (s *server) alerts(ctx context.Context, n notification, body []byte) ([]string, error) {
	alerts, malformed, err := readNotification(body)
	if err != nil {
		s.Refused(n.route.Topic, err)
		return nil, err
	}
	var passing, lasting error
	for range malformed {
		lasting = errMalformedAlert
		s.Refused(n.route.Topic, lasting)
	}

	// Firing alerts come first, so that no number of resolved ones can hold them up.
	outcomes := s.OfferAll(ctx, n.events(alerts[adapterplan.Firing]), n.sops, n.progressed)
	if n.cancelResolved {
		passing = s.markResolved(ctx, n, alerts[adapterplan.Resolved])
	}
	outcomes = append(outcomes, s.OfferAll(ctx, n.events(alerts[adapterplan.Resolved]), n.sops, n.progressed)...)

	names := []string{}
	for _, outcome := range outcomes {
		names = append(names, outcome.Runs...)
		if errors.Is(outcome.Err, dispatch.ErrRefused) {
			lasting = outcome.Err
		} else {
			passing = cmp.Or(passing, outcome.Err)
		}
	}
	if passing != nil {
		// Alertmanager tries again after a 5xx, and not after a 429.
		return nil, httpapi.Unavailable(passing)
	}
	return names, lasting
}
