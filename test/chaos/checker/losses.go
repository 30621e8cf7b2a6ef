package checker

import (
	"slices"
	"strings"
)

// Loss is a Pod whose node was lost while its command ran. The step has no retry, and its run's lane has one slot.
type Loss struct {
	Pod, Run string
	Step     int
	// Successor is the id of a trigger whose run waited for that slot.
	Successor string
	// HeldUntil is etcd's last revision before someone deleted the Pod by force or abandoned the run.
	HeldUntil int64
}

var lossProperties = []Property{
	{"no attempt on a lost node ran again, and its outcome is unknown", lostAttemptsRanOnce, func(r *Record) {
		r.Acts = append(r.Acts, Act{Run: r.Losses[0].Run, Step: r.Losses[0].Step})
	}},
	{"a lost node's Pod kept its slot until someone gave it up", lostSlotsHeld, func(r *Record) {
		r.Losses[0].HeldUntil = r.History[len(r.History)-1].Revision
	}},
}

func lostAttemptsRanOnce(r Record) (err error) {
	runs := r.Final()
	acts := r.actsOfSteps()
	for _, loss := range r.Losses {
		if n := acts[stepOfRun{loss.Run, loss.Step}]; n != 1 {
			err = also(err, "step %d of %s acted %d times", loss.Step, loss.Run, n)
		}
		run := runs[loss.Run]
		attempts := run.attemptsAt(loss.Step)
		if len(attempts) != 1 || attempts[0].completed() {
			err = also(err, "step %d of %s lost its node, and has the attempts %+v", loss.Step, loss.Run, attempts)
			continue
		}
		// A cancellation that came first is the attempt's error.
		wasStopped := run.Spec.Cancel && run.Status.Reason != "Abandoned"
		if !wasStopped && !strings.Contains(attempts[0].Error, "the outcome is unknown") {
			err = also(err, "step %d of %s lost its node, and failed with %q", loss.Step, loss.Run, attempts[0].Error)
		}
	}
	return err
}

func lostSlotsHeld(r Record) (err error) {
	for _, loss := range r.Losses {
		successorWaited := false
		for _, w := range r.History {
			if w.Revision > loss.HeldUntil {
				break
			}
			isSuccessor := w.Spec.Payload.ID == loss.Successor
			successorWaited = successorWaited || isSuccessor
			if isSuccessor && w.Started() {
				err = also(err, "%s started while %s was on its lost node", w.Metadata.Name, loss.Pod)
			}
			if w.Metadata.Name == loss.Run && w.isPast(loss.Step) {
				err = also(err, "%s went on while %s was on its lost node", loss.Run, loss.Pod)
			}
		}
		if !successorWaited {
			err = also(err, "no run waited for the slot of %s", loss.Run)
		}
	}
	return err
}

func (w Write) isPast(step int) bool {
	return w.Ended() || slices.ContainsFunc(w.Status.Steps, func(s StepResult) bool { return s.Number == step })
}
