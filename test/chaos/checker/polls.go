package checker

import (
	"slices"
)

// Poll are the rules of a step with until or for.
type Poll struct {
	Step int
	// LeastTries is how many requests it takes to complete the step.
	LeastTries int
}

var pollProperties = []Property{
	{"every poll went on for as long as it had to", pollsWentOn, func(r *Record) {
		// Only the first of the same traces stays.
		seen := map[Act]bool{}
		r.Acts = slices.DeleteFunc(r.Acts, func(a Act) bool {
			isRepeat := seen[a]
			seen[a] = true
			return isRepeat
		})
	}},
	{"no poll made a try that is not on record, unless its Pod was lost", triesCounted, func(r *Record) {
		r.Acts = slices.Concat(r.Acts, r.Acts)
	}},
}

// completedPoll is a step with until or for that a run has itself completed.
type completedPoll struct {
	Poll
	run string
	// tries is what the run says, and traces what the server has seen.
	tries, traces int
	// interrupted says that a Pod was lost or an attempt failed, so that some tries may not have been counted.
	interrupted bool
}

func (r Record) completedPolls() (polls []completedPoll) {
	interrupted := map[stepOfRun]bool{}
	for _, w := range r.History {
		if w.Status.Attempt.LostPods > 0 {
			interrupted[stepOfRun{w.Metadata.Name, w.Status.CurrentStep}] = true
		}
	}
	acts := r.actsOfSteps()
	for name, run := range r.Final() {
		for _, poll := range r.SOPs[run.Spec.SOP].Polls {
			key := stepOfRun{name, poll.Step}
			results := run.attemptsAt(poll.Step)
			if i := slices.IndexFunc(results, StepResult.completed); i >= 0 {
				polls = append(polls, completedPoll{
					Poll:        poll,
					run:         name,
					tries:       results[i].Tries,
					traces:      acts[key],
					interrupted: interrupted[key] || len(results) > 1,
				})
			}
		}
	}
	return polls
}

func pollsWentOn(r Record) (err error) {
	for _, poll := range r.completedPolls() {
		if poll.traces < poll.LeastTries {
			err = also(err, "step %d of %s completed after %d requests, and needs %d", poll.Step, poll.run, poll.traces, poll.LeastTries)
		}
	}
	return err
}

func triesCounted(r Record) (err error) {
	for _, poll := range r.completedPolls() {
		if !poll.interrupted && poll.traces > poll.tries {
			err = also(err, "step %d of %s made %d requests in %d tries", poll.Step, poll.run, poll.traces, poll.tries)
		}
	}
	return err
}
