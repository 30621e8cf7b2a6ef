package trigger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/condition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/spec/params"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// Event is something that happened at a source.
type Event struct {
	Source v1alpha1.Source
	Topic  string
	// Payload is the body as it arrived.
	Payload string
}

// event is an Event with its payload read once.
type event struct {
	topic   string
	payload any
}

func (e event) field(path ...string) string {
	value, _ := jsonvalue.Lookup(e.payload, path)
	return jsonvalue.Text(value)
}

// Matcher finds the SOPs that one event starts.
type Matcher struct {
	// Source is the event's.
	Source v1alpha1.Source

	event event
	// text is the payload as it arrived.
	text   string
	isJSON bool
}

// NewMatcher reads an event's payload once, for any number of SOPs.
func NewMatcher(e Event) Matcher {
	payload, err := jsonvalue.Parse(e.Payload)
	return Matcher{event: event{e.Topic, payload}, Source: e.Source, text: e.Payload, isJSON: err == nil}
}

// NewMatcherOfValue is NewMatcher for a caller that has read the payload with jsonvalue.FromInput.
func NewMatcherOfValue(e Event, payload any) Matcher {
	switch payload.(type) {
	case map[string]any, []any:
		return Matcher{event: event{e.Topic, payload}, Source: e.Source, text: e.Payload, isJSON: true}
	default:
		// A string does not say whether it was JSON.
		return NewMatcher(e)
	}
}

// Matches reports whether any of an SOP's triggers matches the event. If none does,
// the error is for a condition that could not be evaluated.
func (m Matcher) Matches(spec *v1alpha1.SOPSpec) (bool, error) {
	matches := sources[m.Source].matches
	var undecided error
	for i, t := range spec.Triggers {
		if matches == nil || t.Type != m.Source || !matches(t, m.event) {
			continue
		}
		holds, err := m.conditionsHold(t, spec)
		if err != nil {
			undecided = cmp.Or(undecided, fmt.Errorf("trigger %d (%s): %w", i+1, t.Type, err))
		} else if holds {
			return true, nil
		}
	}
	return false, undecided
}

func (m Matcher) conditionsHold(t v1alpha1.Trigger, spec *v1alpha1.SOPSpec) (bool, error) {
	if t.Type == v1alpha1.SourceCron {
		return true, nil
	}
	for _, text := range slices.Concat([]string{t.Condition}, t.Conditions) {
		holds, err := m.holds(text, spec)
		if err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}

func (m Matcher) holds(text string, spec *v1alpha1.SOPSpec) (bool, error) {
	switch {
	case text == "":
		return true, nil
	case binding.SyntaxOf(spec.Format) == binding.Expressions:
		return m.expressionHolds(text, spec.Params)
	default:
		return m.pathHolds(text), nil
	}
}

func (m Matcher) pathHolds(text string) bool {
	c, err := condition.Parse(text)
	word, staysText := jsonvalue.StaysText(m.event.payload, m.text)
	switch {
	case err != nil:
		return false
	case !m.isJSON:
		return c.HoldsForText(m.text)
	case staysText:
		return c.HoldsForText(word) || c.Holds(word)
	default:
		return c.Holds(m.event.payload)
	}
}

func (m Matcher) expressionHolds(text string, declared []v1alpha1.Param) (bool, error) {
	e, err := expression.Compile(text)
	if err != nil {
		return false, err
	}
	data := expression.Data{expression.Trigger: m.payloadOfRun()}
	if e.Uses(expression.Params) {
		data[expression.Params], err = params.Resolve(paramsReadBy(e, declared), nil, m.payloadOfRun())
		if err != nil {
			return false, fmt.Errorf("`%.200s` cannot be evaluated: %w", e.Source, err)
		}
	}
	return e.Holds(data)
}

// payloadOfRun returns the payload as the event's run would have it.
func (m Matcher) payloadOfRun() any {
	if word, staysText := jsonvalue.StaysText(m.event.payload, m.text); staysText {
		return word
	}
	if !m.isJSON && m.text != "" {
		return m.text
	}
	return m.event.payload
}

// paramsReadBy leaves out the other parameters. If one of those is missing, the run fails and says so.
func paramsReadBy(e *expression.Expression, declared []v1alpha1.Param) (read []v1alpha1.Param) {
	for _, param := range declared {
		if e.ReadsParam(param.Name) {
			read = append(read, param)
		}
	}
	return read
}
