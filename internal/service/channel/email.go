package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/channelkind"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

const (
	longestSubject = 200
	// mailTimeout is for each part of the exchange with the server.
	mailTimeout = 30 * time.Second
)

var mailPorts = map[string]string{
	channelkind.SchemeSTARTTLS:  "587",
	channelkind.SchemeSMTPS:     "465",
	channelkind.SchemePlainSMTP: "25",
}

func sendEmail(
	ctx context.Context, secrets secret.Store, to assignment.Destination, message Message,
) (none v1alpha1.ChatMessage, err error) {
	letter, err := composeMail(to, message)
	if err != nil {
		return none, err
	}
	client, err := mailClient(secrets, to.Channel)
	if err != nil {
		return none, err
	}
	err = client.DialAndSendWithContext(ctx, letter)
	// A failure to say goodbye must not send the mail again.
	if letter.IsDelivered() {
		return none, nil
	}
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.IsTemp() {
		return none, &outbound.Refusal{Message: refusal.Error(), Limited: true}
	}
	return none, err
}

func composeMail(to assignment.Destination, message Message) (*mail.Msg, error) {
	sender, errSender := channelkind.MailSender(to.Channel)
	recipients, errRecipients := channelkind.MailRecipients(to.Channel, to.Recipient)
	if err := cmp.Or(errSender, errRecipients); err != nil {
		return nil, err
	}
	letter := mail.NewMsg()
	letter.FromMailAddress(sender)
	letter.ToMailAddress(recipients...)
	letter.Subject(message.title(longestSubject))
	letter.SetUserAgent("sop-operator")
	// This keeps out-of-office replies away.
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, message.withLinkInText().Text)
	return letter, nil
}

func mailClient(secrets secret.Store, c v1alpha1.Channel) (*mail.Client, error) {
	server, err := ReadEndpoint(secrets, c, channelkind.MailSchemes...)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(cmp.Or(server.URL.Port(), mailPorts[server.URL.Scheme]))
	if err != nil {
		return nil, fmt.Errorf("the port of its url cannot be used: %w", err)
	}
	server.TLS.ServerName = server.URL.Hostname()
	options := []mail.Option{mail.WithPort(port), mail.WithTimeout(mailTimeout), mail.WithTLSConfig(server.TLS)}
	signsIn := server.Username != "" || server.Password != ""
	switch server.URL.Scheme {
	case channelkind.SchemeSTARTTLS:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	case channelkind.SchemeSMTPS:
		options = append(options, mail.WithSSL())
	case channelkind.SchemePlainSMTP:
		if signsIn || c.TLS != (v1alpha1.TLSConfig{}) {
			return nil, errors.New("smtp+plain is not encrypted, so it takes no username, password or tls; use smtp or smtps")
		}
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if signsIn {
		options = append(options,
			mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(server.Username), mail.WithPassword(server.Password))
	}
	return mail.NewClient(server.URL.Hostname(), options...)
}
