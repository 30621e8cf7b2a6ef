// Package engine moves a run through its SOP. It is pure: a run, some events
// and the time go in, and the run's next status comes out. The controller and
// the simulator differ only in where their events come from.
package engine

import (
	"fmt"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// Event is something that happened to a run. One that does not fit the run's
// state changes nothing, so the same event may be applied again and again.
type Event interface {
	apply(*machine)
}

// EffectKind says what an Effect is about.
type EffectKind string

// The kinds of effect.
const (
	GateOpened  EffectKind = "GateOpened"
	Decided     EffectKind = "Decided"
	Emergency   EffectKind = "Emergency"
	TimedOut    EffectKind = "TimedOut"
	StepDelayed EffectKind = "StepDelayed"
	StepFailed  EffectKind = "StepFailed"
	CleaningUp  EffectKind = "CleaningUp"
	RunEnded    EffectKind = "RunEnded"
)

// Effect is news to pass on once the status is stored. What a run needs from
// outside is not an effect but a part of its status, so that it survives a
// restart: see Presentation, Assign and WakeAt.
type Effect struct {
	Kind    EffectKind
	Message string
}

// Apply returns the status of a run after the events. It leaves run as it is.
func Apply(run *v1alpha1.SOPRun, s settings.Settings, now time.Time, events ...Event) (v1alpha1.SOPRunStatus, []Effect) {
	next := *run
	next.Status = *run.Status.DeepCopy()
	m := &machine{
		view:     newView(&next),
		settings: s,
		now:      *v1alpha1.NewTimestamp(now),
		slot:     HoldsSlot(&run.Status),
	}
	for _, event := range events {
		if !m.status.Phase.Finished() {
			event.apply(m)
		}
	}
	m.forgetDecidedVotes()
	m.setConditions()
	return next.Status, m.effects
}

// machine is one call of Apply.
type machine struct {
	*view
	settings settings.Settings
	now      v1alpha1.Timestamp
	// catalog is the latest Catalog event.
	catalog Catalog
	// freezes is the latest Freezes event.
	freezes Freezes
	// slot says that the run may start steps.
	slot bool
	// compared says that the current step's preview script has just printed what was approved.
	compared bool
	// size is the run's stored size, once something has needed it.
	size int
	// report and trace are what the current attempt is being ended with.
	report  *Report
	trace   v1alpha1.Trace
	effects []Effect
}

// messageLength keeps a message within what an Event and a table can hold.
const messageLength = 1000

func sentence(format string, args ...any) string {
	return untrusted.Line(fmt.Sprintf(format, args...), messageLength)
}

func (m *machine) emit(kind EffectKind, format string, args ...any) {
	m.effects = append(m.effects, Effect{kind, sentence(format, args...)})
}

// HoldsSlot reports whether a run executes. One that waits for another run does not.
func HoldsSlot(status *v1alpha1.SOPRunStatus) bool {
	return status.Phase == v1alpha1.RunRunning && !definition.WaitsForRuns(status)
}

func (m *machine) setPhase(phase v1alpha1.RunPhase, reason v1alpha1.Reason, format string, args ...any) {
	m.status.Phase, m.status.Reason, m.status.Message = phase, reason, sentence(format, args...)
	m.slot = HoldsSlot(m.status)
	m.dropPodsIfIdle()
}

// workspaceKept is how long the workspace of a run that can be resumed outlasts it.
const workspaceKept = 24 * time.Hour

func (m *machine) end(phase v1alpha1.RunPhase, reason v1alpha1.Reason, format string, args ...any) {
	m.closeGate(v1alpha1.ApprovalCancelled)
	phase, reason, message := m.afterCleanup(phase, reason, fmt.Sprintf(format, args...))
	if phase == v1alpha1.RunCompleted {
		message += m.noteOnFailedItems()
	}
	m.setPhase(phase, reason, "%s", message)
	m.keepStoppedInput()
	m.status.Attempt, m.status.FinishedAt = nil, new(m.now)
	if m.status.Workspace != "" && Resumable(m.run) == nil {
		m.status.WorkspaceKeptUntil = v1alpha1.NewTimestamp(m.now.Add(workspaceKept))
	}
	m.emit(RunEnded, "%s", m.status.Message)
}

func describe(step *v1alpha1.Step) string {
	return fmt.Sprintf("step %d (%s)", step.Number, untrusted.Clip(step.Title, 100))
}

// current describes the current step. In the run of an item, it has the number that its author knows.
func (m *machine) current() string {
	step := *m.step()
	if item := m.status.Item; item != nil {
		step.Number = item.Step
	}
	return describe(&step)
}
