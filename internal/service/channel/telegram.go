package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

const telegramLength = 4096

// telegramEscapes spells out what Telegram would alter: it turns a tab into a space, and drops three combining marks.
var telegramEscapes = strings.NewReplacer("\t", `\u0009`, "\u030a", `\u030a`, "\u0333", `\u0333`, "\u033f", `\u033f`)

// Telegram calls a method of the Bot API.
func Telegram[Result, Body any](ctx context.Context, secrets secret.Store, to assignment.Destination, method string, body Body) (result Result, err error) {
	a, err := open(secrets, to)
	if err != nil {
		return result, err
	}
	response, err := call(ctx, http.MethodPost, a.endpoint("https://api.telegram.org", "/bot"+a.token+"/"+method), "", body)
	answer, errAnswer := decode[struct {
		Result     Result `json:"result"`
		Parameters struct {
			RetryAfter float64 `json:"retry_after"`
		} `json:"parameters"`
	}](response)
	if refusal, ok := errors.AsType[*outbound.Refusal](err); ok {
		refusal.Wait(answer.Parameters.RetryAfter)
	}
	return answer.Result, cmp.Or(err, errAnswer)
}

// telegramButton has either Data or a URL.
type telegramButton struct {
	Text string `json:"text"`
	Data string `json:"callback_data,omitempty"`
	URL  string `json:"url,omitempty"`
}

type telegramMarkup struct {
	Keyboard   [][]telegramButton `json:"inline_keyboard,omitempty"`
	ForceReply bool               `json:"force_reply,omitempty"`
}

type telegramEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

type telegramPreviews struct {
	Disabled bool `json:"is_disabled"`
}

type telegramMessage struct {
	ChatID    string           `json:"chat_id"`
	MessageID json.Number      `json:"message_id,omitempty"`
	Topic     json.Number      `json:"message_thread_id,omitempty"`
	Text      string           `json:"text"`
	Entities  []telegramEntity `json:"entities"`
	Previews  telegramPreviews `json:"link_preview_options"`
	Markup    telegramMarkup   `json:"reply_markup,omitzero"`
}

func telegramBody(chat string, message Message) telegramMessage {
	if message.Verbatim {
		message.Text = telegramEscapes.Replace(message.Text)
	}
	text := chatText(message, telegramLength)
	return telegramMessage{
		ChatID: chat,
		Topic:  json.Number(message.Thread),
		Text:   text,
		// Telegram finds @names, /commands and links in any text but preformatted.
		Entities: []telegramEntity{{Type: "pre", Length: length(text)}},
		Previews: telegramPreviews{Disabled: true},
		Markup:   telegramMarkup{Keyboard: telegramKeyboard(message), ForceReply: message.WantsReply},
	}
}

func telegramKeyboard(message Message) (rows [][]telegramButton) {
	var votes []telegramButton
	for _, button := range message.Buttons {
		votes = append(votes, telegramButton{Text: button.Label(), Data: button.Data()})
	}
	if votes != nil {
		rows = append(rows, votes)
	}
	if message.Link != "" {
		rows = append(rows, []telegramButton{{Text: notice.LinkLabel, URL: message.Link}})
	}
	return rows
}

func sendTelegram(
	ctx context.Context, secrets secret.Store, to assignment.Destination, message Message,
) (v1alpha1.ChatMessage, error) {
	return sendWithLinkButton(message, func(message Message) (v1alpha1.ChatMessage, error) {
		return tryTelegram(ctx, secrets, to, message)
	})
}

func tryTelegram(
	ctx context.Context, secrets secret.Store, to assignment.Destination, message Message,
) (v1alpha1.ChatMessage, error) {
	method, body := "sendMessage", telegramBody(to.Recipient, message)
	if message.Replaces.ID != "" {
		method, body.ChatID, body.MessageID = "editMessageText", message.Replaces.Chat, json.Number(message.Replaces.ID)
	}
	sent, err := Telegram[struct {
		ID json.Number `json:"message_id"`
	}](ctx, secrets, to, method, body)
	// An edit that is repeated is refused.
	if err != nil && strings.Contains(err.Error(), "message is not modified") {
		err = nil
	}
	return v1alpha1.ChatMessage{Chat: to.Recipient, ID: sent.ID.String()}, err
}
