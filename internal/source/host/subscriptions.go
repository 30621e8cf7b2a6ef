package host

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// declinedRetry is how soon a subscription that the broker has declined is asked for again.
const declinedRetry = 15 * time.Second

// Subscriptions keeps what a broker holds for an adapter in step with the SOPs. A broker
// remembers it through restarts and cannot be asked, so the adapter's state has the list.
type Subscriptions struct {
	// Wanted turns the triggers' subjects into what to subscribe to, and Serves says which of those a subject depends on.
	Wanted      func(subjects []string) []string
	Serves      func(name, subject string) bool
	Add, Remove func(ctx context.Context, name string) error
}

type subscribed struct {
	Subscriptions []string `json:"subscriptions"`
}

// Keep reports the adapter as connected until ctx ends. What the broker declines for one trigger does not stop the others.
func (s Subscriptions) Keep(ctx context.Context, h *Host) error {
	for granted := map[string]bool{}; ; {
		changed := h.Changed()
		subjects := h.Subjects()
		declined, err := s.change(ctx, h, granted, s.Wanted(slices.Sorted(maps.Keys(subjects))))
		if err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		var again <-chan time.Time
		for _, name := range slices.Sorted(maps.Keys(declined)) {
			again = time.After(declinedRetry)
			for subject := range subjects {
				if s.Serves(name, subject) {
					subjects[subject] = declined[name].Error()
				}
			}
		}
		h.Connected(subjects)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-again:
		}
	}
}

// change removes nothing until all is added, so that no message falls between the two.
func (s Subscriptions) change(ctx context.Context, h *Host, granted map[string]bool, wanted []string) (declined map[string]error, err error) {
	stored, err := Load[subscribed](h)
	if err != nil {
		return nil, err
	}
	stale := slices.DeleteFunc(stored.Subscriptions, func(name string) bool { return slices.Contains(wanted, name) })
	if err := Save(ctx, h, subscribed{slices.Concat(wanted, stale)}); err != nil {
		return nil, err
	}
	declined = map[string]error{}
	for _, name := range wanted {
		if granted[name] {
			continue
		}
		if err := s.Add(ctx, name); err != nil {
			declined[name] = err
		} else {
			granted[name] = true
		}
	}
	if len(declined) > 0 {
		return declined, nil
	}
	// One that cannot be removed stays on the list, for the next time.
	stale = slices.DeleteFunc(stale, func(name string) bool {
		delete(granted, name)
		return s.Remove(ctx, name) == nil
	})
	return nil, Save(ctx, h, subscribed{slices.Concat(wanted, stale)})
}
