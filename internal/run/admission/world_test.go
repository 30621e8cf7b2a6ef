package admission_test

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

type failer interface {
	Fatalf(format string, args ...any)
}

// world is a namespace: the runs as they are stored, and an index that follows
// them. The first letter of a run's name is its SOP.
type world struct {
	t       failer
	index   *admission.Index
	sops    map[string]v1alpha1.SOPSpec
	total   int
	now     time.Time
	version int
	// announced is the SOPs as the index was last told of them.
	announced map[string]v1alpha1.SOPSpec
	// runs are in the order of their arrival.
	runs []*v1alpha1.SOPRun
}

func newWorld(t failer, total int, sops map[string]v1alpha1.SOPSpec) *world {
	return &world{t: t, index: admission.NewIndex(), sops: sops, total: total, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

// namespace first tells the index of the SOPs that have changed, as the watch does.
func (w *world) namespace() admission.Namespace {
	for _, sops := range []map[string]v1alpha1.SOPSpec{w.sops, w.announced} {
		for name := range sops {
			_, exists := w.sops[name]
			_, existed := w.announced[name]
			if exists != existed || !reflect.DeepEqual(w.sops[name], w.announced[name]) {
				w.index.RulesChanged(name)
			}
		}
	}
	w.announced = maps.Clone(w.sops)
	return admission.Namespace{Now: w.now, MaxConcurrent: w.total, Rules: func(sop string) (admission.Rules, bool) {
		spec, exists := w.sops[sop]
		return admission.RulesOf(spec), exists
	}}
}

func (w *world) run(name string) *v1alpha1.SOPRun {
	i := slices.IndexFunc(w.runs, func(run *v1alpha1.SOPRun) bool { return run.Name == name })
	if i < 0 {
		w.t.Fatalf("there is no run %s", name)
	}
	return w.runs[i]
}

// write stores a status, and leaves the index to hear of it later.
func (w *world) write(run *v1alpha1.SOPRun, status v1alpha1.SOPRunStatus) {
	w.version++
	run.Status, run.ResourceVersion = status, strconv.Itoa(w.version)
}

// keyOf reads a run's key from its name, which has it after a dot, if its SOP has keys.
func (w *world) keyOf(run *v1alpha1.SOPRun) string {
	if _, key, _ := strings.Cut(run.Name, "."); w.sops[run.Spec.SOP].ConcurrencyKey != "" {
		return key
	}
	return ""
}

func (w *world) arrive(name string) { w.arriveFor(name, nil) }

func (w *world) arriveFor(name string, parent *v1alpha1.Parent) {
	w.now = w.now.Add(time.Millisecond)
	run := &v1alpha1.SOPRun{Spec: v1alpha1.SOPRunSpec{SOP: name[:1], QueuedAt: v1alpha1.NewTimestamp(w.now)}}
	run.Name, run.UID, run.Spec.Parent = name, types.UID(name), parent
	if _, key, ok := strings.Cut(name, "."); ok {
		run.Spec.Payload = jsonvalue.ToField(key)
	}
	w.runs = append(w.runs, run)
	w.write(run, run.Status)
	w.index.Add(run)
}

// enter stores a phase that admission has no say in. Queued is a passed gate.
func (w *world) enter(run *v1alpha1.SOPRun, phase v1alpha1.RunPhase) {
	w.write(run, w.inPhase(run.Status, phase))
	w.index.Update(run)
}

func (w *world) inPhase(status v1alpha1.SOPRunStatus, phase v1alpha1.RunPhase) v1alpha1.SOPRunStatus {
	status.Phase, status.Reason, status.Attempt = phase, "", nil
	if phase.Finished() {
		status.FinishedAt = v1alpha1.NewTimestamp(w.now)
	}
	return status
}

// call has a running run wait for a new one.
func (w *world) call(parent *v1alpha1.SOPRun, child string) {
	status := parent.Status
	status.Attempt = &v1alpha1.Attempt{Number: int32(w.version), Driver: v1alpha1.DriverRun, Child: child}
	w.write(parent, status)
	w.index.Update(parent)
	w.arriveFor(child, &v1alpha1.Parent{UID: parent.UID, Attempt: status.Attempt.Number})
}

func (w *world) remove(run *v1alpha1.SOPRun) {
	w.runs = slices.DeleteFunc(w.runs, func(other *v1alpha1.SOPRun) bool { return other == run })
	w.index.Remove(run.UID)
}

// decide returns the status that a verdict makes, and false if there is none yet.
func (w *world) decide(run *v1alpha1.SOPRun) (v1alpha1.SOPRunStatus, bool) {
	if admission.Replaceable(run) {
		if newer := w.index.Replacement(run, w.namespace()); newer != "" {
			status := w.inPhase(run.Status, v1alpha1.RunCancelled)
			status.Reason, status.ReplacedBy = v1alpha1.ReasonReplaced, newer
			return status, true
		}
	}
	if run.Status.Phase.AtGate() {
		return run.Status, false
	}
	verdict := w.index.Decide(run, w.namespace())
	status := w.inPhase(run.Status, verdict.Phase)
	status.Reason, status.CoalescedInto = verdict.Reason, verdict.Into
	if verdict.Phase == v1alpha1.RunRunning && status.StartedAt == nil {
		status.StartedAt, status.Definition = v1alpha1.NewTimestamp(w.now), new(w.sops[run.Spec.SOP])
		status.ConcurrencyKey = w.keyOf(run)
	}
	return status, verdict.Phase != ""
}

// settle stores the verdicts on the runs that Due names, and on no others, until it names none.
func (w *world) settle() {
	for range 1000 {
		due, _ := w.index.Due(w.namespace())
		if len(due) == 0 {
			return
		}
		for _, name := range due {
			run := w.run(name)
			if status, ok := w.decide(run); ok {
				w.write(run, status)
				w.index.Update(run)
			}
		}
	}
	w.t.Fatalf("Due never comes to rest: %s", w)
}

// String shows the runs that have not completed, as in "a1:Running a2:Queued/Held".
func (w *world) String() string {
	var shown []string
	for _, run := range w.runs {
		if s := run.Status; s.Phase != v1alpha1.RunCompleted {
			shown = append(shown, strings.TrimRight(run.Name+":"+string(s.Phase)+"/"+string(s.Reason)+"/"+s.CoalescedInto, "/"))
		}
	}
	return strings.Join(shown, " ")
}
