package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// point is a place in an old run's record from which a new run can go on. Its numbers are the old run's.
type point struct {
	step int32
	// kept are the attempts before it, and inputFrom is the one among them that gives the step its input.
	kept      []v1alpha1.StepResult
	inputFrom int32
	// undone are the attempts at the step itself, which is done again.
	undone []v1alpha1.StepResult
	// onlyItems says that the step has completed, and only its failed items are left.
	onlyItems bool
}

// resumePoint returns where a run goes on. from names a step of sop, which is the SOP that the new run will have.
func (v *view) resumePoint(from string, sop *v1alpha1.SOPSpec, s settings.Settings) (point, error) {
	stop, stopErr := v.stopPoint(s)
	if from == "" {
		return stop, stopErr
	}
	number, err := definition.FindStep(sop, from)
	if err != nil {
		return point{}, err
	}
	wanted := &sop.Steps[number-1]
	if wanted.ID != "" {
		number = definition.NumberOf(v.status.Definition, wanted.ID)
	}
	if stopErr == nil && number == stop.step && !stop.onlyItems {
		return stop, nil
	}
	record := v.beforeCleanup()
	for i, result := range slices.Backward(record) {
		if result.Number == number && !definition.Does(wanted, v1alpha1.CapabilityFail) {
			at := pointAfter(record[:i], number)
			at.inputFrom = min(result.InputFrom, at.inputFrom)
			at.undone = append(at.undone, result)
			return at, nil
		}
	}
	return point{}, fmt.Errorf("it can go back only to a step that it has done, and not to %s", describe(wanted))
}

// EarlierSteps returns those that a resume can go back to, in the order in which the run came to them.
func EarlierSteps(run *v1alpha1.SOPRun) (steps []*v1alpha1.Step) {
	v := newView(run)
	for _, result := range v.beforeCleanup() {
		step := v.stepNumbered(result.Number)
		if !definition.Does(step, v1alpha1.CapabilityFail) {
			steps = append(steps, step)
		}
	}
	return distinct(steps)
}

// beforeCleanup returns the attempts that were made before any clean-up.
func (v *view) beforeCleanup() []v1alpha1.StepResult {
	if cleanup := v.status.Cleanup; cleanup != nil {
		return v.status.Steps[:cleanup.After]
	}
	return v.status.Steps
}

// keepStoppedInput notes the input of an attempt that ends without a result, for a resume. The record alone does not
// tell it: after a failed redraft, or in a run that has gone back, the input is not the last attempt's output.
func (m *machine) keepStoppedInput() {
	if attempt := m.status.Attempt; attempt != nil && m.status.Cleanup == nil {
		m.status.StoppedInputFrom = new(attempt.InputFrom)
	}
}

// stopPoint returns where a finished run has stopped.
func (v *view) stopPoint(s settings.Settings) (point, error) {
	if v.status.Phase == v1alpha1.RunCompleted || v.doesOnlyItems() {
		return v.failedItemsPoint(), nil
	}
	stop := pointAfter(v.beforeCleanup(), v.stoppedAt())
	if stop.step == 0 {
		return stop, errors.New("its record does not say at which step it stopped")
	}
	if step := v.stepNumbered(stop.step); definition.Does(step, v1alpha1.CapabilityFail) {
		return stop, fmt.Errorf("it ended at %s, which would only fail again; choose an earlier step with --from", describe(step))
	}
	if from := v.status.StoppedInputFrom; from != nil && len(stop.undone) == 0 {
		stop.inputFrom = *from
	}
	last := len(stop.kept) - 1
	outranCancel := v.status.Cancellation != nil && len(stop.undone) == 0 && last >= 0 && !stop.kept[last].Carried &&
		stop.kept[last].Number == stop.step && stop.kept[last].Status == v1alpha1.StepCompleted &&
		stop.kept[last].Branch == nil && !stop.kept[last].At.Time.Before(v.status.Cancellation.At.Time)
	if outranCancel {
		return v.pointAfterOutrun(stop, s)
	}
	return stop, nil
}

// stoppedAt returns the step that a run was at when it failed, or when it was cancelled or denied.
func (v *view) stoppedAt() int32 {
	switch cleanup := v.status.Cleanup; {
	case cleanup == nil:
		return v.status.CurrentStep
	case cleanup.Reason == v1alpha1.ReasonCancelled:
		return v.status.Cancellation.Step
	}
	for _, gate := range v.status.Gates {
		_, routed := definition.RoutesOf(v.status.Definition, v.stepNumbered(gate.Step)).Find(definition.OnDenial)
		if gate.Phase == v1alpha1.ApprovalCancelled || gate.Phase == v1alpha1.ApprovalDenied && (!routed || gate.Added) {
			return gate.Step
		}
	}
	return 0
}

// pointAfter returns the point at a step that follows a record. Attempts at that step which end the record are undone,
// unless they have completed.
func pointAfter(record []v1alpha1.StepResult, step int32) point {
	end := len(record)
	for end > 0 && record[end-1].Number == step && record[end-1].Status != v1alpha1.StepCompleted && !SkippedByReport(&record[end-1]) {
		end--
	}
	at := point{step: step, kept: record[:end], undone: slices.Clone(record[end:]), inputFrom: int32(end)}
	switch {
	case len(at.undone) > 0:
		at.inputFrom = at.undone[0].InputFrom
	case end > 0 && record[end-1].Status == v1alpha1.StepSkipped && !SkippedByReport(&record[end-1]):
		// A step that its if has skipped hands its own input on.
		at.inputFrom = record[end-1].InputFrom
	}
	return at
}

// pointAfterOutrun handles work that was done although its run was being cancelled. It must not be done again,
// and its checks and routes have not been looked at.
func (v *view) pointAfterOutrun(stop point, s settings.Settings) (point, error) {
	last := len(stop.kept) - 1
	result := stop.kept[last]
	then := *v.run
	then.Status.Steps = stop.kept[:last]
	then.Status.Cleanup = nil
	then.Status.CurrentStep = stop.step
	then.Status.Attempt = &v1alpha1.Attempt{InputFrom: result.InputFrom}
	if result.Pod != "" {
		then.Status.Attempt.Driver = v1alpha1.DriverJob
	}
	done, failure := newView(&then).complete(v.value(int32(last+1)), s.EnforceSchemas)
	switch {
	case failure == nil && done.target == 0:
		return stop, errors.New("it had done its last step when it was cancelled, so nothing is left")
	case failure == nil:
		result.Output, result.PassedOn = jsonvalue.ToField(done.output), nil
		result.Branch = done.resultOf(v.stepNumbered(stop.step), result.Status).Branch
		return point{step: done.target, kept: append(slices.Clone(stop.kept[:last]), result), inputFrom: int32(last + 1)}, nil
	default:
		result.Status, result.Error = v1alpha1.StepFailed, failure.Error()
		return pointAfter(append(slices.Clone(stop.kept[:last]), result), stop.step), nil
	}
}

// failedItemsPoint returns the point at the first step that has completed with failed items.
func (v *view) failedItemsPoint() point {
	at := point{kept: v.beforeCleanup()}
	if v.status.Phase != v1alpha1.RunCompleted {
		at = pointAfter(at.kept, v.status.Resumption.Step)
	}
	then := *v.run
	then.Status.Steps = at.kept
	attempts := newView(&then).withFailedItems()
	if len(attempts) == 0 {
		// The run was cancelled just as its last item completed. Doing none of them again completes it.
		attempts = []int32{int32(len(at.kept))}
	}
	completed := at.kept[attempts[0]-1]
	at.step = completed.Number
	at.inputFrom = completed.InputFrom
	at.undone = append([]v1alpha1.StepResult{completed}, at.undone...)
	at.onlyItems = true
	return at
}

// partlyDone returns the latest of the undone attempts whose completed items need not be done again, or nil.
func (p point) partlyDone() *v1alpha1.StepResult {
	for i := range slices.Backward(p.undone) {
		result := &p.undone[i]
		if result.Items == nil || result.Output == nil {
			continue
		}
		isWhole := len(result.Items) == len(ItemsOf(result)) && len(failedAmong(result.Items)) == 0
		if isWhole && !p.onlyItems {
			// Whoever goes back to such a step wants it done again.
			return nil
		}
		return result
	}
	return nil
}

// resumeWarnings returns what someone should know before the run goes on from a point.
func (v *view) resumeWarnings(at point) (warnings []string) {
	if cleanup := v.status.Cleanup; cleanup != nil && len(v.status.Steps) > int(cleanup.After) {
		warnings = append(warnings, "Its clean-up has run, and may have undone what the earlier steps did.")
	}
	record := v.beforeCleanup()
	if n := len(record); n > 0 && outcomeIsUnknown(&record[n-1]) {
		warnings = append(warnings, sentence("The outcome of %s is unknown: its work may have been done, in part or in whole.",
			describe(v.stepNumbered(record[n-1].Number))))
	}
	var again []string
	for _, result := range record[min(len(at.kept)+len(at.undone), len(record)):] {
		if result.Status == v1alpha1.StepCompleted || result.Items != nil {
			again = append(again, describe(v.stepNumbered(result.Number)))
		}
	}
	if len(again) > 0 {
		warnings = append(warnings, sentence("These later steps have run already, and may run again in full: %s.", strings.Join(distinct(again), ", ")))
	}
	if earlier := v.status.Resumption; earlier != nil && !v.hasActed() {
		// Nothing has happened since those warnings.
		warnings = distinct(append(slices.Clone(earlier.Warnings), warnings...))
	}
	return warnings
}

// outcomeIsUnknown reports whether an attempt, or one of its items, was cut off in the middle of its work.
// The runs of version 0.1.0 say that only in words, so the words decide.
func outcomeIsUnknown(result *v1alpha1.StepResult) bool {
	cutOff := func(text string) bool {
		timedOut := strings.HasPrefix(text, "timed out after") && !strings.Contains(text, "never started")
		return timedOut || text == Interruption || strings.Contains(text, "outcome is unknown")
	}
	if result.Items != nil {
		return slices.ContainsFunc(result.Items, func(item v1alpha1.ItemResult) bool { return cutOff(item.Error) })
	}
	return result.Status == v1alpha1.StepFailed && cutOff(result.Error)
}
