package approval

import (
	"maps"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// person is the source of the names in approval.people. Nobody votes as one.
const person Source = "person"

// voters knows which identities are one voter. Links only ever merge voters,
// so a namespace that adds its own cannot weaken a shared policy.
type voters map[member]member

// of returns the same value for all identities of one voter.
func (v voters) of(identity member) member {
	// The console and the cluster often know a person by the same e-mail address.
	if identity.source == Console {
		identity.source = User
	}
	for {
		next, linked := v[identity]
		if !linked {
			return identity
		}
		identity = next
	}
}

func (v voters) link(identity, to member) {
	if identity, to = v.of(identity), v.of(to); identity != to {
		v[identity] = to
	}
}

func (v voters) add(config v1alpha1.SOPConfigSpec) {
	for _, alias := range slices.Sorted(maps.Keys(config.Agents)) {
		for _, subject := range config.Agents[alias].Subjects {
			v.link(parseMember(subject).single(), member{agent, alias})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Approval.People)) {
		for _, text := range config.Approval.People[name] {
			identity := parseMember(text)
			v.link(identity.single(), member{person, name})
			if _, isAgent := config.Agents[identity.name]; isAgent && identity.source == bare {
				v.link(member{agent, identity.name}, member{person, name})
			}
		}
	}
}

// aliasesOf returns the agents that an identity is a subject of.
func aliasesOf(agents map[string]v1alpha1.Agent, who Identity) (aliases []string) {
	for alias, entry := range agents {
		if slices.ContainsFunc(entry.Subjects, func(subject string) bool { return parseMember(subject).single() == who.member() }) {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}
