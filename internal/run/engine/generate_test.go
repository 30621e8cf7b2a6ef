package engine_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// This file generates SOPs, and everything that can happen to their runs, for the property tests.

// The agent reservedAgent works only under the policy reservedPolicy.
const (
	reservedAgent  = "deployer"
	reservedPolicy = "prod"
)

var (
	generatedModel  = &v1alpha1.Model{Provider: v1alpha1.ProviderOpenAI, Name: "model"}
	generatedConfig = v1alpha1.SOPConfigSpec{Agents: map[string]v1alpha1.Agent{
		v1alpha1.DefaultAgent: {Model: generatedModel},
		reservedAgent:         {Model: generatedModel, PinnedAgent: v1alpha1.PinnedAgent{RequiresPolicy: reservedPolicy}},
	}}
)

// checkOften is rapid.Check for generated runs. Many of them end at their first step, so one round of checks is too few.
func checkOften(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for range 10 {
		rapid.Check(t, property)
	}
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// sometimes is true about once in n times.
func sometimes(t *rapid.T, label string, n int) bool {
	return rapid.IntRange(1, n).Draw(t, label) == n
}

// generatedValue is a payload or an output. Conditions and bindings read its field ok, which it may lack.
func generatedValue(t *rapid.T) any {
	return jsonvalue.FromText(oneOf(t, "value", `{"ok":true}`, `{"ok":true}`, `{"ok":false}`, `{"ok":null}`, `{}`))
}

// generatedLoop is an SOP whose runs go far: past several gates, and round again with new outputs.
func generatedLoop(t *rapid.T) v1alpha1.SOPSpec {
	spec := v1alpha1.SOPSpec{ExecutionMode: v1alpha1.ModeAuto}
	unlocked := false
	for above := range rapid.IntRange(2, 5).Draw(t, "steps") {
		word := "{{trigger}}"
		if above > 0 {
			word = fmt.Sprintf("{{steps.%d}}", rapid.IntRange(1, above).Draw(t, "reads"))
		}
		step := v1alpha1.Step{
			Capability: v1alpha1.CapabilityShellExec,
			With:       jsonvalue.ToField(map[string]any{"command": "echo " + word}),
			Policy:     oneOf(t, "policy", "", "", reservedPolicy, "other"),
			OnFailure:  &v1alpha1.OnFailure{Retry: 2},
		}
		step.RequiresConfirmation = step.Policy != ""
		unlocked = unlocked || step.Policy == reservedPolicy
		if unlocked {
			step.Agent = oneOf(t, "agent", "", reservedAgent)
		}
		spec.Steps = append(spec.Steps, step)
	}
	spec.Steps[len(spec.Steps)-1].Next = 1
	return spec
}

func generatedSOP(t *rapid.T) v1alpha1.SOPSpec {
	if sometimes(t, "is a loop", 4) {
		return generatedLoop(t)
	}
	steps := rapid.Int32Range(1, 6).Draw(t, "steps")
	anyStep := rapid.Int32Range(1, steps)
	spec := v1alpha1.SOPSpec{
		ExecutionMode: oneOf(t, "mode", v1alpha1.ModeAuto, v1alpha1.ModeAuto, v1alpha1.ModeSupervised),
	}
	for range steps {
		step := generatedWork(t, anyStep)
		step.Agent = oneOf(t, "agent", "", "", reservedAgent)
		addGate(t, &step)
		addRoutes(t, &step, anyStep)
		spec.Steps = append(spec.Steps, step)
	}
	if steps > 1 && sometimes(t, "begins with a draft", 4) {
		beginWithDraft(&spec)
	}
	if sometimes(t, "cleans up", 3) {
		spec.OnCancel = anyStep.Draw(t, "onCancel")
	}
	return spec
}

// beginWithDraft makes the first two steps a model's draft and its checkpoint. Chance alone seldom leads to a redraft.
func beginWithDraft(spec *v1alpha1.SOPSpec) {
	maker, checkpoint := &spec.Steps[0], &spec.Steps[1]
	maker.Kind, maker.Edit = "", ""
	maker.Capability = v1alpha1.CapabilityLLMGenerate
	maker.With = jsonvalue.ToField(map[string]any{"instruction": "write"})
	checkpoint.Kind = v1alpha1.KindCheckpoint
	checkpoint.Capability, checkpoint.With = "", nil
}

func generatedWork(t *rapid.T, anyStep *rapid.Generator[int32]) v1alpha1.Step {
	word := oneOf(t, "word", "fixed", "fixed", "{{trigger.ok}}", fmt.Sprintf("{{steps.%d.ok}}", anyStep.Draw(t, "reads")))
	does := func(capability v1alpha1.Capability, key, value string) v1alpha1.Step {
		return v1alpha1.Step{Capability: capability, With: jsonvalue.ToField(map[string]any{key: value})}
	}
	command := does(v1alpha1.CapabilityShellExec, "command", "echo "+word)
	return oneOf(t, "work",
		command,
		command,
		does(v1alpha1.CapabilityLLMGenerate, "instruction", word),
		does(v1alpha1.CapabilityNoop, "ok", word),
		does(v1alpha1.CapabilityFail, "message", word),
		v1alpha1.Step{Kind: v1alpha1.KindManual},
		v1alpha1.Step{Kind: v1alpha1.KindCheckpoint},
		v1alpha1.Step{Kind: v1alpha1.KindCheckpoint, Edit: "ok"},
	)
}

func addGate(t *rapid.T, step *v1alpha1.Step) {
	step.RequiresConfirmation = sometimes(t, "gated", 3)
	if step.RequiresConfirmation || step.Kind == v1alpha1.KindCheckpoint {
		step.Policy = oneOf(t, "policy", reservedPolicy, reservedPolicy, "other", "")
	}
	if sometimes(t, "has a prompt", 3) {
		step.Prompt = "Go on with {{trigger.ok}}?"
	}
}

func addRoutes(t *rapid.T, step *v1alpha1.Step, anyStep *rapid.Generator[int32]) {
	condition := func() string { return fmt.Sprintf("$.steps.%d.ok == true", anyStep.Draw(t, "tests")) }
	if sometimes(t, "has an if", 4) {
		step.If = []string{oneOf(t, "if", "$.trigger.ok == true", condition())}
	}
	if sometimes(t, "has a when", 4) {
		step.When = condition()
	}
	if sometimes(t, "has a next", 4) {
		step.Next = anyStep.Draw(t, "next")
	}
	if sometimes(t, "has a switch", 5) {
		step.Switch = []v1alpha1.Port{
			{When: condition(), Goto: anyStep.Draw(t, "port")},
			{When: oneOf(t, "last port", "", condition()), Goto: anyStep.Draw(t, "port")},
		}
	}
	step.Terminal = sometimes(t, "terminal", 6)
	step.OnFailure = oneOf(t, "onFailure",
		nil, &v1alpha1.OnFailure{Retry: 1}, &v1alpha1.OnFailure{Goto: anyStep.Draw(t, "goto")})
}

// generatedRun is a run of a generated SOP, to which anything may happen.
type generatedRun struct {
	*v1alpha1.SOPRun
	t        *rapid.T
	settings settings.Settings
	now      time.Time
	// redrafts has the numbers of the attempts that the decision revise has caused.
	redrafts map[int32]bool
}

// generateRun returns a run that has been admitted.
func generateRun(t *rapid.T) *generatedRun { return startRun(t, generatedSOP(t), generatedValue(t)) }

func startRun(t *rapid.T, sop v1alpha1.SOPSpec, payload any) *generatedRun {
	g := &generatedRun{
		SOPRun:   &v1alpha1.SOPRun{},
		t:        t,
		redrafts: map[int32]bool{},
		settings: settings.From(generatedConfig),
		now:      time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	g.settings.MaxStepVisits = 4
	g.Name = "run"
	g.Spec = v1alpha1.SOPRunSpec{SOP: "sop", Payload: jsonvalue.ToField(payload)}
	g.apply(engine.Admit{SOP: sop})
	return g
}

func (g *generatedRun) apply(events ...engine.Event) {
	g.now = g.now.Add(time.Second)
	g.Status, _ = engine.Apply(g.SOPRun, g.settings, g.now, append(events, engine.Resume{})...)
}

func (g *generatedRun) step(number int32) *v1alpha1.Step { return &g.Status.Definition.Steps[number-1] }

func (g *generatedRun) routes(step int32) definition.Routes {
	return definition.RoutesOf(g.Status.Definition, g.step(step))
}

// play lets things happen until the run ends, or for long enough. It calls check before each, and at the end.
func (g *generatedRun) play(check func()) {
	for range 30 {
		check()
		if engine.Settled(&g.Status) {
			return
		}
		g.apply(g.nextEvents()...)
	}
	check()
}

func (g *generatedRun) nextEvents() []engine.Event {
	attempt := g.Status.Attempt
	cancel := sometimes(g.t, "cancel", 12)
	switch {
	case engine.Outside(&g.Status) != nil:
		return g.podEvents(cancel)
	case cancel:
		return []engine.Event{engine.Cancel{}}
	case g.Status.Phase.AtGate():
		return []engine.Event{g.vote()}
	default:
		result := g.result()
		report := v1alpha1.Report{Attempt: attempt.Number, Output: result.Output, Error: result.Error}
		return []engine.Event{engine.Report{Report: report, By: "reporter", At: *attempt.StartedAt}}
	}
}

func (g *generatedRun) result() v1alpha1.Result {
	if sometimes(g.t, "fails", 3) {
		return v1alpha1.Result{Error: "it broke"}
	}
	return v1alpha1.Result{Output: jsonvalue.ToField(generatedValue(g.t))}
}

func (g *generatedRun) assign() (assignment.Assignment, error) {
	return engine.Assign(g.SOPRun, generatedConfig, g.now)
}

func (g *generatedRun) podEvents(cancel bool) []engine.Event {
	number := g.Status.Attempt.Number
	if _, err := g.assign(); err != nil {
		return []engine.Event{engine.Unassignable{Attempt: number, Err: err}}
	}
	pod := v1alpha1.Claim{Pod: "pod"}
	events := []engine.Event{
		engine.Offer{Attempt: number, Job: "job"},
		engine.Claim{Attempt: number, Job: "job", By: pod},
	}
	if cancel {
		events = append(events, engine.Cancel{})
	}
	return append(events, engine.HandIn{Attempt: number, By: pod, Result: g.result()}, engine.Release{Attempt: number})
}

func (g *generatedRun) vote() engine.Event {
	decision := oneOf(g.t, "decision", v1alpha1.DecisionApprove, v1alpha1.DecisionApprove, v1alpha1.DecisionApprove,
		v1alpha1.DecisionDeny, v1alpha1.DecisionAmend, v1alpha1.DecisionRevise)
	if decision == v1alpha1.DecisionRevise && engine.Revisable(g.SOPRun, g.settings) {
		g.redrafts[g.Status.Attempt.Number] = true
	}
	return engine.Votes{
		Revision: engine.OpenGate(&g.Status).Revision,
		Rules:    approval.Anyone,
		Votes:    []v1alpha1.Vote{{User: "approver", Decision: decision, Text: "text", At: *v1alpha1.NewTimestamp(g.now)}},
	}
}
