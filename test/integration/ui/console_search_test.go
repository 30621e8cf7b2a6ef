package ui

import (
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestTheConsoleFindsCausesValuesAndQuestions(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	preface := strings.Repeat("Read all of this first. ", 50)
	ns.Define("chore", "", testenv.PersonStep)
	ns.Define("quick", "", testenv.NoopStep)
	ns.Define("gated", "max_concurrent = 2", testenv.GatedStep+"- prompt: "+preface+"Drain {{node}}?\n")

	failed := ns.AwaitPhase(ns.Start("chore", ""), v1alpha1.RunRunning).Name
	cause := jsonvalue.Compact(preface + "The certificate has expired.")
	must.Succeed(t, ns.PatchRun(failed, `"report": {"attempt": 1, "error": `+cause+`}`))
	ordered := ns.Start("quick", `{"order": {"customers": ["Müller-4711"]}}`)
	gated := ns.Start("gated", `{"node": "west"}`)
	ns.Start("gated", `{"node": "east"}`)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)

	b.until(`document.querySelectorAll("#approvals li").length == 2`)
	b.fill("#search input", "drain west")
	b.until(`document.querySelectorAll("#approvals li").length == 1`)
	b.point(`#approvals a[href*="` + gated + `"]`)

	b.visit("#/runs")
	b.shows(".tabs", "All 4")
	searches := map[string]string{"Certificate expired": failed, `"müller-47"`: ordered, "drain west": gated}
	for search, want := range searches {
		b.fill("#search input", search)
		b.until(`[...document.querySelectorAll("tbody tr")].map(row => row.id) == "r-` + want + `"`)
	}
	b.fill("#search input", "customers")
	b.shows("main", "No run matches")
}
