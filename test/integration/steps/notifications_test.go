package steps

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const consoleURL = "https://sop.example.com"

// linkToConsole has the manager put links into notices until the test ends.
func linkToConsole(t *testing.T) {
	t.Helper()
	restartWith := func(address string) {
		testenv.Manager.WhileDown(t, func() { testenv.Manager.Options.ConsoleURL = address })
	}
	before := testenv.Manager.Options.ConsoleURL
	t.Cleanup(func() { restartWith(before) })
	restartWith(consoleURL)
}

func TestAGateMailsAndPagesUntilItCloses(t *testing.T) {
	linkToConsole(t)
	ns := testenv.NewNamespace(t)
	mail, teams, pager := testenv.StartMailpit(t, testenv.MailSTARTTLS), scripted.NewTeams(t), scripted.NewPagerDuty(t)
	ns.CreateNamed(&corev1.Secret{StringData: map[string]string{
		"key": scripted.Key, "password": scripted.Key, "ca": mail.CA, "teams": teams.URL,
	}}, "test")
	config := ns.Configure(fmt.Sprintf(`
approval:
  policies:
    prod: {requestRoute: pagerduty, remindSeconds: 600, escalationRoute: "email:lead@example.com", timeoutSeconds: 3600}
channels:
  email.ops:
    url: smtp://%s
    from: sops@example.com
    username: sops
    passwordSecretRef: {name: test, key: password}
    tls: {caSecretRef: {name: test, key: ca}}
  teams.ops: {urlSecretRef: {name: test, key: teams}}
  pagerduty.ops: {url: %q, tokenSecretRef: {name: test, key: key}, severity: critical}
`, mail.Address, pager.URL))
	must.Equal(t, len(config.Status.Warnings), 0)
	ns.Define("job", "", `1. **Ask**
- kind: checkpoint
- policy: prod
2. **Tell the team**
- capability: notify.channel
- with: {route = "teams", text = "Done"}
3. **Tell the lead**
- capability: notify.channel
- with: {route = "email:lead@example.com", text = "Done"}
`)
	name := ns.Start("job", "")
	gate := ns.AwaitGate(name).Name
	await := func(kind v1alpha1.NoticeKind, state v1alpha1.NoticeState) {
		t.Helper()
		testenv.Await(ns, gate, func(a *v1alpha1.SOPApproval) bool {
			n := notice.Find(a.Status.Notices, kind)
			return n != nil && n.State == state
		})
	}
	await(v1alpha1.NoticeRequest, v1alpha1.NoticeDelivered)
	alert := pager.Open()[0]
	must.Equal(t, alert.Summary+", "+alert.Severity, "Approval needed: job, critical")
	must.Contain(t, alert.Details.Text, "kubectl sop approve "+name+"#0")
	link := consoleURL + "/namespaces/" + ns.Name + "/approvals/" + gate
	must.Equal(t, alert.Links, []scripted.AlertLink{{Href: link, Text: notice.LinkLabel}})

	// The escalation is a mail, and the reminder joins the open alert.
	testenv.Manager.SkipTime(t, time.Hour+time.Minute)
	await(v1alpha1.NoticeEscalation, v1alpha1.NoticeDelivered)
	await(v1alpha1.NoticeReminder, v1alpha1.NoticeDelivered)
	must.Equal(t, len(pager.Open()), 1)
	must.Equal(t, mail.Received()[0].Subject, "Approval overdue: job")
	must.Contain(t, mail.Received()[0].Text, notice.LinkLabel+": "+link)

	ns.Approve(name)
	ns.AwaitPhase(name, v1alpha1.RunCompleted)
	await(v1alpha1.NoticeRequest, v1alpha1.NoticeUpdated)
	must.Equal(t, len(pager.Open()), 0)
	must.Equal(t, teams.Shown(), []string{"Done"})
	must.Equal(t, len(teams.Links()), 0)
	must.Equal(t, len(mail.Received()), 2)
}

func TestTheNoticeOfAManualStepLinksToItsRun(t *testing.T) {
	linkToConsole(t)
	ns, chat := testenv.NewNamespace(t), scripted.NewChat(t)
	ns.CreateScriptedKey()
	ns.Configure(testenv.ProdPolicy("'group:sre'", `requestRoute: "slack.ops:C1"`) +
		`channels: {slack.ops: {url: "` + chat.URL + `", tokenSecretRef: ` + testenv.KeyRef + `}}`)
	ns.Define("job", "", manualStep)
	run := ns.Start("job", "")
	awaitStepNotice(ns, run, 1, delivered)
	link := consoleURL + "/namespaces/" + ns.Name + "/runs/" + run
	must.Equal(t, chat.Posted()[0].Links, map[string]string{notice.LinkLabel: link})
}
