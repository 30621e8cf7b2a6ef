package channel

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/slack-go/slack"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

// slackLength is the most that Slack advises. It splits or cuts longer messages.
const slackLength = 4000

// SlackClient returns a client of the Web API with the channel's token. Pass its errors through SlackError.
func SlackClient(secrets secret.Store, to assignment.Destination, options ...slack.Option) (*slack.Client, error) {
	a, err := open(secrets, to)
	if err != nil {
		return nil, err
	}
	client := *outbound.Direct
	client.Timeout = requestTimeout
	options = append(options, slack.OptionAPIURL(a.endpoint("https://slack.com/api", "/")), slack.OptionHTTPClient(&client))
	return slack.New(a.token, options...), nil
}

// SlackError turns an answer that says no into an *outbound.Refusal.
func SlackError(err error) error {
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		refusal := &outbound.Refusal{Message: "Slack answered HTTP 429 Too Many Requests", Limited: true}
		refusal.Wait(limit.RetryAfter.Seconds())
		return refusal
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return &outbound.Refusal{Message: "Slack answered HTTP " + status.Status, Limited: status.Code == http.StatusTooManyRequests}
	}
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		limited := answer.Err == "ratelimited" || answer.Err == "rate_limited"
		return &outbound.Refusal{Message: "Slack answered " + answer.Err, Limited: limited}
	}
	return outbound.WithoutURL(err)
}

// SlackLabel returns a short text without markup, for a button or a form.
func SlackLabel(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

// slackBlocks shows a text as preformatted rich text. Every other kind of text, plain_text too, gets emoji and entities replaced.
func slackBlocks(text, link string, buttons []notice.Button) []slack.Block {
	blocks := []slack.Block{slack.NewRichTextBlock("", &slack.RichTextPreformatted{
		Type:     slack.RTEPreformatted,
		Elements: []slack.RichTextSectionElement{slack.NewRichTextSectionTextElement(text, nil)},
	})}
	if link != "" {
		blocks = append(blocks, slackLink(link))
	}
	var row []slack.BlockElement
	for _, button := range buttons {
		row = append(row, slack.NewButtonBlockElement(button.Action(), button.Data(), SlackLabel(button.Label())))
	}
	if len(row) > 0 {
		blocks = append(blocks, slack.NewActionBlock("", row...))
	}
	return blocks
}

// slackLink is not a button. A button with a URL also sends an interaction, and Slack shows a warning unless an adapter
// acknowledges that. A channel that only takes notices has no adapter.
func slackLink(link string) slack.Block {
	element := slack.NewRichTextSectionLinkElement(link, notice.LinkLabel, &slack.RichTextSectionTextStyle{Bold: true})
	return slack.NewRichTextBlock("", slack.NewRichTextSection(element))
}

func slackOptions(message Message) []slack.MsgOption {
	options := []slack.MsgOption{
		slack.MsgOptionParse(false),
		slack.MsgOptionDisableMarkdown(),
		slack.MsgOptionLinkNames(false),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
	}
	text := chatText(message, slackLength)
	if message.Verbatim {
		options = append(options, slack.MsgOptionBlocks(slackBlocks(text, message.Link, message.Buttons)...))
		// Beside blocks, the text shows only in notifications.
		text, _, _ = strings.Cut(text, "\n")
	}
	if message.Thread != "" {
		options = append(options, slack.MsgOptionTS(message.Thread))
	}
	if message.OnlyFor != "" {
		options = append(options, slack.MsgOptionPostEphemeral(message.OnlyFor))
	}
	if message.Replaces.ID != "" {
		options = append(options, slack.MsgOptionUpdate(message.Replaces.ID))
	}
	// Slack makes every mention and link of angle brackets.
	const escape = true
	return append(options, slack.MsgOptionText(text, escape))
}

func sendSlack(ctx context.Context, secrets secret.Store, to assignment.Destination, message Message) (v1alpha1.ChatMessage, error) {
	api, err := SlackClient(secrets, to)
	if err != nil {
		return v1alpha1.ChatMessage{}, err
	}
	chat := to.Recipient
	if message.Replaces.ID != "" {
		chat = message.Replaces.Chat
	}
	chat, id, _, err := api.SendMessageContext(ctx, chat, slackOptions(message)...)
	// The library takes any JSON without an error for a success.
	if err == nil && id == "" {
		err = errors.New("the answer names no message, so it may not be Slack's")
	}
	return v1alpha1.ChatMessage{Chat: chat, ID: id}, SlackError(err)
}
