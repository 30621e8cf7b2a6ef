// Package dispatch turns events into runs, for every source. A source may
// acknowledge an event once Dispatch has returned no error, or ErrRefused.
package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/trigger"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// The failures that a source must tell apart. Any other is the API server's, and may pass.
var (
	// ErrRefused is for an event that can never be accepted.
	ErrRefused = errors.New("the event is refused")
	// ErrFull is for one to offer again later.
	ErrFull = errors.New("the event must wait")
)

// The lengths that spec.trigger has room for.
const (
	longestTopic = 4 * limits.KiB
	longestID    = 1 * limits.KiB
)

// Event is something that happened at a source.
type Event struct {
	Source v1alpha1.Source
	// Also is a second type of trigger that the event may match. An SOP with both gets one run.
	Also  v1alpha1.Source
	Topic string
	// ID is the event's identity on its topic, if it has one.
	ID string
	// Payload is the body as it arrived.
	Payload string
	// WithOldObject, if there is one, takes the place of Payload for the SOPs that read an object's earlier state.
	WithOldObject string
	Requester     string
	// ScheduledAt is the slot of a cron trigger.
	ScheduledAt *v1alpha1.Timestamp
	// Happened is set for an event that a service has kept. It starts no SOP that was created after that.
	Happened time.Time

	nonce string
}

// Pinned returns an event that makes the same runs however often it is dispatched, even without an ID.
func (e Event) Pinned() Event {
	if e.ID == "" && e.nonce == "" {
		e.nonce = rand.Text()
	}
	return e
}

// storedID returns the id as spec.trigger has it. The run's name stands for all of it, whatever its length and bytes.
func (e Event) storedID() string { return untrusted.Line(e.ID, int(longestID)) }

// Dispatcher makes the runs of one namespace.
type Dispatcher struct {
	// Client reads from a cache, and Live from the API server.
	Client    client.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Namespace string
	// Scope keeps the ids of one channel apart from those of another.
	Scope string
	// Backlog bounds the queue. It is nil where the admission webhook does that.
	Backlog *Backlog
	// OnConditionError hears of an SOP that an event does not start because a condition could not be evaluated. It may be nil.
	OnConditionError func(*v1alpha1.SOP, error)
}

// RunName returns the name of an event's run. The admission policies keep its form for the operator.
func (d Dispatcher) RunName(e Event, sop string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{d.Scope, string(e.Source), e.Topic, e.ID, e.nonce, sop}))
	return fmt.Sprintf("%s-ev%x", definition.ObjectName(sop), sum[:10])
}

// RunsOfAlert returns the names of the known runs that a firing alert has started. It needs a Backlog.
func (d Dispatcher) RunsOfAlert(e Event) (names []string) {
	for name, sop := range d.Backlog.runsOfAlert(e.storedID()) {
		// The same alert may have come by another path.
		if name == d.RunName(e, sop) {
			names = append(names, name)
		}
	}
	return names
}

// Dispatch makes a run of each of the SOPs that an event matches, and returns their names once all exist.
func (d Dispatcher) Dispatch(ctx context.Context, e Event, sops *Catalog) ([]string, error) {
	runs, err := d.runsFor(e, sops)
	if err != nil {
		return nil, err
	}
	return d.create(ctx, runs)
}

// runsFor returns the runs that an event needs, in the order of their SOPs' names.
func (d Dispatcher) runsFor(e Event, sops *Catalog) (runs []*v1alpha1.SOPRun, err error) {
	e = e.Pinned()
	e.Payload = jsonvalue.WithoutBOM(e.Payload)
	template, payload, err := d.template(e)
	if err != nil {
		return nil, err
	}
	plain := variant{matchers: e.matchers(payload), template: template}
	withOldObject := d.withOldObject(e, plain)
	// The earlier state changes nothing for the SOPs that do not name it, so one search finds them all.
	for _, position := range sops.index.Candidates(withOldObject.matchers...) {
		sop := sops.entries[position]
		if !e.Happened.IsZero() && sop.CreationTimestamp.After(e.Happened) {
			continue
		}
		seen := plain
		if sop.readsOldObject {
			seen = withOldObject
		}
		if source, matches := d.match(seen.matchers, sop.SOP); matches {
			seen.template.Spec.Trigger.Source = source
			runs = append(runs, d.runOf(seen.template, e, sop.Name))
		}
	}
	return runs, nil
}

// variant is an event as some of the SOPs see it.
type variant struct {
	matchers []trigger.Matcher
	template *v1alpha1.SOPRun
}

// withOldObject returns the variant that has the earlier state. If a run has no room for
// both states, only the conditions see the earlier one, so that the event is not refused for it.
func (d Dispatcher) withOldObject(e Event, plain variant) variant {
	if e.WithOldObject == "" {
		return plain
	}
	e.Payload = e.WithOldObject
	template, payload, err := d.template(e)
	if err != nil {
		template = plain.template
	}
	return variant{matchers: e.matchers(payload), template: template}
}

// matchers returns one for each type of trigger that an event may match. payload is its value, or nil if not known.
func (e Event) matchers(payload any) []trigger.Matcher {
	first := trigger.NewMatcherOfValue(trigger.Event{Source: e.Source, Topic: e.Topic, Payload: e.Payload}, payload)
	if e.Also == "" {
		return []trigger.Matcher{first}
	}
	second := first
	second.Source = e.Also
	return []trigger.Matcher{first, second}
}

// match returns the type of the trigger by which an event starts an SOP, if it does.
func (d Dispatcher) match(matchers []trigger.Matcher, sop *v1alpha1.SOP) (v1alpha1.Source, bool) {
	var undecided error
	for _, matcher := range matchers {
		matches, err := matcher.Matches(&sop.Spec)
		if matches {
			return matcher.Source, true
		}
		undecided = cmp.Or(undecided, err)
	}
	if undecided != nil && d.OnConditionError != nil {
		d.OnConditionError(sop, undecided)
	}
	return "", false
}

// Start is Dispatch for an event that is meant for one SOP.
func (d Dispatcher) Start(ctx context.Context, e Event, sop string) ([]string, error) {
	template, _, err := d.template(e)
	if err != nil {
		return nil, err
	}
	return d.create(ctx, []*v1alpha1.SOPRun{d.runOf(template, e.Pinned(), sop)})
}

// template returns what an event's runs have in common, and the value of its payload.
func (d Dispatcher) template(e Event) (*v1alpha1.SOPRun, any, error) {
	run := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, ManagedFields: apiclient.Untracked()},
		Spec: v1alpha1.SOPRunSpec{
			QueuedAt: v1alpha1.NewTimestamp(d.Clock.Now()), Requester: e.Requester,
			Trigger: v1alpha1.RunTrigger{Source: e.Source, Topic: e.Topic, ID: e.storedID(), ScheduledAt: e.ScheduledAt},
		},
	}
	payload, err := jsonvalue.FromInput("the payload", e.Payload, limits.Payload)
	if e.Payload != "" && err == nil {
		run.Spec.Payload = jsonvalue.ToField(payload)
	}
	if !utf8.ValidString(e.Topic) {
		err = errors.New("the topic is not UTF-8 text")
	}
	if err := cmp.Or(err, longestTopic.Check("the topic", len(e.Topic)), engine.CheckNew(run)); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return run, payload, nil
}

func (d Dispatcher) runOf(template *v1alpha1.SOPRun, e Event, sop string) *v1alpha1.SOPRun {
	run := template.DeepCopy()
	run.Name, run.Spec.SOP, run.Labels = d.RunName(e, sop), sop, map[string]string{v1alpha1.LabelSOP: definition.ObjectName(sop)}
	return run
}

// create makes all the runs or, if one has no room, none: an event without an id would repeat the others when it comes again.
func (d Dispatcher) create(ctx context.Context, runs []*v1alpha1.SOPRun) ([]string, error) {
	names := []string{}
	for _, run := range runs {
		names = append(names, run.Name)
	}
	if d.Backlog != nil && len(runs) > 0 {
		s, err := sopconfig.Settings(ctx, d.Client, d.Namespace)
		if err == nil {
			runs, err = d.Backlog.reserve(runs, s, d.Clock.Now())
		}
		if err != nil {
			return nil, err
		}
	}
	for i, run := range runs {
		err := d.Client.Create(ctx, run)
		// The admission webhook answers before the API server looks for the name.
		if apierrors.IsTooManyRequests(err) && d.Live.Get(ctx, client.ObjectKeyFromObject(run), &v1alpha1.SOPRun{}) == nil {
			continue
		}
		if client.IgnoreAlreadyExists(err) != nil {
			d.Backlog.release(runs[i:])
			return nil, classify(err)
		}
	}
	return names, nil
}

// classify calls nothing a refusal that an admin could mend, such as a quota or a missing right.
func classify(err error) error {
	switch {
	case apierrors.IsTooManyRequests(err):
		return fmt.Errorf("%w: %s", ErrFull, apiclient.Refusal(err))
	case apierrors.IsRequestEntityTooLargeError(err):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return fmt.Errorf("creating the run: %w", err)
}
