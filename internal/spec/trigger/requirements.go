package trigger

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/condition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// requirement is the text that a trigger wants at a path of the payload.
// With another text there, the trigger does not match, and none of its conditions ends in an error.
type requirement struct {
	path []string
	text string
	// syntax says how a value that is missing, or is no string, compares.
	syntax binding.Syntax
}

// requirementsOf returns those that a trigger's selector and conditions spell out, in the order of their evaluation.
func requirementsOf(t v1alpha1.Trigger, syntax binding.Syntax) []requirement {
	if t.Type == v1alpha1.SourceCron {
		return nil
	}
	conditions := slices.Concat([]string{t.Condition}, t.Conditions)
	if syntax == binding.Expressions {
		return slices.Concat(labelRequirements(t), expressionRequirements(conditions))
	}
	return slices.Concat(labelRequirements(t), pathRequirements(conditions))
}

func labelRequirements(t v1alpha1.Trigger) (required []requirement) {
	selector, err := labels.Parse(t.LabelSelector)
	if err != nil || t.Type != v1alpha1.SourceKubernetes {
		return nil
	}
	parts, _ := selector.Requirements()
	for _, part := range parts {
		if text, isExact := selector.RequiresExactMatch(part.Key()); isExact {
			path := []string{"object", "metadata", "labels", part.Key()}
			required = append(required, requirement{path: path, text: text, syntax: binding.Paths})
		}
	}
	return required
}

func pathRequirements(conditions []string) (required []requirement) {
	for _, written := range conditions {
		c, err := condition.Parse(written)
		if text, found := c.EqualText(); err == nil && found {
			required = append(required, requirement{path: c.Path, text: text, syntax: binding.Paths})
		}
	}
	return required
}

// expressionRequirements stops at a condition that could end in an error, since the SOP must be told of that error.
func expressionRequirements(conditions []string) (required []requirement) {
	for _, written := range conditions {
		if written == "" {
			continue
		}
		e, err := expression.Compile(written)
		if err != nil || slices.ContainsFunc(e.Reads, isOutsidePayload) {
			break
		}
		equalities, nothingElse := e.Equalities()
		for _, equality := range equalities {
			next := requirement{path: equality.Path.Keys, text: equality.Text, syntax: binding.Expressions}
			required = append(required, next)
		}
		if !nothingElse {
			break
		}
	}
	return required
}

func isOutsidePayload(path expression.Path) bool { return path.Name != expression.Trigger }

// textAt returns the text that an event has for a requirement. If that is not decisive, only the conditions can tell.
func (m Matcher) textAt(path []string, syntax binding.Syntax) (text string, decisive bool) {
	if syntax == binding.Paths {
		return m.event.field(path...), true
	}
	value, _ := jsonvalue.Lookup(m.payloadOfRun(), path)
	text, decisive = value.(string)
	return text, decisive
}
