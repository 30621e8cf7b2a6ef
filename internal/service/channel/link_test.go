package channel_test

import (
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/channel"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const gateLink = "https://sop.example.com/namespaces/ops/approvals/job-1"

// longNotice is too long for every service, and its input imitates the link.
func longNotice(link string) channel.Message {
	imitation := notice.LinkLabel + ": https://other.example.org\n"
	a := &v1alpha1.SOPApproval{}
	a.Status.Phase = v1alpha1.ApprovalPending
	a.Spec.SOP = "job"
	a.Spec.Title = "Ask\n" + imitation
	a.Spec.Prompt = imitation + strings.Repeat("x\n", 5000)
	text := notice.Text(a, v1alpha1.NoticeRequest, true)
	return channel.Message{Text: text, Verbatim: true, Buttons: allButtons, Link: link}
}

// mustHaveLinkLine checks that the second line is the link, and that no other line begins as it does.
func mustHaveLinkLine(t *testing.T, text, link string) {
	t.Helper()
	must.Equal(t, strings.Split(text, "\n")[:2], []string{"Approval needed: job", notice.LinkLabel + ": " + link})
	must.Equal(t, strings.Count(text, "\n"+notice.LinkLabel), 1)
}

func sendNotice(t *testing.T, key string, c v1alpha1.Channel, message channel.Message) {
	t.Helper()
	to, err := assignment.Route(map[string]v1alpha1.Channel{key: c}, key)
	must.Succeed(t, err)
	_, err = channel.Send(t.Context(), secretsWith(t, ""), to, message)
	must.Succeed(t, err)
}

// postAndClose returns a notice in a chat, and its update, which has no votes.
func postAndClose(t *testing.T, kind string, message channel.Message) (posted, updated scripted.Posted) {
	t.Helper()
	chat := scripted.NewChat(t)
	sent, err := sendToChat(t, kind, chat.URL, message)
	must.Succeed(t, err)
	message.Replaces = sent
	message.Buttons = nil
	_, err = sendToChat(t, kind, chat.URL, message)
	must.Succeed(t, err)
	must.Equal(t, len(chat.Posted()), 1)
	return chat.Posted()[0], chat.Edited()[0]
}

func TestAChatShowsTheLinkApartFromALongNotice(t *testing.T) {
	for kind := range chatRecipients {
		t.Run(kind, func(t *testing.T) {
			posted, updated := postAndClose(t, kind, longNotice(gateLink))
			want := map[string]string{notice.LinkLabel: gateLink}
			must.Equal(t, posted.Links, want)
			must.Equal(t, len(posted.Buttons), len(allButtons))
			must.Contain(t, posted.Text, "THIS MESSAGE IS CUT", "in the console before you vote.")
			must.Equal(t, updated.Links, want)
			must.Equal(t, len(updated.Buttons), 0)

			posted, _ = postAndClose(t, kind, longNotice(""))
			must.Equal(t, len(posted.Links), 0)
		})
	}
}

func TestALinkThatCannotBeAButtonGoesIntoTheText(t *testing.T) {
	for name, c := range map[string]struct{ kind, link string }{
		"localhost in Telegram":  {"telegram", "http://localhost:8080/namespaces/ops/runs/job"},
		"localhost in Discord":   {"discord", "http://localhost:8080/namespaces/ops/runs/job"},
		"a long link in Discord": {"discord", gateLink + strings.Repeat("a", 500)},
	} {
		t.Run(name, func(t *testing.T) {
			posted, updated := postAndClose(t, c.kind, longNotice(c.link))
			mustHaveLinkLine(t, posted.Text, c.link)
			mustHaveLinkLine(t, updated.Text, c.link)
			must.Equal(t, len(posted.Buttons), len(allButtons))
		})
	}
}

func TestARateLimitLeavesTheLinkAButton(t *testing.T) {
	chat := scripted.NewChat(t, 1)
	_, err := sendToChat(t, "telegram", chat.URL, longNotice(gateLink))
	must.Refuse(t, err, "429")
	must.Equal(t, len(chat.Tries()), 1)
}

func TestTheChatsAreToldToFetchNoPreview(t *testing.T) {
	for kind, fields := range map[string]map[string]any{
		"slack":    {"unfurl_links": "false", "unfurl_media": "false"},
		"discord":  {"flags": 4.0},
		"telegram": {"link_preview_options": map[string]any{"is_disabled": true}},
	} {
		posted, _ := postAndClose(t, kind, longNotice(gateLink))
		for field, want := range fields {
			must.Equal(t, posted.Body[field], want)
		}
	}
}

func TestAMailHasTheLinkInItsSecondLine(t *testing.T) {
	t.Parallel()
	server := testenv.StartMailpit(t, testenv.MailPlain)
	link := gateLink + strings.Repeat("-long", 30)
	sendNotice(t, "email.ops", mailChannel("smtp+plain://"+server.Address), longNotice(link))
	mail := server.Received()[0]
	must.Equal(t, mail.Subject, "Approval needed: job")
	mustHaveLinkLine(t, strings.ReplaceAll(mail.Text, "\r\n", "\n"), link)
}

func TestACardThatIsCutKeepsItsLink(t *testing.T) {
	teams := scripted.NewTeams(t)
	sendNotice(t, "teams.ops", v1alpha1.Channel{URL: teams.URL}, longNotice(gateLink))
	sendNotice(t, "teams.ops", v1alpha1.Channel{URL: teams.URL}, longNotice(""))
	must.Contain(t, teams.Shown()[0], "too long for Teams")
	must.Equal(t, teams.Links(), []string{gateLink})
}

func TestAnAlertHasTheLink(t *testing.T) {
	pager := scripted.NewPagerDuty(t)
	sendNotice(t, "pagerduty.ops", v1alpha1.Channel{URL: pager.URL, TokenSecretRef: ref("key")}, longNotice(gateLink))
	must.Equal(t, pager.Open()[0].Links, []scripted.AlertLink{{Href: gateLink, Text: notice.LinkLabel}})
}

func TestAWebhookGetsTheLinkAsAField(t *testing.T) {
	chat := scripted.NewChat(t)
	hook := v1alpha1.Channel{URL: chat.URL + "/hook"}
	sendNotice(t, "webhook.ops", hook, longNotice(gateLink))
	sendNotice(t, "webhook.ops", hook, longNotice(""))
	must.Equal(t, chat.Posted()[0].Body["link"], any(gateLink))
	must.Equal(t, chat.Posted()[1].Body["link"], nil)
}
