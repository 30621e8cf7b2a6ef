package approval

import (
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// candidate is someone from whom another approval may come.
type candidate struct {
	voter member
	// entries are the members that stand for them, and options the needs that they may meet.
	entries []member
	options []int
}

// candidates returns those who are listed in the gate's groups, may approve, and have not done so.
func (t *Tally) candidates() (all []candidate) {
	r := t.rules
	note := func(from roster, options ...int) {
		for _, m := range from.members {
			identity := from.identityOf(m)
			voter := r.directory.voters.of(identity)
			if !r.mayEverApprove(m, identity) || t.find(voter) != nil {
				continue
			}
			i := slices.IndexFunc(all, func(c candidate) bool { return c.voter == voter })
			if i < 0 {
				i = len(all)
				all = append(all, candidate{voter: voter})
			}
			all[i].entries = append(all[i].entries, m)
			all[i].options = append(all[i].options, options...)
		}
	}
	for position, needed := range r.needs {
		note(needed.roster, position)
	}
	if r.escalated {
		note(r.escalation, r.allNeeds()...)
	}
	return all
}

func (r Rules) mayEverApprove(m, identity member) bool {
	malformed := m.name == "" || m.source != bare && m.check() != nil
	isRequester := slices.Contains(r.requesters, r.directory.voters.of(identity))
	wrongMode := !m.isCrowd() && r.checkMode(Identity{Source: identity.source, Name: identity.name}) != nil
	return !malformed && !isRequester && !wrongMode
}

// Reachable returns how many approvals would count if all who may still vote did so.
func (t *Tally) Reachable() int32 {
	if len(t.rules.needs) == 0 {
		return t.rules.Quorum
	}
	var listed []candidate
	ofCrowds := map[int]bool{}
	for _, c := range t.candidates() {
		if !c.voter.isCrowd() {
			listed = append(listed, c)
			continue
		}
		for _, option := range c.options {
			ofCrowds[option] = true
		}
	}
	// A crowd may meet its needs alone, which leaves everyone else for the other needs.
	rest := &Tally{rules: t.rules}
	rest.rules.needs = slices.Clone(t.rules.needs)
	var reachable int32
	for position := range ofCrowds {
		reachable += rest.rules.needs[position].count
		rest.rules.needs[position].count = 0
	}
	for _, b := range t.ballots {
		rest.add(b.voter, b.options)
	}
	return reachable + rest.with(listed...).Approvals()
}

// Eligible says whose approval would bring the gate closer to its quorum.
func (t *Tally) Eligible() (names []string) {
	if t.rules.Blocked != nil {
		return nil
	}
	if len(t.rules.needs) == 0 {
		return []string{t.rules.anyone()}
	}
	for _, c := range t.candidates() {
		if t.with(c).Approvals() == t.Approvals() {
			continue
		}
		for _, entry := range c.entries {
			if !slices.Contains(names, entry.String()) {
				names = append(names, entry.String())
			}
		}
	}
	return names
}

// anyone describes who may vote at a gate without a group.
func (r Rules) anyone() string {
	text := "anyone"
	switch r.directory.local.Approval.Mode {
	case v1alpha1.ApprovalByPeople:
		text = "any person"
	case v1alpha1.ApprovalByAgents:
		text = "any agent"
	default:
	}
	text += " who may patch the approval"
	if len(r.requesters) > 0 {
		text += ", but not the requester"
	}
	return text
}
