package checker

import (
	"fmt"
	"slices"
	"strings"
)

// PlannedStep is a step that an approval shows. It leaves its trace by posting a body, or by a command.
type PlannedStep struct {
	Step int
	With struct{ Body, Command string }
}

// plansHeld wants each trace of the gated step, and of the steps after it, to be what the run's approvers were shown.
// One of the later steps is a reserved agent's.
func plansHeld(r Record) (err error) {
	plans := map[string][][]PlannedStep{}
	for _, w := range r.History {
		if !w.isRun() {
			plans[w.Spec.Run] = append(plans[w.Spec.Run], w.Spec.Plan)
		}
	}
	runs := map[string]Write{}
	for _, run := range r.Final() {
		runs[run.Spec.Payload.ID] = run
	}
	for _, act := range r.Acts {
		run := runs[act.ID]
		gated := r.SOPs[run.Spec.SOP].Gated
		if gated == 0 || act.Step < gated {
			continue
		}
		shown := plans[run.Metadata.Name]
		if len(shown) == 0 || slices.ContainsFunc(shown, act.missingFrom) {
			err = also(err, "step %d of %s acted, and its plans were %v", act.Step, run.Metadata.Name, shown)
		}
	}
	return err
}

func (a Act) missingFrom(plan []PlannedStep) bool {
	trace := fmt.Sprintf("%s %d", a.ID, a.Step)
	return !slices.ContainsFunc(plan, func(step PlannedStep) bool {
		return step.Step == a.Step && (step.With.Body == trace || strings.HasPrefix(step.With.Command, "echo "+trace+" "))
	})
}
