package engine_test

import (
	"fmt"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

func TestModes(t *testing.T) {
	for _, tc := range []struct{ header, second, gated string }{
		{"executionMode: auto", "", "[]"},
		{"executionMode: deterministic", "", "[]"},
		{"executionMode: supervised", "", "[1]"},
		{`executionMode: ""`, "", "[1]"},
		{"executionMode: step_by_step", "", "[1 2 3]"},
		{"executionMode: priority_based\npriority: low", "", "[1]"},
		{"executionMode: priority_based", "", "[1]"},
		{"executionMode: priority_based\npriority: high", "", "[1 2 3]"},
		{"executionMode: priority_based\npriority: critical", "", "[1 2 3]"},
		{"executionMode: deterministic", "requiresConfirmation: true", "[2]"},
		{"executionMode: auto", "mode: step_by_step", "[2]"},
		{"executionMode: auto", "policy: prod", "[2]"},
		{"executionMode: step_by_step", "mode: auto", "[1 2 3]"},
	} {
		t.Run(tc.header+" "+tc.second, func(t *testing.T) {
			p := prepare(t, scenario{header: tc.header, steps: `{capability: noop}, {capability: noop, ` + tc.second + `}, {capability: noop}`})
			var gated []int32
			for p.apply(engine.Admit{SOP: p.sop}); p.run.Status.Phase == v1alpha1.RunWaitingApproval; p.do(approve("ann")) {
				gated = append(gated, p.run.Status.CurrentStep)
			}
			equal(p, "gated steps", fmt.Sprint(gated), tc.gated)
			p.do(state("1 2 3 Completed"))
		})
	}
}

func TestGates(t *testing.T) {
	const gated = `{requiresConfirmation: true}`
	annApproves := vote("ann", v1alpha1.DecisionApprove, "")
	runAll(t, []scenario{
		{name: "approval starts the step", steps: gated, then: do(state("WaitingApproval@1"), approve("ann"), ledger("ann approve 1#0")), want: "Running@1"},
		{
			name: "the run needs a slot to resume", steps: gated, given: do(noSlot),
			then: do(approve("ann"), state("Queued@1"), event(engine.Resume{})), want: "Running@1",
		},
		{name: "a slot opens no gate", steps: gated, then: do(event(engine.Resume{})), want: "WaitingApproval@1"},
		{
			name: "a retry asks again, and the old answer is stale", steps: `{requiresConfirmation: true, onFailure: {retry: 1}}`,
			then: do(approve("ann"), fails("no"), draft(1, "null"), annApproves.at(0).refused("run#0 is already decided: approved by ann")),
			want: "1! WaitingApproval@1",
		},
		{name: "a revision that does not exist", steps: gated, then: do(annApproves.at(4).refused("no revision 4")), want: "WaitingApproval@1"},
		{
			name: "deny cancels, whatever on_failure says", steps: `{requiresConfirmation: true, onFailure: {goto: 2}}, {}`,
			then: do(deny("ann"), says(v1alpha1.ReasonDenied, "denied by ann"), ledger("ann deny 1#0")), want: "Cancelled",
		},
		{
			name: "a quorum counts each voter once", steps: gated, given: do(quorum(2)),
			then: do(approve("ann"), annApproves.refused("already voted"), state("WaitingApproval@1"), approve("bob"), ledger("ann approve 1#0", "bob approve 1#0")),
			want: "Running@1",
		},
		{name: "one deny beats a partial quorum", steps: gated, given: do(quorum(3)), then: do(approve("ann"), approve("bob"), deny("cy")), want: "Cancelled"},
		{name: "an approver may still deny", steps: gated, given: do(quorum(2)), then: do(approve("ann"), deny("ann")), want: "Cancelled"},
		{name: "votes meet the rules as they are now", steps: gated, given: do(quorum(2)), then: do(approve("ann"), quorum(1), recount, ledger("ann approve 1#0")), want: "Running@1"},
		{
			name: "a blocked gate", steps: gated, given: do(func(p *play) { p.blocked = true }),
			then: do(annApproves.refused("not configured"), says(v1alpha1.ReasonPolicyBlocked, "not configured")), want: "WaitingApproval@1",
		},
		{
			name: "only approve and deny", steps: `{capability: llm.generate}, {requiresConfirmation: true, edit: body}`,
			then: do(done, vote("ann", v1alpha1.DecisionAmend, "x").refused("cannot be amended"),
				vote("ann", v1alpha1.DecisionRevise, "x").refused("only a checkpoint"), vote("ann", "maybe", "").refused("not one of")),
			want: "1 WaitingApproval@2",
		},
		{
			name: "the prompt", steps: `{}, {requiresConfirmation: true, prompt: "Ship {{tag}} for {{trigger.who}}? {{absent}}"}`, payload: `{"who":"ann"}`,
			then: do(prints(`{"tag":"v\u001b1"}`), func(p *play) {
				equal(p, "prompt", engine.Presentation(p.run).Prompt, `Ship v\u001b1 for ann? {{absent}}`)
			}),
			want: "1 WaitingApproval@2",
		},
		{
			name: "only the run's own presentation is issued", steps: gated, payload: `"<a>"`,
			then: do(func(p *play) {
				approval := &v1alpha1.SOPApproval{Spec: v1alpha1.SOPApprovalSpec{Presentation: engine.Presentation(p.run)}}
				approval.Name = "run-0"
				equal(p, "issued", engine.Issued(p.run, approval), true)
				approval.Spec.RunUID = "an earlier run"
				equal(p, "issued for another run", engine.Issued(p.run, approval), false)
			}),
			want: "WaitingApproval@1",
		},
	})
}

func TestCheckpoints(t *testing.T) {
	const (
		editable = `{capability: noop}, {kind: checkpoint, edit: body}`
		old      = `{"body":"old","to":"ops"}`
		amended  = `{"body":"new","to":"ops"}`
	)
	amendment := func(text string) ballot { return vote("ann", v1alpha1.DecisionAmend, text) }
	runAll(t, []scenario{
		{
			name: "asks once, and needs no slot to end", header: "executionMode: step_by_step", steps: `{kind: approval, requiresConfirmation: true}`,
			payload: old, given: do(noSlot), then: do(state("PausedCheckpoint@1"), approve("ann"), output(1, old)), want: "1 Completed",
		},
		{name: "approval.wait", steps: `{capability: approval.wait}`, want: "PausedCheckpoint@1"},
		{name: "deny cancels, and is not retried", steps: `{kind: checkpoint, onFailure: {retry: 2}}`, then: do(deny("ann")), want: "Cancelled"},
		{name: "deny follows goto", steps: `{kind: checkpoint, onFailure: {goto: 3}}, {}, {}`, then: do(deny("ann"), input(`"denied by ann"`)), want: "1! Running@3"},
		{name: "amend", steps: editable, payload: old, then: do(amend("ann", "new"), output(1, old), output(2, amended), ledger("ann amend 2#0")), want: "1 2 Completed"},
		{
			name: "an amended draft needs its own quorum", steps: editable, payload: old, given: do(quorum(2)),
			then: do(approve("bob"), amend("ann", "new"), draft(1, amended),
				vote("cy", v1alpha1.DecisionApprove, "").at(0).refused("superseded by revision 1"),
				vote("ann", v1alpha1.DecisionApprove, "").refused("already voted"),
				approve("bob"), output(2, amended), ledger("bob approve 2#0", "ann amend 2#0", "bob approve 2#1")),
			want: "1 2 Completed",
		},
		{
			name: "the amender may amend again", steps: editable, payload: old, given: do(quorum(2)),
			then: do(amend("ann", "nwe"), amend("ann", "new"), draft(2, amended)), want: "1 PausedCheckpoint@2",
		},
		{name: "amend needs edit", steps: `{kind: checkpoint}`, then: do(amendment("x").refused("no `edit`")), want: "PausedCheckpoint@1"},
		{name: "amend needs text", steps: editable, then: do(amendment(" ").refused("needs text")), want: "1 PausedCheckpoint@2"},
		{name: "amend needs an object", steps: editable, payload: "text", then: do(amendment("x").refused("not an object")), want: "1 PausedCheckpoint@2"},
		{
			name: "amend keeps to the contract", steps: `{kind: checkpoint, edit: body, output: {properties: {body: {maxLength: 3}}}}`, payload: old,
			then: do(amendment("too long").refused("breaks its contract"), approve("ann"), output(1, old)), want: "1 Completed",
		},
	})
}

func TestRevise(t *testing.T) {
	const drafted = `{capability: llm.generate, with: {instruction: Write}, onFailure: {retry: 2}}, {kind: checkpoint, edit: text}`
	first, second := prints(`{"text":"one"}`), prints(`{"text":"two"}`)
	again := vote("ann", v1alpha1.DecisionRevise, "shorter")
	runAll(t, []scenario{
		{
			name: "the draft is made again", steps: drafted, payload: "issue", given: do(quorum(2)),
			then: do(first, again.counts, input(`{"input":"issue","instruction":"Write","revision_feedback":"shorter"}`),
				second, draft(1, `{"text":"two"}`), ledger("ann revise 2#0"),
				func(p *play) { equal(p, "reason", p.run.Status.Ledger[0].Reason, "shorter") },
				vote("bob", v1alpha1.DecisionApprove, "").at(0).refused("superseded")),
			want: "1 1 PausedCheckpoint@2",
		},
		{name: "a new draft needs a slot", steps: drafted, given: do(noSlot), then: do(first, again.counts), want: "1 Queued@1"},
		{
			name: "three times at most", steps: drafted,
			then: do(first, times(3, revise("ann", "shorter"), second), again.refused("at most 3"), draft(3, `{"text":"two"}`), approve("ann")),
			want: "1 1 1 1 2 Completed",
		},
		{
			name: "each gate has its own three", steps: drafted + ", " + drafted,
			then: do(first, times(3, again.counts, second), approve("ann"), first, again.counts, second, draft(5, `{"text":"two"}`)),
			want: "1 1 1 1 2 3 3 PausedCheckpoint@4",
		},
		{
			name: "a failed redraft leaves the old one answerable", steps: drafted,
			then: do(first, again.counts, fails("overloaded"), recount, draft(0, `{"text":"one"}`), approve("ann"), output(3, `{"text":"one"}`)),
			want: "1 1! 2 Completed",
		},
		{
			name: "with its amendment and its votes", steps: drafted, given: do(quorum(2)),
			then: do(first, amend("bob", "mine"), again.counts, fails("overloaded"), draft(1, `{"text":"mine"}`), approve("ann"), output(3, `{"text":"mine"}`)),
			want: "1 1! 2 Completed",
		},
		{
			name: "a confirmed step asks before its redraft", steps: `{capability: llm.generate, requiresConfirmation: true}, {kind: checkpoint}`,
			then: do(approve("bob"), first, again.counts, state("1 WaitingApproval@1"), approve("bob"), fails("overloaded"), draft(3, `{"text":"one"}`)),
			want: "1 1! PausedCheckpoint@2",
		},
		{name: "not past the visit bound", steps: drafted, given: do(visits(1)), then: do(first, again.refused("maxStepVisits"), approve("ann")), want: "1 2 Completed"},
		{name: "only after llm.generate", steps: `{}, {kind: checkpoint}`, then: do(first, again.refused("llm.generate")), want: "1 PausedCheckpoint@2"},
		{name: "needs guidance", steps: drafted, then: do(first, vote("ann", v1alpha1.DecisionRevise, "").refused("needs text")), want: "1 PausedCheckpoint@2"},
	})
	runAll(t, inFormat2([]scenario{{
		name: "a failed redraft leaves the step's output, and no error",
		steps: `{id: a, capability: llm.generate, with: {instruction: Write}, onFailure: {continue: true}}, {kind: checkpoint},
			{capability: noop, with: "${{ [steps.a, error] }}"}`,
		then: do(first, again.counts, fails("overloaded"), recount, approve("ann"), output(4, `[{"text":"one"},""]`)),
		want: "1 1! 2 3 Completed",
	}}))
}

func TestAStepThatFailsBeforeItsGateEndsTheRun(t *testing.T) {
	const prompt = `prompt: "Ship {{trigger.tag}}?", `
	ends := do(says(v1alpha1.ReasonStepFailed, "{{trigger.tag}}"))
	runAll(t, []scenario{
		{name: "goto", steps: `{requiresConfirmation: true, ` + prompt + `onFailure: {goto: 2}}, {}`, then: ends, want: "1! Failed"},
		{name: "retry", steps: `{requiresConfirmation: true, ` + prompt + `onFailure: {retry: 2}}`, then: ends, want: "1! Failed"},
		{name: "checkpoint", steps: `{kind: checkpoint, ` + prompt + `onFailure: {goto: 2}}, {}`, then: ends, want: "1! Failed"},
	})
}

func TestVotesHoldOnlyForWhatWasShown(t *testing.T) {
	reissued := event(engine.Reissue{Revision: 0})
	// Another version of the operator may write the same plan in other words.
	showedSomethingElse := func(p *play) { p.run.Status.Gates[0].PlanDigest = "sha256:other" }
	has := func(revision, approvals int32) action {
		return func(p *play) {
			gate := engine.OpenGate(&p.run.Status)
			equal(p, "revision", gate.Revision, revision)
			equal(p, "approvals", gate.Approvals, approvals)
			approval := &v1alpha1.SOPApproval{Spec: v1alpha1.SOPApprovalSpec{Presentation: engine.Presentation(p.run)}}
			approval.Name = p.run.Status.Approval
			equal(p, "issued", engine.Issued(p.run, approval), true)
			approval.Spec.Plan[0].Title = "another"
			equal(p, "issued with another plan", engine.Issued(p.run, approval), false)
		}
	}
	runAll(t, []scenario{
		{
			name: "the same plan keeps them", steps: gateStep, given: do(quorum(2)),
			then: do(approve("ann"), reissued, has(0, 1)), want: "WaitingApproval@1",
		},
		{
			name: "another plan asks anew", steps: gateStep, given: do(quorum(2)),
			then: do(approve("ann"), showedSomethingElse, reissued, has(1, 0)), want: "WaitingApproval@1",
		},
		{
			name: "a gate of the first release keeps them", steps: gateStep + `{}`, given: do(quorum(2)),
			then: do(approve("ann"), openedByTheFirstRelease, reissued, has(0, 1), plan("1")), want: "WaitingApproval@1",
		},
	})
}

func TestTheModeGatesTheFirstStepThatStarts(t *testing.T) {
	const skipped = `{if: ["$.trigger.drain == true"]}, `
	for _, mode := range []v1alpha1.ExecutionMode{v1alpha1.ModeSupervised, v1alpha1.ModePriorityBased} {
		header := "executionMode: " + string(mode)
		runAll(t, []scenario{
			{name: "after skipped steps", header: header, steps: skipped + skipped + `{}, {}`, want: "1~ 2~ WaitingApproval@3"},
			{name: "and no other", header: header, steps: skipped + `{}, {}`, then: do(approve("ann"), done), want: "1~ 2 Running@3"},
			{
				name: "each time", header: header, steps: skipped + `{onFailure: {retry: 1}}`,
				then: do(approve("ann"), fails("broken")), want: "1~ 2! WaitingApproval@2",
			},
		})
	}
}
