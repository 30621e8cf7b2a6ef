package engine

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// view reads the data of a run. Attempts are numbered from 1, by their
// position in status.steps, and attempt 0 stands for the payload.
type view struct {
	run    *v1alpha1.SOPRun
	status *v1alpha1.SOPRunStatus
	// values has what was decoded so far, by attempt. Values share their
	// parts, so nothing may change one.
	values map[int32]any
	// histories covers the first `indexed` attempts, by step.
	histories map[int32]history
	indexed   int
	// afterFailure is definition.AfterFailure, once something has needed it.
	afterFailure map[int32]bool
	// itemData is the decoded status.item.values, once something has needed it.
	itemData expression.Data
}

// history sums up the attempts at one step.
type history struct {
	starts, failures int
	// latest is the last attempt that completed, or 0.
	latest int32
}

func newView(run *v1alpha1.SOPRun) *view {
	return &view{run: run, status: &run.Status, values: map[int32]any{}, histories: map[int32]history{}}
}

func (v *view) step() *v1alpha1.Step { return &v.status.Definition.Steps[v.status.CurrentStep-1] }

// completedStep returns the step of an attempt, if that attempt completed.
func (v *view) completedStep(attempt int32) *v1alpha1.Step {
	if attempt == 0 || v.status.Steps[attempt-1].Status != v1alpha1.StepCompleted {
		return nil
	}
	return &v.status.Definition.Steps[v.status.Steps[attempt-1].Number-1]
}

// gateOf returns the presentation at which a finished attempt was approved, or the zero value.
func (v *view) gateOf(attempt int32) v1alpha1.Gate {
	if revision := v.status.Steps[attempt-1].Revision; revision != nil {
		return v.status.Gates[*revision]
	}
	return v1alpha1.Gate{}
}

func (v *view) history(step int32) history { return v.allHistories()[step] }

func (v *view) allHistories() map[int32]history {
	for ; v.indexed < len(v.status.Steps); v.indexed++ {
		result := &v.status.Steps[v.indexed]
		if result.Retried {
			// The attempt that ends the retries stands for them all.
			continue
		}
		h := v.histories[result.Number]
		switch result.Status {
		case v1alpha1.StepCompleted:
			h.starts, h.latest = h.starts+1, int32(v.indexed+1)
		case v1alpha1.StepFailed:
			h.starts, h.failures = h.starts+1, h.failures+1
			if v.continuesAfter(result) {
				// The steps below must not take an earlier output for this attempt's.
				h.latest = 0
			}
		case v1alpha1.StepSkipped:
			if SkippedByReport(result) {
				h.starts++
			}
		}
		if result.Carried {
			// The limits on visits and retries count only this run's own attempts.
			h.starts, h.failures = 0, 0
		}
		v.histories[result.Number] = h
	}
	return v.histories
}

// continuesAfter reports whether an attempt has failed at a step whose on_failure is continue.
func (v *view) continuesAfter(result *v1alpha1.StepResult) bool {
	if result.Status != v1alpha1.StepFailed || result.Redraft || v.status.Definition == nil {
		return false
	}
	onFailure := v.stepNumbered(result.Number).OnFailure
	return onFailure != nil && onFailure.Continue
}

// value returns what an attempt hands to the next step: its output, or its error text.
func (v *view) value(attempt int32) any {
	value, known := v.values[attempt]
	if !known {
		value = v.decode(attempt)
		v.values[attempt] = value
	}
	return value
}

func (v *view) decode(attempt int32) any {
	if attempt == 0 && v.status.Item != nil {
		return v.dataOfItem()[expression.Input]
	}
	if attempt == 0 {
		return jsonvalue.FromField(v.run.Spec.Payload)
	}
	result := &v.status.Steps[attempt-1]
	switch {
	case result.Status == v1alpha1.StepSkipped || v.continuesAfter(result):
		return nil
	case result.Status == v1alpha1.StepFailed:
		if value, err := jsonvalue.FromInput("the error", result.Error, limits.Output); err == nil {
			return value
		}
		return result.Error
	case result.PassedOn == nil:
		return jsonvalue.FromField(result.Output)
	case result.PassedOn.Field == "":
		return v.value(result.PassedOn.From)
	}
	return withField(jsonvalue.FromField(result.Output), result.PassedOn.Field, v.value(result.PassedOn.From))
}

// withField returns a copy of an object with one field set.
func withField(object any, key string, value any) map[string]any {
	fields := map[string]any{}
	if original, ok := object.(map[string]any); ok {
		maps.Copy(fields, original)
	}
	fields[key] = value
	return fields
}

// outputs returns the latest output of each completed step, by its key.
func (v *view) outputs() map[string]any {
	outputs := map[string]any{}
	for step, h := range v.allHistories() {
		if h.latest != 0 {
			outputs[definition.OutputKey(v.stepNumbered(step))] = v.value(h.latest)
		}
	}
	return outputs
}

func (v *view) stepNumbered(number int32) *v1alpha1.Step { return &v.status.Definition.Steps[number-1] }

func (v *view) syntax() binding.Syntax { return definition.SyntaxOf(v.status.Definition) }

// scope returns what the current attempt's bindings and conditions read.
func (v *view) scope() binding.Scope {
	if v.status.Item != nil {
		return binding.Scope{Syntax: v.syntax(), More: v.dataOfItem()}
	}
	scope := binding.Scope{Syntax: v.syntax(), Steps: v.outputs(), Trigger: v.value(0)}
	if v.afterFailure == nil {
		v.afterFailure = definition.AfterFailure(v.status.Definition)
	}
	if v.afterFailure[v.status.CurrentStep] {
		scope.Error = new(v.failure())
	}
	if scope.Syntax == binding.Expressions {
		scope.More = expression.Data{
			expression.Params: jsonvalue.FromField(v.status.Params),
			expression.Input:  v.input(v.status.Attempt.InputFrom),
			expression.Run:    runFacts(v.run),
		}
	}
	return scope
}

// runFacts returns what expressions read under the name run.
func runFacts(run *v1alpha1.SOPRun) map[string]any {
	facts := map[string]any{
		"name":      run.Name,
		"namespace": run.Namespace,
		"sop":       definition.Referent(run.Spec.SOP),
		"requester": run.Spec.Requester,
		"source":    string(cmp.Or(run.Spec.Trigger.Source, v1alpha1.SourceManual)),
	}
	if at := run.Status.StartedAt; at != nil {
		facts["startedAt"] = at.UTC().Format(time.RFC3339)
	}
	if at := scheduledAt(run); at != nil {
		facts["scheduledAt"] = at.UTC().Format(time.RFC3339)
	}
	return facts
}

// failure returns the error of the most recent failed step, unless that step later
// succeeded. Without such an error, it returns why the run cleans up, if it does.
func (v *view) failure() string {
	var since v1alpha1.Cleanup
	if v.status.Cleanup != nil {
		since = *v.status.Cleanup
	}
	for attempt := int32(len(v.status.Steps)); attempt > since.After; attempt-- {
		result := &v.status.Steps[attempt-1]
		hasFailedItsStep := result.Status == v1alpha1.StepFailed && !result.Retried && !result.Redraft
		if hasFailedItsStep && v.history(result.Number).latest < attempt {
			return result.Error
		}
	}
	return since.Message
}

// Output returns the whole output of a completed attempt, counted from 1.
func Output(run *v1alpha1.SOPRun, attempt int32) any { return newView(run).value(attempt) }

// OutputReader returns Output for one run. It decodes each value once, where many attempts are read.
func OutputReader(run *v1alpha1.SOPRun) func(attempt int32) any { return newView(run).value }

// Outputs returns the latest output of each step of a run that has completed, by its definition.OutputKey.
func Outputs(run *v1alpha1.SOPRun) map[string]any { return newView(run).outputs() }

// Work is what the current attempt of a run has to do.
type Work struct {
	Step *v1alpha1.Step
	// Instructions is the step's body, and Checklist its items that must be ticked. Both have their bindings filled.
	Instructions string
	Checklist    []string
	// InBody has the value of each binding in the body, by the binding as written.
	InBody map[string]any
	// Input is the step's input, which for a capability includes its `with`.
	Input any
	// Calls have their bindings filled, except those to other calls.
	Calls []v1alpha1.Call
}

// CurrentWork returns the work of a run that has an open attempt. The error is
// for a binding that does not resolve.
func CurrentWork(run *v1alpha1.SOPRun) (Work, error) { return newView(run).work() }

func (v *view) work() (Work, error) {
	step, attempt := v.step(), v.status.Attempt
	work := Work{Step: step, Input: v.input(attempt.InputFrom)}
	if definition.FansOut(step) {
		// Each item fills in the rest for itself.
		work.Instructions = jsonvalue.Text(v.scope().Preview(step.Body))
		return work, nil
	}
	if err := v.fillBody(&work); err != nil {
		return work, err
	}
	switch {
	case step.Kind == v1alpha1.KindExecute || step.Kind == v1alpha1.KindManual:
		for i, call := range step.Calls {
			args, err := v.scope().Expand(jsonvalue.FromField(call.Args))
			if err != nil {
				return work, fmt.Errorf("call %d: %w", i, err)
			}
			work.Calls = append(work.Calls, v1alpha1.Call{Tool: call.Tool, Args: jsonvalue.ToField(args)})
		}
	case step.Kind == v1alpha1.KindCapability && step.With != nil:
		with, err := v.scope().Expand(jsonvalue.FromField(step.With))
		if err != nil {
			return work, err
		}
		if attempt.Redraft != nil {
			with = withField(with, "revision_feedback", attempt.Redraft.Guidance)
		}
		work.Input = capability.Input(with, work.Input)
	}
	return work, nil
}

func (v *view) fillBody(work *Work) (err error) {
	work.Instructions = work.Step.Body
	if !v.syntax().FillsBody() || work.Instructions == "" {
		return nil
	}
	scope := v.scope()
	if work.Instructions, err = scope.Body(work.Step.Body); err != nil {
		return err
	}
	found, _ := scope.Find(work.Step.Body)
	work.InBody = map[string]any{}
	for _, b := range found {
		work.InBody[b.Text], _ = scope.Value(b) // The body has just been filled with it.
	}
	// The items are found before any value is filled in, so that no value can add or remove one.
	for _, item := range definition.Checklist(v.status.Definition, work.Step) {
		filled, err := scope.Body(item)
		if err != nil {
			return err
		}
		work.Checklist = append(work.Checklist, untrusted.Line(filled, messageLength))
	}
	return nil
}
