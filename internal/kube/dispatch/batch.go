package dispatch

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// parallelEvents is how many events of a batch are under way at once.
const parallelEvents = 16

// Outcome is what Dispatch returns for an event.
type Outcome struct {
	Runs []string
	Err  error
}

// DispatchAll is Dispatch for events that came together. It calls done, from any goroutine, as each event is finished.
//
// The runs of one SOP are created one after another, in the order of the events. Otherwise a later
// run could take a free slot before an earlier one exists. Events that share no SOP go side by side.
func (d Dispatcher) DispatchAll(
	ctx context.Context, events []Event, sops *Catalog, done func(Event, Outcome),
) []Outcome {
	outcomes := make([]Outcome, len(events))
	// latest has, for each SOP, a channel that is closed when its latest event so far is finished.
	latest := map[string]chan struct{}{}
	var group errgroup.Group
	group.SetLimit(parallelEvents)
	for i, e := range events {
		runs, err := d.runsFor(e, sops)
		finished := make(chan struct{})
		var earlier []chan struct{}
		for _, run := range runs {
			if previous := latest[run.Spec.SOP]; previous != nil {
				earlier = append(earlier, previous)
			}
			latest[run.Spec.SOP] = finished
		}
		group.Go(func() error {
			defer close(finished)
			for _, previous := range earlier {
				<-previous
			}
			outcome := Outcome{Err: err}
			if err == nil {
				outcome.Runs, outcome.Err = d.create(ctx, runs)
			}
			outcomes[i] = outcome
			done(e, outcome)
			return nil
		})
	}
	_ = group.Wait() // The errors are in the outcomes.
	return outcomes
}
