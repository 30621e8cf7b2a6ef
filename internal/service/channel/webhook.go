package channel

import (
	"context"
	"net/http"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

func sendWebhook(ctx context.Context, secrets secret.Store, to assignment.Destination, message Message) (none v1alpha1.ChatMessage, err error) {
	a, err := open(secrets, to)
	if err != nil {
		return none, err
	}
	authorization := ""
	if a.token != "" {
		authorization = "Bearer " + a.token
	}
	_, err = call(ctx, http.MethodPost, a.url, authorization, struct {
		Text      string `json:"text"`
		Recipient string `json:"recipient,omitempty"`
		Link      string `json:"link,omitempty"`
		assignment.Origin
	}{message.Text, to.Recipient, message.Link, message.Origin})
	return none, err
}
