package ui

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// fleet is an SOP with three items. The second fails, and the third goes on, until the test lets them complete.
type fleet struct {
	testenv.Namespace
	flags string
}

func newFleet(t *testing.T) fleet {
	t.Helper()
	f := fleet{testenv.NewNamespace(t), t.TempDir()}
	f.Grant("logs", "alice")
	f.Define("fleet", "format = 2", fmt.Sprintf(`1. **Prepare**
   - capability: noop
2. **Drain**
   - run: echo draining ${{ item }} >&2; case ${{ index }} in 1) test -e %[1]s/mended;; 2) until test -e %[1]s/free; do sleep 0.1; done;; esac
   - for_each: ['a', '<b>', 'c']
   - parallel: 3
   - requires_confirmation: true
`, f.flags))
	return f
}

func (f fleet) raise(flag string) {
	f.T.Helper()
	must.Succeed(f.T, os.WriteFile(filepath.Join(f.flags, flag), nil, 0o600))
}

// prints waits until a command's output has all the parts.
func prints(ns testenv.Namespace, args []string, parts ...string) {
	ns.T.Helper()
	must.Eventually(ns.T, func() error {
		output, _ := ns.Kubectl("", args...)
		for _, part := range parts {
			if !strings.Contains(output, part) {
				return fmt.Errorf("the output lacks %q:\n%s", part, output)
			}
		}
		return nil
	})
}

const halfway = "1 of 3 done, 1 failed, 1 running"

func TestItemsAndAResumeFromTheCommandLine(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	alice := f.As("alice")
	run := f.Start("fleet", "")
	var followed strings.Builder
	follow := alice.KubectlCommand(testenv.Plugin("logs", run, "-f")...)
	follow.Stdout = &followed
	must.Succeed(t, follow.Start())
	alice.Approve(run)

	prints(alice, testenv.Plugin("status", run), halfway, "item 0 (a): completed", "item 1 (<b>): failed", "item 2 (c): running")
	prints(alice, testenv.Plugin("logs", run, "--item", "2"), "2. Drain [drain], item 2 (c), in Pod", "draining c")
	must.Equal(t, strings.Count(alice.Expect(0, testenv.Plugin("__complete", "status", "")), "fleet-"), 1)
	f.raise("free")
	must.Succeed(t, follow.Wait())
	must.Equal(t, strings.Count(followed.String(), "draining"), 3)

	var logs []struct {
		Item int
		Log  string
	}
	must.Succeed(t, json.Unmarshal([]byte(alice.Expect(0, testenv.Plugin("logs", run, "--item", "1", "-o", "json"))), &logs))
	must.Equal(t, len(logs), 1)
	must.Equal(t, logs[0].Item, 1)
	must.Contain(t, logs[0].Log, "draining <b>")
	alice.Expect(0, testenv.Plugin("logs", run, "--item", "3"), "No item 3")
	alice.Expect(2, testenv.Plugin("logs", run, "--item", "-1"), "from 0")
	alice.Expect(0, testenv.Plugin("audit", run), "item.ended", "2. Drain [drain], item 1 (<b>)")
	alice.Expect(0, testenv.Plugin("status", run), "2 of 3 done, 1 failed", "kubectl sop resume "+run)

	f.raise("mended")
	words := strings.Fields(alice.Expect(0, testenv.Plugin("resume", run)))
	next := words[len(words)-1]
	alice.Approve(next)
	f.AwaitPhase(next, v1alpha1.RunCompleted)
	alice.Expect(0, testenv.Plugin("status", next),
		"Resumes run:", "1. Prepare [prepare]: completed (carried over)", "carried over  2 of 3 done", "item 1 (<b>): completed", "3 of 3 done")
	alice.Expect(0, testenv.Plugin("status", run), "Resumed by run:", "kubectl sop status "+next)
}

func TestCancelStopsTheItems(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	run := f.Start("fleet", "")
	f.As("alice").Approve(run)
	prints(f.Namespace, testenv.Plugin("status", run), halfway, "item 2 (c): running")
	output := f.Expect(0, testenv.Plugin("cancel", run), "Run "+run)
	must.Equal(t, strings.Contains(output, "warning"), false)
	f.AwaitPhase(run, v1alpha1.RunCancelled)

	// The item was cut off, so an agent must hear of that before it resumes the run.
	a := startAgent(f.As("alice"))
	must.Contain(t, a.call("sop_status", arguments{"run_id": run}).at("next"), "sop_resume")
	warned := a.call("sop_resume", arguments{"run_id": run, "confirm": "yes"})
	must.Equal(t, warned.at("started"), "false")
	must.Contain(t, warned.at("warnings"), "is unknown")
	must.Equal(t, a.call("sop_status", arguments{"sop_name": "fleet"}).at("runs.1"), "")
	resumed := a.call("sop_resume", arguments{"run_id": run, "confirm": warned.at("confirm")})
	must.Equal(t, []string{resumed.at("resumes"), resumed.at("status")}, []string{run, "WaitingApproval"})
	a.refused("sop_resume", arguments{"run_id": run, "confirm": warned.at("confirm")}, "resumed it already")
}

// defineRounds defines an SOP whose two items each start a run that waits for approval, and then runs a script.
func defineRounds(ns testenv.Namespace) {
	ns.T.Helper()
	ns.Grant("logs", "alice")
	ns.Define("visit", "format = 2", "1. **Knock**\n   - run: echo knocking >&2\n   - requires_confirmation: true\n")
	ns.Define("rounds", "format = 2", "1. **Visit**\n   - capability: sop.run\n   - with: {sop = 'visit'}\n   - for_each: ['a', 'b']\n")
}

func TestRunWaitShowsTheRunOfAnItemThatWaits(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	defineRounds(ns)
	story := approveWhatIsPrinted(ns, "run", "rounds", "--wait")
	must.Contain(t, story, "0 of 2 done, 1 running", "item 1 (b): in run ", "item 0 (a): completed", "completed  2 of 2 done")
	run := strings.Fields(story)[1]
	ns.As("alice").Expect(0, testenv.Plugin("logs", run, "--item", "1"), "item 1 (b), step knock of run ", "knocking")
}

func TestAnAgentFindsTheRunOfAnItemThatWaits(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	defineRounds(ns)
	run := ns.Start("rounds", "")
	prints(ns, testenv.Plugin("status", run), "kubectl sop approve")
	a := startAgent(ns.As("alice"))
	r := a.call("sop_status", arguments{"run_id": run})
	must.Equal(t, r.at("progress"), "0 of 2 done, 1 running")
	must.Contain(t, r.at("items.under_way"), "<<<UNTRUSTED", "item 0 (a)")
	child := r.at("items.waiting_run_ids.0")
	listed := a.call("sop_status", arguments{})
	must.Equal(t, []string{listed.at("runs.0.run_id"), listed.at("runs.1.run_id"), listed.at("runs.2")}, []string{child, run, ""})
}

func TestItemsAndAResumeInTheConsole(t *testing.T) {
	t.Parallel()
	b, f := newBrowser(t), newFleet(t)
	run := f.Start("fleet", "")
	url, network := withBrowserRelay(f.As("alice"))
	b.open(url)
	b.visit("#/sops/fleet")
	b.shows("#runbook", "for each item of ['a', '<b>', 'c'], 3 at a time")
	b.shows("#graph .repeats", "for each of")
	b.visit("#/runs/" + run)
	b.press("#review")
	b.shows("main", "It repeats: for each item", "3 items", `"<b>"`)
	b.picture("approval-items")
	b.press("[value=approve]")

	b.shows(".counts", halfway)
	b.shows("#item-2-1", "<b>", "Failed")
	b.press("#item-2-2 .toggle")
	b.shows("#item-2-2 .log", "draining c")
	b.picture("run-items")
	b.visit("#/runs")
	b.shows("tbody", halfway)
	must.Equal(t, b.count("tbody tr"), "1")

	f.raise("free")
	f.raise("mended")
	b.visit("#/runs/" + run)
	b.press("#item-2-1 .toggle")
	b.shows("#item-2-1 .log", "draining <b>")
	b.press("#resume")
	b.shows("#resumption", "from step 2: Drain", "only the items that have not completed")
	b.press("#from a:nth-child(2)")
	b.shows("#resumption", "from step 1: Prepare", "may run again in full")
	b.press("#resumption button")
	must.Equal(t, b.count("#resumption form:invalid"), "1")
	b.picture("resume")
	b.press("#from a")
	b.shows("#resumption", "from step 2: Drain")
	b.press("#version a:last-child")
	b.shows("#version [aria-current]", "As it is now")

	network.state.Store(losesReply)
	b.press("#resumption button")
	b.announces("The outcome is unknown")
	network.restore()
	b.announces("it was done", "The run is started")
	next := testenv.Await(f.Namespace, run, func(run *v1alpha1.SOPRun) bool { return run.Status.ResumedBy != nil }).Status.ResumedBy.Name
	must.Equal(t, *f.Run(next).Spec.Resume, v1alpha1.Resume{Run: run, Latest: true})
	f.As("bob").Approve(next)
	b.visit("#/runs/" + next)
	b.shows("#phase", "Completed")
	b.shows("#item-3-0", "Carried over")
	b.shows("#about", "Resumes", run)
	b.picture("run-resumed")

	b.visit("#/runs/" + run + "/resume")
	b.shows("#resumption", next+" has resumed it already")
	b.lacks("#resumption form")
}

func TestTheConsoleListsTheRunOfAnItemOnlyWhileItWaits(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	defineRounds(ns)
	run := ns.Start("rounds", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs")
	b.shows("tbody", "Needs approval")
	must.Equal(t, b.count("tbody tr"), "2")
	for index := range 2 {
		row := fmt.Sprintf("#item-1-%d", index)
		b.visit("#/runs/" + run)
		b.shows(row, "Needs approval")
		b.press(row + " .child")
		b.shows("#about", fmt.Sprintf("%s, item %d", run, index))
		ns.As("bob").Approve(strings.TrimPrefix(b.text("location.hash"), "#/runs/"))
	}
	b.visit("#/runs")
	b.shows("tbody", "Completed")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
}

func TestTheConsoleShowsTheTriesOfAStep(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("poll", "format = 2", "1. **Look**\n   - run: echo soon\n   - until: output == 'ready'\n   - every: 200ms\n")
	run := ns.Start("poll", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + run)
	b.shows("#attempt-1", " tries", "At the last try", "soon")
	ns.Expect(0, testenv.Plugin("status", run), "Polling: ", "soon", "until output == 'ready'")
	ns.Expect(0, testenv.Plugin("cancel", run))
}
