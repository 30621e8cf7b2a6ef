// Package checker judges a chaos run from what etcd stored and what the steps did. It imports nothing of the operator's.
package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Write is one version of a run or an approval, in etcd's order.
type Write struct {
	Kind     string
	Metadata struct{ Name, UID string }
	// Revision is etcd's.
	Revision int64
	// Deleted marks the deletion of an item's run. The rest is its last version.
	Deleted bool
	Spec    struct {
		SOP, Run string
		Payload  struct{ ID, Key string }
		QueuedAt time.Time
		Cancel   bool
		Votes    []struct{ User, Decision string }
		Plan     []PlannedStep
		Parent   struct{ Item ItemLink }
		Resume   struct{ Run string }
	}
	Status struct {
		Phase, Reason, Approval string
		StartedAt               *time.Time
		CurrentStep             int
		Attempt                 Attempt
		Steps                   []StepResult
	}
}

// Attempt is the one that is under way.
type Attempt struct {
	StartedAt *time.Time
	LostPods  int
	// Job is empty unless a Pod of the run's own does the work.
	Job   string
	Claim struct{ Pod string }
}

const completed = "Completed"

// StepResult is an attempt that has ended.
type StepResult struct {
	Number, Tries      int
	Status, Error, Pod string
	// Carried marks one that was made by the run which this one resumes.
	Carried bool
	Items   []ItemRecord
}

func (s StepResult) completed() bool { return s.Status == completed }

// attemptsAt returns the attempts that a run has itself made at a step.
func (w Write) attemptsAt(step int) []StepResult {
	return slices.DeleteFunc(slices.Clone(w.Status.Steps), func(s StepResult) bool { return s.Number != step || s.Carried })
}

// IsItem reports whether a run was made for an item of another.
func (w Write) IsItem() bool { return w.Spec.Parent.Item.Run != "" }

// Started reports whether a run was admitted.
func (w Write) Started() bool { return w.Status.StartedAt != nil }

func (w Write) isRun() bool { return w.Kind == "SOPRun" }

// Ended reports whether a run is over.
func (w Write) Ended() bool {
	return slices.Contains([]string{completed, "Failed", "Cancelled", "Dropped", "Coalesced"}, w.Status.Phase)
}

// lane is what limits apply to.
func (w Write) lane() string { return w.Spec.SOP + "/" + w.Spec.Payload.Key }

// Rules are what the checker is told of an SOP.
type Rules struct {
	// Limit is how many runs of a lane may execute. With Hold, parked ones count too.
	Limit int
	Hold  bool
	// Gated is the step that needs Quorum approvals of the Members. Acting are the steps that leave a trace.
	Gated, Quorum int
	Members       []string
	Acting        []int
	// FanOut and Polls are for the steps that repeat, which are not among the Acting.
	FanOut FanOut
	Polls  []Poll
	// Trust has the steps whose commands report a Visit. Two may share a Pod only if they have the same value here.
	Trust map[int]string
}

// Act is the trace of a step, by the id of its trigger.
type Act struct {
	ID   string
	Step int
	// Run is given by the SOPs whose runs are resumed.
	Run string
	// Item and Index are given by an item. AtOnce counts the requests of its run that the server had open, with this one.
	Item          string
	Index, AtOnce int
}

// Record is all that happened.
type Record struct {
	SOPs map[string]Rules
	// Total is the namespace's limit.
	Total    int
	Accepted []string
	Acts     []Act
	// Unanswered has the ids of the runs whose gate was left short of its quorum.
	Unanswered map[string]bool
	// AskedToResume has the names of the runs for which a resume was sent.
	AskedToResume []string
	// History has the writes to runs and approvals, except those to the runs of items, which are in Items.
	History, Items []Write
	// Archived has the statements in an export of the archive, in their order.
	Archived []Statement
	Visits   []Visit
	// Alive has the Jobs, Pods and processes of steps that had not ended when all runs had.
	Alive  []Workload
	Losses []Loss
}

// Clone returns a copy whose lists a Property may break.
func (r Record) Clone() Record {
	r.Acts = slices.Clone(r.Acts)
	r.History = slices.Clone(r.History)
	r.Items = slices.Clone(r.Items)
	r.Archived = slices.Clone(r.Archived)
	r.Visits = slices.Clone(r.Visits)
	r.Alive = slices.Clone(r.Alive)
	r.Losses = slices.Clone(r.Losses)
	return r
}

// Property is something that must hold, with a way to break it that the check must notice.
type Property struct {
	Name  string
	Check func(Record) error
	Break func(*Record)
}

// Properties lists them all.
var Properties = slices.Concat(
	runProperties, itemProperties, pollProperties, resumeProperties, podProperties, lossProperties, archiveProperties,
)

var runProperties = []Property{
	{"every accepted trigger has one run", oneRunEach, func(r *Record) {
		twin := r.History[slices.IndexFunc(r.History, Write.isRun)]
		twin.Metadata.Name += "-twin"
		r.History = append(r.History, twin)
	}},
	{"no attempt acted twice", actedOnce, func(r *Record) { r.Acts = slices.Concat(r.Acts, r.Acts) }},
	{"no gate was passed without its votes", gatesHeld, func(r *Record) {
		for i := range r.History {
			r.History[i].Spec.Votes = r.History[i].Spec.Votes[:min(len(r.History[i].Spec.Votes), 1)]
		}
	}},
	{"every step after a gate was in its plan, with its values", plansHeld, func(r *Record) {
		for i := range r.History {
			plan := r.History[i].Spec.Plan
			r.History[i].Spec.Plan = plan[:min(len(plan), 1)]
		}
	}},
	{"no concurrency limit was exceeded", limitsHeld, func(r *Record) {
		// One run's slot is never seen to be freed.
		first := r.History[slices.IndexFunc(r.History, func(w Write) bool { return w.Status.Phase == "Running" && r.SOPs[w.Spec.SOP].Hold })]
		r.History = slices.DeleteFunc(r.History, func(w Write) bool { return w.Metadata.Name == first.Metadata.Name && w.Ended() })
	}},
	{"queue order held", orderHeld, func(r *Record) {
		first := r.History[slices.IndexFunc(r.History, func(w Write) bool { return w.Status.StartedAt != nil && r.SOPs[w.Spec.SOP].Hold })]
		passedOver := Write{Kind: first.Kind, Spec: first.Spec}
		passedOver.Metadata.Name, passedOver.Spec.QueuedAt, passedOver.Spec.Cancel = "passed-over", time.Time{}, false
		r.History = slices.Insert(r.History, 0, passedOver)
	}},
	{"every run ended or waits for a stated reason", NoneStuck, func(r *Record) {
		last := r.History[slices.IndexFunc(r.History, Write.Ended)]
		last.Status.Phase, last.Status.Reason = "Queued", ""
		r.History = append(r.History, last)
	}},
}

// Final returns the last version of each run, by name.
func (r Record) Final() map[string]Write {
	runs := map[string]Write{}
	for _, w := range r.History {
		if w.isRun() {
			runs[w.Metadata.Name] = w
		}
	}
	return runs
}

func oneRunEach(r Record) (err error) {
	runs := map[string]int{}
	for _, run := range r.Final() {
		if !run.IsResume() {
			runs[run.Spec.Payload.ID]++
		}
	}
	for _, id := range r.Accepted {
		if runs[id] != 1 {
			err = also(err, "trigger %s has %d runs", id, runs[id])
		}
	}
	return err
}

type stepOfRun struct {
	run  string
	step int
}

// actsOfSteps counts the traces. One that names no run is of its trigger's.
func (r Record) actsOfSteps() map[stepOfRun]int {
	runOf := map[string]string{}
	for name, run := range r.Final() {
		if !run.IsResume() {
			runOf[run.Spec.Payload.ID] = name
		}
	}
	acts := map[stepOfRun]int{}
	for _, act := range r.Acts {
		acts[stepOfRun{cmp.Or(act.Run, runOf[act.ID]), act.Step}]++
	}
	return acts
}

// actedOnce also wants a trace of each attempt that is on record as done.
func actedOnce(r Record) (err error) {
	acts := r.actsOfSteps()
	for name, run := range r.Final() {
		for _, step := range r.SOPs[run.Spec.SOP].Acting {
			attempts := run.attemptsAt(step)
			done := 0
			for _, result := range attempts {
				if result.completed() {
					done++
				}
			}
			if n := acts[stepOfRun{name, step}]; n > len(attempts) || n < done {
				err = also(err, "step %d of %s acted %d times in %d attempts, of which %d completed", step, name, n, len(attempts), done)
			}
		}
	}
	return err
}

// gatesHeld wants an approval with its quorum for each attempt at the gated step.
func gatesHeld(r Record) error {
	granted := map[string]map[string]bool{}
	for _, w := range r.History {
		rules := r.SOPs[w.Spec.SOP]
		if !w.isRun() {
			approvers := map[string]bool{}
			for _, vote := range w.Spec.Votes {
				if vote.Decision == "approve" && slices.Contains(rules.Members, vote.User) {
					approvers[vote.User] = true
				}
			}
			if granted[w.Spec.Run] == nil {
				granted[w.Spec.Run] = map[string]bool{}
			}
			if len(approvers) >= rules.Quorum {
				granted[w.Spec.Run][w.Metadata.Name] = true
			}
			continue
		}
		attempts := 0
		if w.Status.CurrentStep == rules.Gated && w.Status.Attempt.StartedAt != nil {
			attempts++
		}
		for _, result := range w.Status.Steps {
			if result.Number == rules.Gated {
				attempts++
			}
		}
		if n := len(granted[w.Metadata.Name]); attempts > n {
			return fmt.Errorf("%s has made %d attempts at its gated step, with %d approvals that had their quorum", w.Metadata.Name, attempts, n)
		}
	}
	return nil
}

func limitsHeld(r Record) error {
	holders := map[string]map[string]bool{}
	hold := func(lane string, w Write, holds bool, limit int) error {
		if holders[lane] == nil {
			holders[lane] = map[string]bool{}
		}
		if holders[lane][w.Metadata.Name] = true; !holds {
			delete(holders[lane], w.Metadata.Name)
		}
		if len(holders[lane]) > limit {
			return fmt.Errorf("%s has %v at once, and the limit is %d", lane, holders[lane], limit)
		}
		return nil
	}
	for _, w := range r.History {
		if rules, running := r.SOPs[w.Spec.SOP], w.Status.Phase == "Running"; w.isRun() {
			inFlight := w.Status.StartedAt != nil && !w.Ended()
			if err := errors.Join(hold("the namespace", w, running, r.Total), hold(w.lane(), w, running || rules.Hold && inFlight, rules.Limit)); err != nil {
				return err
			}
		}
	}
	return nil
}

// orderHeld is for lanes with one slot: with more, two admissions may be stored in either order.
// A run is ahead if it was both stamped and stored first.
func orderHeld(r Record) error {
	waiting := map[string][]Write{}
	known := map[string]bool{}
	for _, w := range r.History {
		if !w.isRun() || r.SOPs[w.Spec.SOP].Limit != 1 {
			continue
		}
		if !known[w.Metadata.Name] {
			known[w.Metadata.Name], waiting[w.lane()] = true, append(waiting[w.lane()], w)
		}
		line := waiting[w.lane()]
		place := slices.IndexFunc(line, func(other Write) bool { return other.Metadata.Name == w.Metadata.Name })
		if place < 0 || w.Status.StartedAt == nil && !w.Ended() && !w.Spec.Cancel {
			continue
		}
		for _, ahead := range line[:place] {
			if w.Status.StartedAt != nil && ahead.Spec.QueuedAt.Before(w.Spec.QueuedAt) {
				return fmt.Errorf("%s started before %s", w.Metadata.Name, ahead.Metadata.Name)
			}
		}
		waiting[w.lane()] = slices.Delete(line, place, place+1)
	}
	return nil
}

// NoneStuck names the runs that have neither ended nor been left at their gate.
func NoneStuck(r Record) (err error) {
	for name, run := range r.Final() {
		waits := run.Status.Phase == "WaitingApproval" && run.Status.Reason != "" && r.Unanswered[run.Spec.Payload.ID]
		if !run.Ended() && !waits {
			err = also(err, "%s stays %q, with the reason %q", name, run.Status.Phase, run.Status.Reason)
		}
	}
	return err
}
