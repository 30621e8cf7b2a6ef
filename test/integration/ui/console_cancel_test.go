package ui

import (
	"fmt"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// cleansUpByHand has a step and a clean-up, which both wait for a person.
const cleansUpByHand = testenv.PersonStep + "- terminal: true\n2. **Undo** - Put it back.\n"

func TestTheConsoleSaysWhatBecameOfACleanup(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "on_cancel = 2", cleansUpByHand)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	openCancel := func() {
		t.Helper()
		run := ns.Start("job", "")
		b.visit("#/runs/" + run)
		b.shows("h1", run, "Needs a person")
		b.lacks("#evidence")
		b.press("#cancel summary")
	}
	cancel := func() {
		t.Helper()
		openCancel()
		b.fill("#cancel textarea", "wrong day")
		b.press("#cancel button")
		b.shows("#cleanup", "The run is cleaning up", "cancelled by alice", "wrong day")
		b.shows("#attempt-2", "Undo", "Clean-up")
		b.lacks("#cancel, #task-1")
	}

	cancel()
	b.picture("run-cleaning-up")
	b.press("[value=completed]")
	b.shows("#cleanup.good", "its clean-up is done")
	b.shows("#evidence[data-download]", "Download evidence")
	evidence := b.text(`document.getElementById("evidence").getAttribute("href")`)
	must.Equal(t, evidence, "downloads/evidence/"+ns.AwaitRuns(1)[0].Name)

	cancel()
	b.fill("#task-2 [name=reason]", "the backup is gone")
	b.press("[value=failed]")
	b.shows("#phase .bad", "Clean-up failed")
	b.shows("#cleanup.bad", "its clean-up failed", "by hand")
	b.picture("run-cleanup-failed")

	cancel()
	b.press("#force summary")
	b.press("#force button")
	b.shows("#cleanup.bad", "The clean-up was ended by force by alice")

	openCancel()
	b.click(b.locate("#cancel [name=force]"), 1)
	b.press("#cancel button")
	b.shows("#phase", "Cancelled by force")
	b.shows("#cleanup.bad", "The clean-up was skipped by force by alice")

	ns.Define("slow", "on_cancel = 2", testenv.PersonStep+"- terminal: true\n"+
		"2. **Cool down**\n- capability: wait\n- with: {seconds = 3600}\n")
	slow := ns.AwaitPhase(ns.Start("slow", ""), v1alpha1.RunRunning)
	must.Succeed(t, ns.PatchRun(slow.Name, testenv.Cancel))
	b.visit("#/runs")
	b.shows("tbody", "Cleaning up", "Clean-up failed", "Cancelled by force")
	b.picture("runs-cancelled")
}

func TestASecondCancelClaimsNoSuccess(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "on_cancel = 2", cleansUpByHand)
	run := ns.Start("job", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + run)
	b.shows("#phase", "Needs a person")
	b.press("#cancel summary")
	b.fill("#cancel textarea", "mine")
	// The request waits on its way, until a colleague has been faster.
	b.text(`(() => {
		const fetchNow = fetch, release = Promise.withResolvers();
		window.release = release.resolve;
		window.fetch = async (path, options) => {
			if (String(path).endsWith("/cancel")) await release.promise;
			return fetchNow(path, options);
		};
	})()`)
	b.press("#cancel button")
	b.point("#cancel form[aria-busy]")
	must.Succeed(t, ns.As("bob").PatchRun(run, fmt.Sprintf(`%s, "cancelReason": "his"`, testenv.Cancel)))
	b.text("release()")
	b.shows("#cancel .refusal", "Not done", "bob has already cancelled the run")
	must.Equal(t, b.text(`document.getElementById("toast").textContent`), "")
	must.Equal(t, ns.Run(run).Spec.CancelReason, "his")
}
