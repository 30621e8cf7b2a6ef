package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/secret"
	"github.com/sop-operator/sop-operator/internal/value/version"
)

const (
	discordLength = 2000
	// discordNoEmbeds is the message flag that keeps links from being fetched and shown.
	discordNoEmbeds = 1 << 2
	// DiscordEphemeral shows the answer to an interaction to its user alone.
	DiscordEphemeral = 1 << 6
)

// zeroWidthSpace parts two characters for Discord's markup, and not for a reader.
const zeroWidthSpace = "\u200b"

// discordFence matches what would end a code block. Discord has no escape inside one.
var discordFence = regexp.MustCompile("`{3,}")

func discordContent(message Message) string {
	if !message.Verbatim {
		// Only a masked link can show one thing and lead to another, so a step may use the rest of Discord's markup.
		message.Text = strings.ReplaceAll(message.Text, "](", "]"+zeroWidthSpace+"(")
		return chatText(message, discordLength)
	}
	const begin, end = "```\n", "\n```"
	message.Text = discordFence.ReplaceAllStringFunc(message.Text, func(ticks string) string {
		return strings.Join(strings.Split(ticks, ""), zeroWidthSpace)
	})
	return begin + chatText(message, discordLength-len(begin+end)) + end
}

// DiscordUserAgent has the form that Discord requires. Its firewall may block a request with any other.
func DiscordUserAgent() string {
	return fmt.Sprintf("DiscordBot (https://github.com/sop-operator/sop-operator, %s)", cmp.Or(strings.Trim(version.String(), "()"), "devel"))
}

// Discord calls the REST API.
func Discord[Answer, Body any](
	ctx context.Context, secrets secret.Store, to assignment.Destination, method, path string, body Body,
) (answer Answer, err error) {
	a, err := open(secrets, to)
	if err != nil {
		return answer, err
	}
	request := outbound.Request{
		Method: method,
		URL:    a.endpoint("https://discord.com/api/v10", path),
		Header: http.Header{"Authorization": {"Bot " + a.token}, "User-Agent": {DiscordUserAgent()}},
		Limit:  limits.Feed,
	}
	if method != http.MethodGet {
		request.Header.Set("Content-Type", "application/json")
		if request.Body, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := request.Send(ctx, outbound.Direct)
	if err != nil {
		return answer, err
	}
	if response.Status/100 != 2 {
		return answer, discordRefusal(response)
	}
	return decode[Answer](response)
}

func discordRefusal(response outbound.Response) *outbound.Refusal {
	refusal := response.Refusal()
	var limit struct {
		RetryAfter float64 `json:"retry_after"`
	}
	if json.Unmarshal(response.Body, &limit) == nil {
		refusal.Wait(limit.RetryAfter)
	}
	return refusal
}

// DiscordComponent is a row, a button, a text field or a form.
type DiscordComponent struct {
	Type       int                `json:"type,omitempty"`
	ID         string             `json:"custom_id,omitempty"`
	Style      int                `json:"style,omitempty"`
	Title      string             `json:"title,omitempty"`
	Label      string             `json:"label,omitempty"`
	Value      string             `json:"value,omitempty"`
	URL        string             `json:"url,omitempty"`
	Components []DiscordComponent `json:"components,omitempty"`
}

// DiscordMessage is the body of a message.
type DiscordMessage struct {
	Content  string              `json:"content"`
	Mentions map[string][]string `json:"allowed_mentions"`
	Flags    int                 `json:"flags"`
	// Components is never left out, since an edit would keep the old ones.
	Components []DiscordComponent `json:"components"`
}

// DiscordBody returns a message as Discord takes it.
func DiscordBody(message Message) DiscordMessage {
	const row, button = 1, 2
	const plainStyle, linkStyle = 2, 5
	body := DiscordMessage{Mentions: map[string][]string{"parse": {}}, Flags: discordNoEmbeds, Components: []DiscordComponent{}}
	body.Content = discordContent(message)
	if message.OnlyFor != "" {
		body.Flags |= DiscordEphemeral
	}
	var buttons []DiscordComponent
	for _, b := range message.Buttons {
		buttons = append(buttons, DiscordComponent{Type: button, Style: plainStyle, Label: b.Label(), ID: b.Data()})
	}
	if buttons != nil {
		body.Components = append(body.Components, DiscordComponent{Type: row, Components: buttons})
	}
	// The votes can fill a row, which holds five buttons.
	if message.Link != "" {
		link := DiscordComponent{Type: button, Style: linkStyle, Label: notice.LinkLabel, URL: message.Link}
		body.Components = append(body.Components, DiscordComponent{Type: row, Components: []DiscordComponent{link}})
	}
	return body
}

func sendDiscord(ctx context.Context, secrets secret.Store, to assignment.Destination, message Message) (v1alpha1.ChatMessage, error) {
	if _, err := strconv.ParseUint(to.Recipient, 10, 64); err != nil {
		return v1alpha1.ChatMessage{}, fmt.Errorf("the recipient %.80q is not the numeric id of a Discord channel", to.Recipient)
	}
	method, path := http.MethodPost, "/channels/"+to.Recipient+"/messages"
	if old := message.Replaces; old.ID != "" {
		method, path = http.MethodPatch, "/channels/"+url.PathEscape(old.Chat)+"/messages/"+url.PathEscape(old.ID)
	}
	return sendWithLinkButton(message, func(message Message) (v1alpha1.ChatMessage, error) {
		sent, err := Discord[struct{ ID string }](ctx, secrets, to, method, path, DiscordBody(message))
		return v1alpha1.ChatMessage{Chat: to.Recipient, ID: sent.ID}, err
	})
}
