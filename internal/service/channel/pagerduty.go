package channel

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/secret"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

const (
	longestSummary = 1024
	// longestPageText keeps an event below the limit of 512 KB, even if JSON needs six bytes for each one.
	longestPageText = 64 << 10
	enqueuePath     = "/v2/enqueue"
)

type pageAction string

const (
	triggerPage pageAction = "trigger"
	resolvePage pageAction = "resolve"
)

// pageEvent is an event of the Events API v2.
type pageEvent struct {
	RoutingKey string      `json:"routing_key"`
	Action     pageAction  `json:"event_action"`
	DedupKey   string      `json:"dedup_key,omitempty"`
	Payload    pagePayload `json:"payload,omitzero"`
	Links      []pageLink  `json:"links,omitempty"`
}

type pageLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

type pagePayload struct {
	Summary  string                `json:"summary"`
	Source   string                `json:"source"`
	Severity v1alpha1.PageSeverity `json:"severity"`
	Details  pageDetails           `json:"custom_details"`
}

type pageDetails struct {
	Text string `json:"text"`
	assignment.Origin
}

// sendPagerDuty opens an alert. A message that replaces another resolves its alert.
func sendPagerDuty(
	ctx context.Context, secrets secret.Store, to assignment.Destination, message Message,
) (v1alpha1.ChatMessage, error) {
	a, err := open(secrets, to)
	if err != nil {
		return v1alpha1.ChatMessage{}, err
	}
	event := pageEvent{RoutingKey: a.token, Action: resolvePage, DedupKey: message.Replaces.ID}
	if message.Replaces.ID == "" {
		event = pageEvent{RoutingKey: a.token, Action: triggerPage, DedupKey: message.Key, Payload: pageOf(to, message)}
		if message.Link != "" {
			event.Links = []pageLink{{Href: message.Link, Text: notice.LinkLabel}}
		}
	}
	a.url = strings.TrimSuffix(strings.TrimRight(a.url, "/"), enqueuePath)
	_, err = call(ctx, http.MethodPost, a.endpoint("https://events.pagerduty.com", enqueuePath), "", event)
	return v1alpha1.ChatMessage{ID: event.DedupKey}, err
}

func pageOf(to assignment.Destination, message Message) pagePayload {
	return pagePayload{
		Summary:  message.title(longestSummary),
		Source:   message.Origin.Namespace + "/" + message.Origin.Run,
		Severity: cmp.Or(to.Channel.Severity, v1alpha1.PageError),
		Details:  pageDetails{Text: untrusted.Clip(message.Text, longestPageText), Origin: message.Origin},
	}
}
