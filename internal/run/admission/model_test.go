package admission_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// census counts stored runs, with no help from the index.
type census struct{ executing, parked, inFlight int }

func calling(run *v1alpha1.SOPRun) bool { return run.Status.Attempt != nil }

func (w *world) census(counts func(*v1alpha1.SOPRun) bool) (c census) {
	for _, run := range w.runs {
		s := run.Status
		if !counts(run) || s.StartedAt == nil || s.Phase.Finished() || s.Phase == v1alpha1.RunPending {
			continue
		}
		if c.inFlight++; s.Phase == v1alpha1.RunRunning && !calling(run) {
			c.executing++
		} else if s.Phase.AtGate() {
			c.parked++
		}
	}
	return c
}

func all(*v1alpha1.SOPRun) bool { return true }

func (w *world) sameQueue(run *v1alpha1.SOPRun) func(*v1alpha1.SOPRun) bool {
	return func(other *v1alpha1.SOPRun) bool {
		return other.Spec.SOP == run.Spec.SOP && w.keyOf(other) == w.keyOf(run)
	}
}

func (w *world) rivalOf(run *v1alpha1.SOPRun) func(*v1alpha1.SOPRun) bool {
	return func(other *v1alpha1.SOPRun) bool {
		group, a, b := w.sops[run.Spec.SOP].ConcurrencyGroup, w.keyOf(run), w.keyOf(other)
		return other.Spec.SOP != run.Spec.SOP && group != "" && w.sops[other.Spec.SOP].ConcurrencyGroup == group && (a == b || a == "" || b == "")
	}
}

func oneAtATime(spec v1alpha1.SOPSpec) bool {
	return spec.AdmissionPolicy != v1alpha1.AdmitParallel && spec.AdmissionPolicy != v1alpha1.AdmitDrop
}

func (w *world) checkLimits() {
	if w.census(all).executing > w.total {
		w.t.Fatalf("over the namespace's total: %s", w)
	}
	for _, run := range w.runs {
		if run.Status.StartedAt == nil || run.Status.Phase.Finished() {
			continue
		}
		spec, queue := w.sops[run.Spec.SOP], w.census(w.sameQueue(run))
		if queue.executing > int(spec.MaxConcurrent) || oneAtATime(spec) && queue.inFlight > 1 {
			w.t.Fatalf("over the limit for the key of %s: %s", run.Name, w)
		}
		if queue.inFlight > 0 && w.census(w.rivalOf(run)).inFlight > 0 {
			w.t.Fatalf("two SOPs of a group are in flight for the key of %s: %s", run.Name, w)
		}
	}
}

func (w *world) resting(run *v1alpha1.SOPRun) bool {
	spec := w.sops[run.Spec.SOP]
	return spec.Suspend || w.now.Before(w.index.Ends(run.Spec.SOP, time.Time{})[w.keyOf(run)].Add(time.Duration(spec.CooldownSeconds)*time.Second))
}

// overtakes reports whether a run of the group waits that comes before this one.
func (w *world) overtakes(run *v1alpha1.SOPRun) bool {
	rank := func(run *v1alpha1.SOPRun) int {
		return slices.Index(definition.Priorities, w.sops[run.Spec.SOP].Priority)
	}
	return slices.ContainsFunc(w.runs, func(other *v1alpha1.SOPRun) bool {
		waits := other.Status.Phase == v1alpha1.RunQueued && other.Status.StartedAt == nil && !w.resting(other)
		return waits && w.rivalOf(run)(other) && (rank(other) > rank(run) || rank(other) == rank(run) && other.Spec.QueuedAt.Time.Before(run.Spec.QueuedAt.Time))
	})
}

// couldGoOn restates the rules for a run that waits, in a world at rest.
func (w *world) couldGoOn(run *v1alpha1.SOPRun) bool {
	spec, queue := w.sops[run.Spec.SOP], w.census(w.sameQueue(run))
	slot := w.census(all).executing < w.total && queue.executing < int(spec.MaxConcurrent)
	head := w.runs[slices.IndexFunc(w.runs, func(other *v1alpha1.SOPRun) bool {
		return other == run || w.sameQueue(run)(other) && other.Status.Phase == v1alpha1.RunQueued && other.Status.StartedAt == nil
	})]
	switch parked := w.census(func(other *v1alpha1.SOPRun) bool { return other.Spec.SOP == run.Spec.SOP }).parked; {
	case run.Status.StartedAt != nil:
		return slot
	case head != run || w.resting(run):
		return false
	case spec.AdmissionPolicy == v1alpha1.AdmitDrop:
		return true
	case spec.MaxPendingApprovals > 0 && parked >= int(spec.MaxPendingApprovals):
		return false
	case oneAtATime(spec) && queue.inFlight > 0:
		return spec.AdmissionPolicy == v1alpha1.AdmitCoalesce && run.Spec.Parent == nil
	}
	return slot && w.census(w.rivalOf(run)).inFlight == 0 && !w.overtakes(run)
}

// model adds the controller's faults to a world.
type model struct {
	*world
	arrivals int
	// unsure has the runs whose last write reported an error, each as it was
	// before that write. The controller tries them again.
	unsure map[*v1alpha1.SOPRun]*v1alpha1.SOPRun
}

// pick passes over a run that waits for another, except for what can happen in any phase.
func (m *model) pick(t *rapid.T, phases ...v1alpha1.RunPhase) *v1alpha1.SOPRun {
	var names []string
	for _, run := range m.runs {
		if slices.Contains(phases, run.Status.Phase) && (!calling(run) || len(phases) > 3) {
			names = append(names, run.Name)
		}
	}
	if len(names) == 0 {
		t.Skip("no such run")
	}
	return m.run(rapid.SampledFrom(names).Draw(t, "run"))
}

// turn is a reconcile of a run that needs a slot, or whose gate has its votes.
func (m *model) turn(run *v1alpha1.SOPRun, next v1alpha1.RunPhase, lands, answered bool) {
	m.index.Update(run)
	asking := run.DeepCopy()
	if asking.Status.Phase.AtGate() {
		asking.Status.Phase = v1alpha1.RunQueued
	}
	promised := m.unsure[run] != nil
	delete(m.unsure, run)
	status, ok := m.decide(asking)
	if !ok {
		return
	}
	if status.Phase == v1alpha1.RunRunning {
		if run.Status.StartedAt == nil && !promised && m.overtakes(run) && len(m.unsure) == 0 && m.caughtUp() {
			m.t.Fatalf("%s starts ahead of a run of its group: %s", run.Name, m.world)
		}
		// A run's first steps are stored with its admission.
		status = m.inPhase(status, next)
	}
	if lands {
		m.write(run, status)
	}
	if lands && answered {
		m.index.Update(run)
	} else {
		m.unsure[run] = asking
	}
}

// rest retries the failed writes and lets the watch catch up. From then on
// only Due wakes runs, so none may be left that could go on.
func (m *model) rest() {
	for _, run := range m.runs {
		if asked := m.unsure[run]; asked != nil && asked.ResourceVersion == run.ResourceVersion {
			m.turn(run, v1alpha1.RunRunning, true, true)
		}
		m.index.Update(run)
	}
	clear(m.unsure)
	m.settle()
	m.checkStandings()
	if missed := m.index.DueAmongAll(m.namespace()); len(missed) > 0 {
		m.t.Fatalf("Due has passed over %v: %s", missed, m.world)
	}
	for _, run := range m.runs {
		if run.Status.Phase == "" || run.Status.Phase == v1alpha1.RunQueued && m.couldGoOn(run) {
			m.t.Fatalf("%s is left waiting: %s", run.Name, m.world)
		}
		m.checkReplacement(run)
	}
}

func (m *model) checkStandings() {
	if !m.index.StandingsAreCurrent(m.namespace()) {
		m.t.Fatalf("a change has not marked a queue that it bears on: %s", m.world)
	}
}

// checkReplacement restates the policy replace, in a world at rest.
func (w *world) checkReplacement(run *v1alpha1.SOPRun) {
	replaces := w.sops[run.Spec.SOP].AdmissionPolicy == v1alpha1.AdmitReplace && run.Spec.Parent == nil
	if run.Status.ReplacedBy != "" && !replaces {
		w.t.Fatalf("%s was replaced: %s", run.Name, w)
	}
	queued := func(run *v1alpha1.SOPRun) bool {
		return run.Status.Phase == v1alpha1.RunQueued && run.Status.StartedAt == nil
	}
	outdated := slices.ContainsFunc(w.runs, func(other *v1alpha1.SOPRun) bool {
		return w.sameQueue(run)(other) && queued(other) && other.Spec.Parent == nil && other.Spec.QueuedAt.After(run.Spec.QueuedAt.Time)
	})
	if replaces && outdated && (queued(run) || run.Status.Phase.AtGate()) {
		w.t.Fatalf("%s waits, and so does a newer run: %s", run.Name, w)
	}
}

func (m *model) caughtUp() bool {
	return !slices.ContainsFunc(m.runs, func(run *v1alpha1.SOPRun) bool { return !m.index.Current(run) })
}

// drain lets every run do its work, and fails if any is left that never gets its turn.
func (m *model) drain() {
	for name, spec := range m.sops {
		spec.Suspend = false
		m.sops[name] = spec
	}
	open := func(run *v1alpha1.SOPRun) bool {
		return !run.Status.Phase.Finished() && run.Status.Phase != v1alpha1.RunPending
	}
	for rounds := 3*len(m.runs) + 1; rounds > 0 && slices.ContainsFunc(m.runs, open); rounds-- {
		m.now = m.now.Add(time.Minute)
		m.rest()
		m.checkLimits()
		for _, run := range m.runs {
			switch {
			case calling(run):
				if !slices.ContainsFunc(m.runs, func(child *v1alpha1.SOPRun) bool { return child.Name == run.Status.Attempt.Child && open(child) }) {
					m.enter(run, v1alpha1.RunQueued)
				}
			case run.Status.Phase.AtGate():
				m.enter(run, v1alpha1.RunQueued)
			case run.Status.Phase == v1alpha1.RunRunning:
				m.enter(run, v1alpha1.RunCompleted)
			}
		}
	}
	if slices.ContainsFunc(m.runs, open) {
		m.t.Fatalf("runs starve: %s", m.world)
	}
}

var sopSpecs = rapid.Custom(func(t *rapid.T) v1alpha1.SOPSpec {
	return v1alpha1.SOPSpec{
		AdmissionPolicy:     rapid.SampledFrom(definition.AdmissionPolicies).Draw(t, "policy"),
		Priority:            rapid.SampledFrom(definition.Priorities).Draw(t, "priority"),
		MaxConcurrent:       rapid.Int32Range(1, 3).Draw(t, "maxConcurrent"),
		MaxPendingApprovals: rapid.Int32Range(0, 2).Draw(t, "maxPendingApprovals"),
		ConcurrencyKey:      rapid.SampledFrom([]string{"", "{{trigger}}", "{{trigger}}"}).Draw(t, "key"),
		ConcurrencyGroup:    rapid.SampledFrom([]string{"", "g", "g", "h"}).Draw(t, "group"),
		CooldownSeconds:     rapid.SampledFrom([]int32{0, 0, 5}).Draw(t, "cooldown"),
	}
})

func TestLimitsHoldAndNoRunIsForgotten(t *testing.T) {
	// The same cases every time, unless -rapid.seed asks for others.
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	const fresh, queued, running, parked = v1alpha1.RunPhase(""), v1alpha1.RunQueued, v1alpha1.RunRunning, v1alpha1.RunWaitingApproval
	names := rapid.SampledFrom([]string{"a", "b", "c"})
	onward := rapid.SampledFrom([]v1alpha1.RunPhase{running, parked, v1alpha1.RunCompleted, v1alpha1.RunPending})

	rapid.Check(t, func(t *rapid.T) {
		sops := map[string]v1alpha1.SOPSpec{"a": sopSpecs.Draw(t, "a"), "b": sopSpecs.Draw(t, "b"), "c": sopSpecs.Draw(t, "c")}
		m := &model{world: newWorld(t, rapid.IntRange(1, 4).Draw(t, "total"), sops), unsure: map[*v1alpha1.SOPRun]*v1alpha1.SOPRun{}}
		newName := func(t *rapid.T, sop string) string {
			m.arrivals++
			return fmt.Sprint(sop, m.arrivals, ".", rapid.SampledFrom([]string{"x", "y"}).Draw(t, "key"))
		}
		turn := func(phases ...v1alpha1.RunPhase) func(*rapid.T) {
			return func(t *rapid.T) {
				m.turn(m.pick(t, phases...), onward.Draw(t, "phase"), rapid.Bool().Draw(t, "lands"), rapid.Bool().Draw(t, "answered"))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"": func(*rapid.T) { m.checkLimits() },
			"arrive": func(t *rapid.T) {
				for _, sop := range rapid.SliceOfN(names, 1, 4).Draw(t, "sops") {
					m.arrive(newName(t, sop))
				}
			},
			"call":    func(t *rapid.T) { m.call(m.pick(t, running), newName(t, names.Draw(t, "sop"))) },
			"ask":     turn(fresh, queued),
			"approve": turn(parked),
			"move on": func(t *rapid.T) { m.enter(m.pick(t, running), onward.Draw(t, "phase")) },
			"park":    func(t *rapid.T) { m.enter(m.pick(t, running), parked) },
			"cancel":  func(t *rapid.T) { m.enter(m.pick(t, fresh, queued, running, parked), v1alpha1.RunCancelled) },
			"delete":  func(t *rapid.T) { m.remove(m.pick(t, fresh, queued, running, parked, v1alpha1.RunCompleted)) },
			"wait":    func(*rapid.T) { m.now = m.now.Add(3 * time.Second) },
			"rest":    func(*rapid.T) { m.rest() },
			"look":    func(*rapid.T) { m.checkStandings() },
			"prioritize": func(t *rapid.T) {
				name := names.Draw(t, "sop")
				spec := sops[name]
				spec.Priority = rapid.SampledFrom(definition.Priorities).Draw(t, "priority")
				sops[name] = spec
			},
			"suspend": func(t *rapid.T) {
				name := names.Draw(t, "sop")
				spec := sops[name]
				spec.Suspend = !spec.Suspend
				sops[name] = spec
			},
			"restart": func(*rapid.T) {
				m.index = admission.NewIndex()
				for _, run := range slices.Backward(m.runs) {
					m.index.Add(run)
				}
			},
		})
		m.rest()
		m.checkLimits()
		m.drain()

		for _, run := range m.runs {
			m.index.Remove(run.UID)
		}
		for name := range sops {
			m.index.Forget(name)
		}
		if !m.index.Empty() {
			t.Fatalf("the index remembers something of a namespace that is empty")
		}
	})
}
