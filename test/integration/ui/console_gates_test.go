package ui

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const stepUnderProd = testenv.GatedStep + "- policy: prod\n"

// openGate starts a console for the namespace's user, and opens the gate at which a run waits.
func openGate(b browser, ns testenv.Namespace, run string) {
	ns.T.Helper()
	url, _ := startConsole(ns)
	b.open(url)
	b.shows("h1", "Inbox")
	b.visit("#/approvals/" + ns.AwaitGate(run).Name)
	b.shows(".crumbs", run)
}

// offers waits until exactly these answers have a live button.
func (b browser) offers(decisions string) {
	b.t.Helper()
	const live = `[...document.querySelectorAll("button[name=decision]:enabled")].map(button => button.value).join(" ")`
	b.until(fmt.Sprintf("%s == %q", live, decisions))
}

func TestAGateTellsEachPersonWhatTheyCanDo(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Grant("viewer", "outsider")
	ns.Grant("approver", "alice", "bob", "carol", "dba-1", "dba-2")
	ns.Configure(`approval:
  groups: {release: {members: [alice, bob, dba-1]}, leads: {members: [dba-2]}}
  policies:
    prod: {requiredGroup: release, quorum: 2, preventSelfApproval: true, requireReason: true, escalationGroup: leads}`)
	ns.Define("post", "", reviewCheckpoint+"- policy: prod\n"+publishStep)
	run := ns.As("alice").Start("post", `{"body": "A draft"}`)
	must.Succeed(t, ns.As("bob").PatchApproval(ns.AwaitGate(run).Name, testenv.Approve+`,"reason":"Reads well"`))

	for _, c := range []struct{ user, heading, detail, offered string }{
		{"outsider", "You may read this, but not answer it", "does not have the right to patch", ""},
		{"carol", "You are not among those who may answer", `not a member of the group "release"`, ""},
		{"dba-2", "only after this gate has timed out", `"leads"`, ""},
		{"bob", "You have already approved this", "You can still deny it", "deny amend"},
		{"alice", "You started this run", "You can still deny it", "deny"},
	} {
		openGate(b, ns.As(c.user), run)
		b.shows(".head + #standing", c.heading, c.detail)
		b.offers(c.offered)
		b.picture("gate-for-" + c.user)
		b.visit("#/")
		b.shows("#for-others", c.heading)
		b.shows("#nothing-for-you", "Nothing waits for you")
	}

	// That the policy needs a reason is no obstacle.
	openGate(b, ns.As("dba-1"), run)
	b.offers("approve deny amend")
	b.lacks("#standing")
	must.Equal(t, testenv.Ledger(ns.Run(run)), "bob approve #0")

	openGate(b, ns.As("alice"), run)
	b.press("[value=deny]")
	ns.AwaitReason(run, v1alpha1.RunCancelled, v1alpha1.ReasonDenied)
}

func TestABlockedGateSaysSoUntilItIsMended(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "", stepUnderProd)
	run := ns.Start("job", "")
	openGate(b, ns.As("alice"), run)
	b.shows(".head + #standing", "This gate is blocked", `"prod"`)
	b.shows("h1", "Blocked")
	b.offers("")
	b.picture("gate-blocked")

	ns.Configure(testenv.ProdPolicy("alice", "quorum: 1"))
	b.offers("approve deny")
	b.lacks("#standing")
}

func TestAGateSaysThatItsRedraftFailed(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	const opening = "Checkout is failing for some customers. We know the cause, and expect it to be back by "
	model := scripted.NewModel(t,
		scripted.Turn{Text: opening + "noon. Orders are safe."},
		scripted.Turn{Status: http.StatusBadRequest},
		scripted.Turn{Text: opening + "midnight. Orders are safe."},
	)
	ns.CreateScriptedKey()
	ns.Configure(testenv.WithModel(model, v1alpha1.ProviderOpenAI))
	const draftStep = "1. **Draft**\n- capability: llm.generate\n- with: {instruction = 'Write', output_key = 'body'}\n"
	ns.Define("post", "", draftStep+"2. **Review**\n- kind: checkpoint\n")
	run := ns.Start("post", "")
	openGate(b, ns.As("alice"), run)
	b.lacks("#redraft-failed")

	const revise = `"decision":"revise","text":"Promise less"`
	must.Succeed(t, ns.As("bob").PatchApproval(definition.ApprovalName(run, 0), revise))
	b.shows(".head + #redraft-failed", "The new draft could not be made")
	b.offers("approve deny revise")
	b.picture("gate-redraft-failed")

	must.Succeed(t, ns.As("bob").PatchApproval(definition.ApprovalName(run, 0), revise))
	b.visit("#/approvals/" + ns.AwaitApproval(definition.ApprovalName(run, 1), v1alpha1.ApprovalPending).Name)
	b.shows("#changes", "Promise less")
	b.lacks("#redraft-failed")
	must.Equal(t, b.text(`[...document.querySelectorAll("#changes mark")].map(m => m.innerText)`), "noon,midnight")
	b.picture("gate-changed-words")
}

func TestTheConsoleSaysThatTheOperatorIsDown(t *testing.T) {
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "", testenv.GatedStep)
	run := ns.Start("job", "")
	openGate(b, ns.As("alice"), run)
	gate := b.text("location.hash")

	testenv.Manager.WhileDown(t, func() {
		b.shows(".head + #standing", "Nobody can answer right now", "The operator does not answer")
		b.visit("#/")
		b.shows("#outage", "The operator does not answer")
		b.visit("#/sops/job")
		b.press("#start button")
		b.shows("#start .refusal", "Not done: the operator does not answer")

		b.visit(gate)
		b.fill("#answer [name=reason]", "Typed in the outage")
		b.offers("")
		must.Equal(t, b.text(`document.body.innerText.includes("webhook")`), "false")
		b.picture("gate-operator-down")
	})
	b.offers("approve deny")
	b.press("[value=approve]")
	must.Equal(t, ns.AwaitPhase(run, v1alpha1.RunCompleted).Status.Ledger[0].Reason, "Typed in the outage")
}

const failoverSteps = `1. **Promote the standby** - Writes stop for about ten seconds.
- requires_confirmation: true
- policy: prod
- prompt: Fail ${{ params.database }} over to its standby?
- preview: printf -- '-  primary: orders-1.databases.svc\n+  primary: orders-2.databases.svc\n'
- run: echo promote --candidate=orders-2.databases.svc.cluster.local:5432/a-long-argument-that-has-no-space-in-it
`

func TestAGateOfSeveralGroupsInAFreezeOnAPhone(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Grant("approver", "alice", "bob", "carol", "dba-1")
	ns.Configure(`approval:
  groups: {dba: {members: [dba-1]}, sre: {members: [alice, bob]}, on-call: {members: [carol]}}
  policies: {prod: {require: [{group: dba}, {group: sre, count: 2}], emergencyGroup: on-call}}`)
	ns.Define("failover", testenv.Format2+"\n[params.database]\ntype = 'string'\ndefault = 'orders'", failoverSteps)
	run := ns.Start("failover", "")
	ns.As("dba-1").Approve(run)
	ns.As("bob").Approve(run)
	ns.Freeze("year-end", "reason: closing the books")

	openGate(b, ns.As("carol"), run)
	b.shows("#standing", "You can approve this only as an emergency")
	b.shows("[id^=freeze-]", "held by the freeze year-end", "Closing the books")
	b.offers("emergency")
	b.shows("#groups li:first-child", "dba-1", "Approved")
	b.shows("#groups li:last-child", "sre", "bob", "Needs 1 more")
	b.picture("gate-emergency")
	b.press("[value=emergency]")
	b.shows("#answer .refusal", "needs a reason")
	b.fill("#answer [name=reason]", "Orders are failing")
	b.press("[value=emergency]")
	b.shows("#ledger", "as an emergency by carol")

	openGate(b, ns.As("alice"), run)
	b.shows("[id^=freeze-]", "An emergency approval lets this pass")
	b.offers("approve deny")
	b.picture("gate-groups")
	b.do(chromedp.EmulateViewport(390, 844))
	b.until("document.documentElement.scrollWidth <= 390")
	const fromTheTop = `[...document.querySelectorAll("section.card")]
		.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top).map(card => card.id)`
	must.Equal(t, b.text(fromTheTop), "question,params,preview,plan,answer,votes")
	b.until(`[...document.querySelectorAll(".decisions button")].every(button => button.offsetHeight >= 48)`)
	b.click(b.locate("[value=approve]"), 1)
	ns.AwaitPhase(run, v1alpha1.RunCompleted)
}

func TestTheInboxPutsWhatYouCanDecideFirst(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Configure(testenv.ProdPolicy("bob", "quorum: 1"))
	ns.Define("guarded", "max_concurrent = 20", stepUnderProd)
	ns.Define("plain", "", testenv.GatedStep+"- prompt: Restart the warehouse scanners?\n")
	ns.Define("chore", "", testenv.PersonStep)
	// They are older than the viewer's own, and more than one drawing of the page asks about.
	ns.StartTogether("guarded", 14)
	ns.AwaitPhases(testenv.PhaseCounts{v1alpha1.RunWaitingApproval: 14})
	ns.Start("plain", "")
	chore := ns.Start("chore", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.until(`document.querySelectorAll("#for-others li").length == 14`)
	b.shows("#approvals", "1 approval", "Restart the warehouse scanners?")
	b.shows("#tasks", chore)
	b.lacks(":is(#approvals, #tasks) .obstacle")
	b.shows("#for-others", "You are not among those who may answer this")
	must.Equal(t, b.text(`[...document.querySelectorAll("main section")].map(s => s.id)`), "approvals,tasks,for-others")
	b.picture("inbox-by-turn")

	b.fill("#search input", "scanners")
	b.lacks("#tasks, #for-others")
	b.shows("#approvals", "plain")

	ns.Grant("viewer", "outsider")
	url, _ = startConsole(ns.As("outsider"))
	b.open(url)
	b.fill("#search input", "chore")
	b.shows("#for-others", chore, "You may read this, but not answer it")
}
