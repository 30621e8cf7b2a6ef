package channel

import (
	"errors"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
)

// withLinkInText returns the message with its link as the second line, which is above all that a run's data wrote.
func (m Message) withLinkInText() Message {
	if m.Link == "" {
		return m
	}
	heading, rest, _ := strings.Cut(m.Text, "\n")
	m.Text = heading + "\n" + notice.LinkLabel + ": " + m.Link + "\n" + rest
	m.Link = ""
	return m
}

// sendWithLinkButton sends a message again, with its link in the text, if the service refuses the link as a button.
// Discord and Telegram refuse hosts such as localhost, and do not publish the whole rule.
func sendWithLinkButton(
	message Message, send func(Message) (v1alpha1.ChatMessage, error),
) (v1alpha1.ChatMessage, error) {
	sent, err := send(message)
	if message.Link != "" && refusesURL(err) {
		return send(message.withLinkInText())
	}
	return sent, err
}

func refusesURL(err error) bool {
	refusal, refused := errors.AsType[*outbound.Refusal](err)
	if !refused {
		return false
	}
	return strings.HasPrefix(refusal.Message, "HTTP 400") && strings.Contains(strings.ToLower(refusal.Message), "url")
}
