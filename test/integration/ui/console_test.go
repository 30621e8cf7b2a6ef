package ui

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/repo"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const incidentSteps = `1. **Measure the error rate**
- capability: shell.exec
- input: {"type": "object", "required": ["service", "severity"], "properties": {"service": {"type": "string", "description": "The name of its Deployment"}, "severity": {"enum": ["minor", "major"]}, "users": {"type": "integer"}}}
- with: {command = '''echo probing {{trigger.service}} >&2; echo '{"errors": 12}' '''}
- switch: healthy>$.steps.1.errors == 0>6; failing>>2
2. **Draft the announcement**
- capability: llm.generate
- with: {instruction = 'Write two lines for the status page', output_key = 'body'}
3. **Review the announcement**
- kind: checkpoint
- edit: body
- prompt: Publish this about {{trigger.service}}?
4. **Restart the service** — Roll its Pods, one at a time.
- capability: noop
- with: {service = '{{trigger.service}}'}
- requires_confirmation: true
- policy: prod
5. **Place a test order** — Buy something in the shop, and say **how long** the checkout took.
- kind: manual
- output: {"type": "object", "required": ["works"], "properties": {"works": {"type": "boolean"}, "seconds": {"type": "number", "maximum": 60}}}
- terminal: true
6. **Close the alert**
- capability: noop
`

func TestARunFromStartToEndInTheConsole(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamedNamespace(t, "shop")
	ns.Grant("logs", "alice")
	url, stop := startConsole(ns.As("alice"))
	b.open(url)
	b.shows("main", "Nothing waits for anyone")
	must.Equal(t, b.text("location.hash"), "#/")
	b.picture("inbox-empty")

	model := scripted.NewModel(t, scripted.Turn{Text: "Checkout is failing for some customers.\nWe are looking into it."},
		scripted.Turn{Text: "Checkout is failing for some customers.\nWe are restarting it, and will report again in 15 minutes."})
	ns.CreateScriptedKey()
	ns.Configure(testenv.WithModel(model, v1alpha1.ProviderOpenAI) + testenv.ProdPolicy("alice, bob", "quorum: 2"))
	incident := ns.Parse("checkout-incident", "", incidentSteps)
	incident.Spec.Description = "Tell customers, and restart a service that fails"
	must.Succeed(t, ns.Create(t.Context(), incident))
	b.press(`.side a[href="#/sops"]`)
	b.shows(".cards", "checkout-incident", "Ready")
	b.picture("sops")
	b.press(".cards a")
	b.shows("#runbook", "Place a test order", "Needs approval")
	b.fill(`[name="field:service"]`, "checkout")
	b.fill(`[name="field:severity"]`, "major")
	b.fill(`[name="field:users"]`, "many")
	b.press("#start button")
	b.shows("#start .refusal", "users must be a number")
	b.picture("sop")
	b.fill(`[name="field:users"]`, "1200")
	b.press("#start button")
	b.shows("#phase", "Needs approval")
	name := strings.TrimPrefix(b.text("location.hash"), "#/runs/")
	must.Equal(t, testenv.PayloadText(ns.Run(name)), `{"service":"checkout","severity":"major","users":1200}`)
	b.picture("run")
	b.press(".toggle")
	b.shows(".log", "probing checkout")

	b.press(`.side a[href="#/"]`)
	b.shows("#approvals", "Review the announcement", "Publish this about checkout?")
	b.picture("inbox")
	b.press("#approvals a")
	b.press("#revise summary")
	b.fill("#revise textarea", "Say what happens next")
	b.fill("#answer [name=reason]", "Customers will ask")
	b.press("[value=approve]")
	b.shows("#answer .refusal", "would drop your request for a new draft")
	b.press("#revise button")
	b.press(fmt.Sprintf(`#review[href$="%s-1"]`, name))
	b.shows("#changes del", "We are looking into it.")
	b.shows("#changes ins", "We are restarting it")
	b.press("#amend summary")
	b.picture("approval")
	b.fill("#amend textarea", "Checkout is down.\rIt will be back by noon.")
	b.press("[value=approve]")
	b.shows("#answer .refusal", "would drop your edit")
	b.press("#amend button")

	// What is typed outlasts the updates that another's vote brings.
	b.press(fmt.Sprintf(`#review[href$="%s-2"]`, name))
	b.shows("main", "Roll its Pods", "checkout")
	b.fill(`#answer [name=reason]`, "The errors began with the last rollout")
	ns.As("bob").Approve(name)
	b.shows("#votes", "bob: approve", "1 of 2")
	b.press("#answer [value=approve]")

	b.shows("#phase", "Needs a person")
	b.fill(`[name="field:works"]`, "true")
	b.fill(`[name="field:seconds"]`, "90")
	b.press("[value=completed]")
	b.shows(".calls-for-action .refusal", "breaks its contract", "seconds")
	b.picture("task")
	b.fill(`[name="field:seconds"]`, "2.5")
	b.press("[value=completed]")
	b.shows("#phase", "Completed")
	b.shows("#ledger", "sent back by alice", "Customers will ask", "amended by alice", "approved by bob", "The errors began with the last rollout")
	must.Equal(t, b.text(`[...document.querySelectorAll(".box.good")].map(box => box.dataset.step)`), "start,1,2,3,4,5,completed")
	b.shows(".exit.taken", "failing → 2")
	run := ns.Run(name)
	must.Equal(t, testenv.Ledger(run), "alice revise #0, alice amend #1, bob approve #2, alice approve #2")
	must.Equal(t, []string{testenv.OutputText(run, 4), testenv.OutputText(run, 6)}, []string{`{"body":"Checkout is down.\nIt will be back by noon."}`, `{"seconds":2.5,"works":true}`})

	b.visit("#/approvals/" + name + "-0")
	b.shows("#closed", "superseded by revision 1")
	must.Equal(t, b.count("#answer"), "0")
	stop()
	b.shows("#offline", "does not answer")
}

func TestTheConsolesListsRefusalsAndCancels(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Configure(testenv.ProdPolicy("bob", "quorum: 1"))
	ns.Define("quick", "max_concurrent = 8", testenv.NoopStep)
	ns.Define("guarded", "", testenv.GatedStep+"- policy: prod\n")
	ns.Define("chore", "", testenv.PersonStep+testenv.PersonStep)
	ns.StartTogether("quick", 55)
	guarded, chore := ns.Start("guarded", ""), ns.Start("chore", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.shows("#tasks", chore)
	b.visit("#/runs")
	b.shows(".tabs", "All 57", "Completed 55", "Waiting 2")
	must.Equal(t, b.count("tbody tr"), "50")
	b.picture("runs")
	b.press("[rel=next]")
	b.shows(".pages", "51–57 of 57")
	b.do(chromedp.KeyEvent("/"))
	b.fill("#search :focus", "guard")
	b.shows(".tabs", "All 1")
	b.press("tbody a")
	b.press("#review")
	b.shows("#standing", "alice is not a member")

	b.visit("#/runs/" + chore)
	b.press("[value=skipped]")
	b.shows("#attempt-1", "Skipped")
	b.press("#cancel summary")
	b.fill("#cancel textarea", "not today")
	b.press("#cancel button")
	b.shows("#phase", "Cancelled")
	must.Equal(t, ns.Run(chore).Spec.CancelledBy+": "+ns.Run(chore).Spec.CancelReason, "alice: not today")
	b.visit("#/runs/gone")
	b.shows("main", "Not found")
	b.picture("not-found")
	b.press("#theme")
	b.open(url)
	b.shows("h1", "Inbox")
	must.Equal(t, b.text("getComputedStyle(document.documentElement).colorScheme"), "dark")

	url, _ = startConsole(ns.As("bob"))
	b.open(url)
	b.press("#approvals a")
	b.press("[value=deny]")
	ns.AwaitReason(guarded, v1alpha1.RunCancelled, v1alpha1.ReasonDenied)

	url, _ = startConsole(ns.As("outsider"))
	b.open(url)
	b.shows("main", "You may not see this", "outsider")
	b.picture("forbidden")
}

func TestNeitherTextNorAnotherPageDrivesTheConsole(t *testing.T) {
	t.Parallel()
	const markup = `<img src=/x onerror="document.title='hit'"><script>document.title='hit'</script>`
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "", "1. **<i>Pass</i>** - "+markup+" [go](javascript:document.title='hit') ![pixel](/pixel)\n- requires_confirmation: true\n- prompt: {{text}}\n")
	name := ns.Start("job", jsonvalue.Compact(map[string]string{"text": markup + "\u202egnp.exe", markup: "</textarea></pre>"}))
	approval := ns.AwaitGate(name)
	url, _ := startConsole(ns.As("alice"))
	origin, _, _ := strings.Cut(url, "/#")

	b.open(origin)
	b.shows("#locked", "needs its token")
	b.picture("locked")
	b.open(url)
	b.shows("#approvals", "<i>Pass</i>")
	for _, view := range [][]string{{"/approvals/" + approval.Name, ".prompt", `\u202egnp.exe`}, {"/runs/" + name, "#payload", "</textarea>"}, {"/sops/job", "#runbook", "go pixel"}} {
		b.visit("#" + view[0])
		b.shows(view[1], markup, view[2])
		must.Equal(t, b.count(`main :is(img, script, i, a:not([href^="#/"]))`), "0")
	}

	// Another server of this machine is of the same site, and would be sent any cookie.
	b.open(scripted.Serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>Another page") }))
	must.Equal(t, b.text("document.cookie + localStorage.length"), "0")
	b.text(fmt.Sprintf(`fetch(%q, {method: "POST", mode: "no-cors", credentials: "include", body: '{"decision": "approve"}'}).catch(String)`, origin+"/actions/approvals/"+approval.Name))
	must.Equal(t, len(ns.AwaitGate(name).Spec.Votes), 0)
	// A link with a wrong token does not take the right one away.
	b.open(origin + "/#token=wrong")
	b.shows("#approvals", "<i>Pass</i>")
}

func TestAFolderInTheConsole(t *testing.T) {
	t.Parallel()
	b, ns, dir := newBrowser(t), testenv.NewNamespace(t), t.TempDir()
	must.Succeed(t, os.CopyFS(dir, os.DirFS(repo.Path("config", "samples", "shared", "sops"))))
	steps := filepath.Join(dir, "open-ticket", "SOP.md")
	must.Succeed(t, os.WriteFile(steps, []byte("## Steps\n1. **Create it**\n   - requires_confirmation: ture\n"), 0o600))
	url, _ := startConsole(ns, "--dir", dir)
	b.open(url)
	b.press(`.side a[href="#/folder"]`)
	b.shows(".cards", "database-failover", "1 error")
	b.picture("folder")
	b.press(`a[href="#/folder/open-ticket"]`)
	b.shows("#findings", "SOP.md:3", "- requires_confirmation: ture")
	b.picture("findings")
	must.Succeed(t, os.WriteFile(steps, []byte("## Steps\n1. **Mended**\n"), 0o600))
	b.shows("#runbook", "Mended")

	b.visit("#/folder/database-failover")
	b.fill(`[name="param:database"]`, "orders")
	b.fill(`[name="param:to"]`, "orders-2")
	b.picture("runbook")
	b.fill("[name=script]", `steps: {9: []}`)
	b.press("#simulate button")
	b.shows("#simulate .refusal", "steps are 1 to 7")
	b.fill("[name=script]", `steps: {1: [{output: {spec: {selector: {instance: orders-1}}}}], 2: [{output: {}}],
  3: [{error: the standby lags}], 5: [{output: orders-1}]}`)
	b.press("#simulate button")
	b.shows("#result", "Failed", "did not move as planned: the standby lags")
	must.Equal(t, b.text(`[...document.querySelectorAll("#result .box.bad")].map(box => box.dataset.step)`), "3,7,failed")
	b.picture("simulation")
}
