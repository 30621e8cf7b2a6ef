package ui

import (
	"net/http"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestARunSaysThatItsChildWaits(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	calls := func(sop string) string { return "1. **Call**\n- capability: sop.run\n- with: {sop = '" + sop + "'}\n" }
	ns.Define("inner", "", testenv.GatedStep+testenv.PersonStep)
	ns.Define("middle", "", calls("inner"))
	ns.Define("outer", "", calls("middle"))
	outer := ns.Start("outer", "")
	inner := ns.AwaitChild(ns.AwaitChild(outer))
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + outer)
	b.shows(".head + #below", "A run that this one has started waits for a person", inner)
	b.shows("#phase", "Needs approval")
	b.picture("run-child-waits")
	b.press("#below .button")
	b.press("[value=approve]")
	ns.AwaitReason(inner, v1alpha1.RunRunning, v1alpha1.ReasonAwaitingReport)

	b.visit("#/runs/" + outer)
	b.shows("h1", outer, "Needs a person")
	ns.Report(inner)
	b.shows("#phase", "Completed")
	b.lacks("#below")
}

func TestARunSaysThatItsRedraftFailed(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	model := scripted.NewModel(t, scripted.Turn{Text: "One"}, scripted.Turn{Status: http.StatusBadRequest},
		scripted.Turn{Text: "Two"})
	ns.CreateScriptedKey()
	ns.Configure(testenv.WithModel(model, v1alpha1.ProviderOpenAI))
	ns.Define("post", "", testenv.GenerateStep+"2. **Review**\n- kind: checkpoint\n")
	run := ns.Start("post", "")
	gate := ns.AwaitGate(run).Name
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + run)
	b.shows("#phase", "Needs approval")
	b.lacks("#redraft")

	must.Succeed(t, ns.As("alice").PatchApproval(gate, `"decision": "revise", "text": "Shorter"`))
	b.shows(".head + #redraft", "A new draft could not be made", "The step failed", "400")
	b.picture("run-redraft-failed")
	must.Succeed(t, ns.As("bob").PatchApproval(ns.AwaitGate(run).Name, `"decision": "revise", "text": "Again"`))
	b.shows("#attempt-4", "Needs approval")
	b.lacks("#redraft")
}

func TestARunSaysWhoMayNotReportItsStep(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Grant("viewer", "outsider")
	ns.Configure(testenv.ProdPolicy("bob", "quorum: 1"))
	ns.Define("chore", "", "1. **By hand** - Do it.\n- kind: manual\n- policy: prod\n")
	run := ns.Start("chore", "")
	openAs := func(user string) {
		t.Helper()
		url, _ := startConsole(ns.As(user))
		b.open(url)
		b.visit("#/runs/" + run)
		b.shows("#task-1", "Do it.")
	}

	causes := map[string]string{"outsider": "You may not change runs here", "alice": "alice is not a member"}
	for user, cause := range causes {
		openAs(user)
		b.shows(".head + #may-not-report", "you cannot report", cause)
		b.lacks("#task-1 form")
		b.picture("run-not-for-" + user)
	}
	openAs("bob")
	b.lacks("#may-not-report")
	b.press("[value=completed]")
	must.Equal(t, ns.AwaitPhase(run, v1alpha1.RunCompleted).Status.Steps[0].By, "bob")
}

func TestOnlyARunThatStartsIsCalledStarted(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", `admission_policy = "drop"`, testenv.PersonStep)
	ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunRunning)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/sops/job")
	// A toast goes by itself, so the test keeps what it has said.
	b.text(`new MutationObserver(([change]) => window.said ??= change.target.textContent)
		.observe(document.getElementById("toast"), {childList: true})`)
	b.press("#start button")
	b.shows("#phase", "Dropped")
	b.until(`/^The run (was dropped|is requested)/.test(said)`)
	b.shows("#about", "Requested by", "alice")
	must.Equal(t, b.text(`document.querySelector("main").innerText.includes("Started")`), "false")
	b.picture("run-dropped")
}
