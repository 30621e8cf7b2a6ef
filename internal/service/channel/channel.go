// Package channel sends messages to chats, mail servers and pagers, and comments to forges.
// Each service has a file, and a line in the table below.
package channel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/secret"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// Message is text for a chat. None of it is markup, and it mentions nobody.
type Message struct {
	Text   string
	Origin assignment.Origin
	// Key is the same for the messages that ask the same question, so that they make one alert (pagerduty).
	Key string
	// Buttons go below it, where the service has them.
	Buttons []notice.Button
	// Link is the page of a notice in the console. It is kept apart from the text, so that no cut or text can affect it.
	Link string
	// Replaces is the message to change, in place of sending one.
	Replaces v1alpha1.ChatMessage
	// OnlyFor is the one user who sees it (slack, discord). WantsReply opens the reader's reply to it (telegram).
	OnlyFor    string
	WantsReply bool
	// Verbatim has a chat show the text character for character, in a box for code. Notices need that.
	Verbatim bool
	// Thread is the thread (slack) or the topic (telegram) that it goes into.
	Thread string
}

// title returns the first line of the text, in at most limit bytes.
func (m Message) title(limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(m.Text), "\n")
	return untrusted.Line(line, limit)
}

// account is a destination with its credentials.
type account struct {
	url, token string
}

var services = map[v1alpha1.ChannelKind]func(context.Context, secret.Store, assignment.Destination, Message) (v1alpha1.ChatMessage, error){
	v1alpha1.ChannelSlack:     sendSlack,
	v1alpha1.ChannelDiscord:   sendDiscord,
	v1alpha1.ChannelTelegram:  sendTelegram,
	v1alpha1.ChannelWebhook:   sendWebhook,
	v1alpha1.ChannelEmail:     sendEmail,
	v1alpha1.ChannelTeams:     sendTeams,
	v1alpha1.ChannelPagerDuty: sendPagerDuty,
}

// Send tries once to deliver a message, and returns what the service calls it. An answer that says no is an *outbound.Refusal.
func Send(ctx context.Context, secrets secret.Store, to assignment.Destination, message Message) (v1alpha1.ChatMessage, error) {
	sent, err := services[assignment.KindOf(to.Key)](ctx, secrets, to, message)
	if err != nil {
		return v1alpha1.ChatMessage{}, fmt.Errorf("sending to %s: %w", to.Key, err)
	}
	return sent, nil
}

func open(secrets secret.Store, to assignment.Destination) (a account, err error) {
	a.url = to.Channel.URL
	kind := assignment.KindOf(to.Key)
	if to.Channel.TokenSecretRef == nil && kind != v1alpha1.ChannelWebhook && kind != v1alpha1.ChannelTeams {
		return a, errors.New("the channel has no tokenSecretRef")
	}
	if a.token, err = secrets.Value(to.Channel.TokenSecretRef); err == nil && to.Channel.URLSecretRef != nil {
		a.url, err = secrets.Value(to.Channel.URLSecretRef)
	}
	return a, err
}

// endpoint returns a path below the account's address, or below the service's public one.
func (a account) endpoint(public, path string) string {
	if a.url != "" {
		public = a.url
	}
	return strings.TrimRight(public, "/") + path
}

const requestTimeout = time.Minute

// call sends JSON, unless it is a GET. Any status but 2xx is an *outbound.Refusal, and the response comes with it.
func call[Body any](ctx context.Context, method, url, authorization string, body Body) (outbound.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return outbound.Response{}, err
	}
	if method == http.MethodGet {
		data = nil
	}
	header := http.Header{"Content-Type": {"application/json; charset=utf-8"}}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := outbound.Request{Method: method, URL: url, Header: header, Body: data, Limit: limits.Feed}.Send(ctx, outbound.Direct)
	if err == nil && response.Status/100 != 2 {
		err = response.Refusal()
	}
	return response, err
}

func decode[Answer any](response outbound.Response) (answer Answer, err error) {
	if len(response.Body) > 0 {
		err = json.Unmarshal(response.Body, &answer)
	}
	return answer, err
}

// fit cuts a text to a number of UTF-16 code units, in which the services count, and marks the cut.
func fit(text string, limit int) (fitted string, units int) {
	all := utf16.Encode([]rune(text))
	if len(all) <= limit {
		return text, len(all)
	}
	kept := all[:limit-1]
	if last := kept[len(kept)-1]; last >= 0xd800 && last < 0xdc00 {
		kept = kept[:len(kept)-1]
	}
	return string(utf16.Decode(kept)) + "…", len(kept) + 1
}
