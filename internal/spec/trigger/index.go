package trigger

import (
	"fmt"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
)

// Key is where an Index keeps one trigger.
type Key struct {
	address      []level
	requirements []requirement
}

// KeysOf returns the keys of an SOP's triggers.
func KeysOf(spec *v1alpha1.SOPSpec) (keys []Key) {
	for _, t := range spec.Triggers {
		keys = append(keys, Key{
			address:      append(exactly(string(t.Type)), addressOf(t)...),
			requirements: requirementsOf(t, binding.SyntaxOf(spec.Format)),
		})
	}
	return keys
}

// Index finds the few SOPs that an event may match, without looking at the others. The zero value is empty.
// It is a tree, which branches first by the levels of an address and then by texts in the payload.
type Index struct{ root node }

type node struct {
	levels map[level]*node
	fields map[string]*fieldBranch
	// sops has those with a key that ends here.
	sops []int
}

// fieldBranch has the triggers that require a text at the same path.
type fieldBranch struct {
	path   []string
	syntax binding.Syntax
	byText map[string]*node
}

// Add takes the keys of an SOP, and a number that stands for it.
func (x *Index) Add(sop int, keys []Key) {
	for _, key := range keys {
		at := &x.root
		for _, next := range key.address {
			at = at.levelChild(next)
			if next.kind == anyRest {
				break
			}
		}
		for _, next := range key.requirements {
			at = at.fieldChild(next)
		}
		at.sops = append(at.sops, sop)
	}
}

func (n *node) levelChild(next level) *node {
	if n.levels == nil {
		n.levels = map[level]*node{}
	}
	if n.levels[next] == nil {
		n.levels[next] = &node{}
	}
	return n.levels[next]
}

func (n *node) fieldChild(next requirement) *node {
	if n.fields == nil {
		n.fields = map[string]*fieldBranch{}
	}
	name := fmt.Sprintf("%v %q", next.syntax, next.path)
	if n.fields[name] == nil {
		n.fields[name] = &fieldBranch{path: next.path, syntax: next.syntax, byText: map[string]*node{}}
	}
	byText := n.fields[name].byText
	if byText[next.text] == nil {
		byText[next.text] = &node{}
	}
	return byText[next.text]
}

// Candidates returns, in order, the numbers of the SOPs for which a matcher may report a match or an error.
func (x *Index) Candidates(matchers ...Matcher) (sops []int) {
	for _, m := range matchers {
		for _, found := range x.find(m) {
			sops = found.appendCandidates(sops, m)
		}
	}
	slices.Sort(sops)
	return slices.Compact(sops)
}

// HasTopic reports whether a webhook or peripheral trigger has a topic, whatever its conditions.
func (x *Index) HasTopic(source v1alpha1.Source, topic string) bool {
	return len(x.find(Matcher{Source: source, event: event{topic: topic}})) > 0
}

// find returns the nodes whose addresses fit an event.
func (x *Index) find(m Matcher) []*node {
	return x.root.appendFitting(nil, append([]string{string(m.Source)}, m.address()...))
}

func (n *node) appendFitting(found []*node, address []string) []*node {
	if rest := n.levels[level{kind: anyRest}]; rest != nil {
		found = append(found, rest)
	}
	if len(address) == 0 {
		return append(found, n)
	}
	for _, next := range []level{{text: address[0]}, {kind: anyLevel}} {
		if child := n.levels[next]; child != nil {
			found = child.appendFitting(found, address[1:])
		}
	}
	return found
}

func (n *node) appendCandidates(sops []int, m Matcher) []int {
	sops = append(sops, n.sops...)
	for _, branch := range n.fields {
		text, decisive := m.textAt(branch.path, branch.syntax)
		if !decisive {
			sops = branch.appendAll(sops)
		} else if child := branch.byText[text]; child != nil {
			sops = child.appendCandidates(sops, m)
		}
	}
	return sops
}

func (b *fieldBranch) appendAll(sops []int) []int {
	for _, child := range b.byText {
		sops = append(sops, child.sops...)
		for _, branch := range child.fields {
			sops = branch.appendAll(sops)
		}
	}
	return sops
}
