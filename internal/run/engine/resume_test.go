package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// resumes goes on with a new run in the place of the old one.
func resumes(request v1alpha1.Resume) action {
	return func(p *play) {
		request.Run = p.run.Name
		continuation, err := engine.PlanResume(p.run, request, &p.sop, p.settings)
		p.must(err)
		p.run = &v1alpha1.SOPRun{
			ObjectMeta: p.run.ObjectMeta,
			Spec:       v1alpha1.SOPRunSpec{SOP: "sop", Payload: p.run.Spec.Payload, Resume: &request, Requester: "resumer"},
		}
		clear(p.votes)
		p.apply(engine.Continue{Continuation: continuation})
	}
}

var resumed = resumes(v1alpha1.Resume{})

func cannotResume(request v1alpha1.Resume, why string) action {
	return func(p *play) {
		_, err := engine.PlanResume(p.run, request, &p.sop, p.settings)
		p.wantError(err, why)
	}
}

// edited changes the SOP, and not the run.
func edited(steps string) action {
	return func(p *play) { p.sop = prepare(p.t, scenario{header: format2, steps: steps}).sop }
}

func warns(part string) action {
	return func(p *play) { p.wantError(errors.New(strings.Join(p.run.Status.Resumption.Warnings, " ")), part) }
}

func asks(policy string) action {
	return func(p *play) { equal(p, "policy", engine.Presentation(p.run).Policy, policy) }
}

func TestWhereAResumeGoesOn(t *testing.T) {
	cancel, from := event(engine.Cancel{By: "ann"}), func(id string) v1alpha1.Resume { return v1alpha1.Resume{From: id} }
	const three = `{id: a}, {id: b}, {id: c, capability: noop, with: "${{ [steps.a, steps.b, error] }}"}`
	const drafted = `{id: a, capability: llm.generate, with: {instruction: Write}}, {kind: checkpoint}`
	runAll(t, inFormat2([]scenario{
		{
			name: "at the step that failed, with the outputs so far", steps: three,
			then: do(prints("A"), fails("no"), resumed, input(`"A"`), prints("B"), output(3, `["A","B",""]`), cannotResume(from(""), "has completed")),
			want: "1 2 3 Completed",
		},
		{
			name: "back, and never forward", steps: three,
			then: do(prints("A"), fails("no"), cannotResume(from("c"), "only to a step that it has done"), resumes(from("a"))), want: "Running@1",
		},
		{
			name: "not at a step that only fails", steps: `{id: a}, {id: b, onFailure: {gotoID: c}}, {id: c, capability: fail, with: {message: oops}}`,
			then: do(prints("A"), fails("no"), cannotResume(from(""), "--from"), cannotResume(from("c"), "only to a step"), resumes(from("b")), input(`"A"`)),
			want: "1 Running@2",
		},
		{
			name: "before the clean-up", header: "onCancelID: undo", steps: `{}, {branches: [{to: end}]}, {title: Undo}`,
			then: do(prints("A"), cancel, done, resumed, warns("clean-up has run"), warns("is unknown"), input(`"A"`)), want: "1 Running@2",
		},
		{
			name: "after work that was done in spite of the cancel", steps: `{` + script + `}, {}`, payload: `{}`,
			then: do(claims("pod"), cancel, podEnds(v1alpha1.Result{Output: jsonvalue.ToField("A")}), resumed, input(`"A"`)), want: "1 Running@2",
		},
		{
			name: "unless that work fails its checks", steps: `{` + script + `, assert: ["false"]}, {}`, payload: `{}`,
			then: do(claims("pod"), cancel, podEnds(v1alpha1.Result{}), resumed), want: "Running@1",
		},
		{
			name: "with the input that a skipped step handed on", steps: `{}, {if: ["false"]}, {requiresConfirmation: true}`,
			then: do(prints("A"), deny("ann"), resumed, input(`"A"`)), want: "1 2~ WaitingApproval@3",
		},
		{
			name: "with the draft that stood after a failed redraft", steps: drafted,
			then: do(prints("one"), revise("ann", "shorter"), fails("overloaded"), deny("ann"), resumed, input(`"one"`)),
			want: "1 1! PausedCheckpoint@2",
		},
		{
			name: "with the input of a redraft that had not begun", steps: drafted, payload: "issue",
			then: do(prints("one"), revise("ann", "shorter"), cancel, resumed, input(`{"input":"issue","instruction":"Write"}`)),
			want: "1 Running@1",
		},
		{
			name: "with the input of a visit that it had gone back to", steps: drafted, payload: "issue",
			then: do(prints("one"), revise("ann", "shorter"), prints("two"), cancel, resumes(from("a")),
				cancel, resumed, input(`{"input":"issue","instruction":"Write"}`)),
			want: "1 Running@1",
		},
		{
			name: "in the latest SOP, by id", steps: `{id: gone}, {id: a}, {id: b}`,
			then: do(done, prints("A"), fails("typo"), edited(`{id: a}, {id: new}, {id: other}, {id: b, capability: noop, with: "${{ steps.a }}"}`),
				resumes(v1alpha1.Resume{Latest: true}), warns("new step 2"), output(2, `"A"`)),
			want: "1 4 Completed",
		},
		{
			name: "not at a step that the latest SOP lacks", steps: `{id: a}, {id: b}`,
			then: do(done, fails("typo"), edited(`{id: a}, {id: c}`), cannotResume(v1alpha1.Resume{Latest: true}, "no step with the id")), want: "1 2! Failed",
		},
	}))
	runAll(t, []scenario{{
		name: "in format 1, with its retries again", steps: `{}, {onFailure: {retry: 1}}`,
		then: do(done, fails("a"), fails("b"), cannotResume(v1alpha1.Resume{Latest: true}, "format 2"), resumed, fails("c")), want: "1 2! Running@2",
	}})
}

func TestAResumePassesNoGate(t *testing.T) {
	runAll(t, inFormat2([]scenario{
		{
			name: "each policy asks once, and shows all that is left", steps: `{policy: prod}, {policy: dba}, {policy: prod}, {title: Next}, {title: Last, policy: other}`,
			then: do(times(3, approve("ann"), done), fails("no"), resumed,
				asks("prod"), planHas("resumes run run from step 4", "5. Last"), approve("ann"), asks("dba"), approve("ann")),
			want: "1 2 3 Running@4",
		},
		{
			name: "the step's own gate comes last, and counts for its policy", steps: `{policy: prod}, {requiresConfirmation: true}, {policy: prod}`,
			then: do(times(2, approve("ann"), done), deny("ann"), resumed, asks(""), approve("ann"), asks("prod"), approve("ann")), want: "1 2 Running@3",
		},
		{
			name: "a gate before a checkpoint does not decide it", steps: `{policy: prod}, {kind: checkpoint, edit: x, onFailure: {gotoID: c}}, {id: c}`,
			then: do(approve("ann"), prints(`{}`), event(engine.Cancel{}), resumed, vote("ann", v1alpha1.DecisionAmend, "y").refused("cannot be amended"),
				deny("ann"), state("1 Cancelled"), resumed, approve("ann")),
			want: "1 PausedCheckpoint@2",
		},
		{
			name: "a skipped step hands the question on", steps: `{id: a, policy: prod}, {id: b}, {id: c}`,
			then: do(approve("ann"), done, fails("no"), edited(`{id: a}, {id: b, if: ["false"]}, {id: c}`), resumes(v1alpha1.Resume{Latest: true}), asks("prod")),
			want: "1 2~ WaitingApproval@3",
		},
		{
			name: "a gate that the latest SOP has gained", steps: `{id: a}, {id: b}`,
			then: do(done, fails("no"), edited(`{id: a}, {kind: checkpoint, policy: dba}, {id: b}`), resumes(v1alpha1.Resume{Latest: true}), asks("dba")),
			want: "1 WaitingApproval@3",
		},
		{
			name: "a denial has nothing to clean up, and the next resume asks too", header: "onCancelID: undo", steps: `{policy: prod}, {}, {title: Undo}`,
			then: do(approve("ann"), done, fails("no"), resumed, deny("ann"), state("1 Cancelled"), resumed, event(engine.Cancel{}), resumed, asks("prod")),
			want: "1 WaitingApproval@2",
		},
		{
			name: "neither requester approves", steps: `{policy: prod}, {}`,
			given: do(configured(`approval: {policies: {prod: {preventSelfApproval: true}}}`), func(p *play) { p.run.Spec.Requester = "starter" }),
			then: do(approve("ann"), done, fails("no"), resumed,
				vote("starter", v1alpha1.DecisionApprove, "").refused("their own run"),
				vote("resumer", v1alpha1.DecisionApprove, "").refused("their own run"), approve("ann")),
			want: "1 Running@2",
		},
	}))
}

func TestAResumeDoesOnlyTheItemsThatAreLeft(t *testing.T) {
	fanOut := func(more string) string {
		return `{id: drain, ` + drain + `, forEach: trigger, parallel: 2, ` + more + `}`
	}
	runAll(t, inFormat2([]scenario{
		{
			name: "after a failure", steps: fanOut(`policy: prod`) + `, {}`, payload: `["a", "b", "a"]`,
			then: do(approve("ann"), starts("0 1"), itemFails(0), itemPrints(1, "B"), resumed, deny("ann"), resumed,
				planHas("drain a", "1 more of its items"), planLacks("drain b"), approve("ann"), starts("0 2"), itemPrints(0, "A"), itemPrints(2, "A"),
				input(`[{"item":"a","output":"A","status":"Completed"},{"item":"b","output":"B","status":"Completed"},{"item":"a","output":"A","status":"Completed"}]`)),
			want: "1! 1 Running@2",
		},
		{
			name: "of a run that completed, and no later step", steps: fanOut(`maxFailures: 1, onFailure: {continue: true}`) + `, {}`, payload: `["a", "b"]`,
			then: do(starts("0 1"), itemFails(0), itemPrints(1, "B"), done,
				resumed, starts("0"), event(engine.Cancel{}), itemFails(0), state("1 2 1! 1! Cancelled"),
				resumed, starts("0"), itemPrints(0, "A"), cannotResume(v1alpha1.Resume{}, "has completed")),
			want: "1 2 1! 1 Completed",
		},
		{
			name: "by their values, in another list", steps: fanOut(`maxFailures: 0`), payload: `["a", "b"]`,
			then: do(starts("0 1"), itemFails(0), itemPrints(1, "B"), edited(`{id: drain, `+drain+`, forEach: '["b", "c", "a"]', parallel: 9}`),
				resumes(v1alpha1.Resume{Latest: true}), starts("1 2")),
			want: "1! Running@1",
		},
	}))
}
