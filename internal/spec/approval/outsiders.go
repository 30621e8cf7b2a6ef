package approval

import (
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// Vouched returns a chat sender or a token, by the name that its adapter gives it.
func Vouched(voter string) Identity {
	source, name, _ := strings.Cut(voter, ":")
	if Source(source) != Token {
		source = string(Channel)
	}
	return Identity{Source: Source(source), Name: name}
}

// RequesterOf returns who asked for a run. Only a chat's adapter can give a run its source.
func RequesterOf(run *v1alpha1.SOPRunSpec) Identity {
	if run.Trigger.Source == v1alpha1.SourceChannel && run.Requester != "" {
		return Vouched(run.Requester)
	}
	return Caller(run.Requester, run.RequesterGroups)
}

// String returns an identity as messages name it.
func (i Identity) String() string {
	if i.Source == Token || i.Source == Channel || i.Source == Console {
		return i.member().String()
	}
	return i.Name
}

// Outsiders names the chat senders and tokens among a configuration's groups and people. They vote through adapters.
func Outsiders(config v1alpha1.ApprovalConfig) []string {
	var members []member
	add := func(entries []string) {
		for _, text := range entries {
			members = append(members, parseMember(text))
		}
	}
	for _, entry := range config.Groups {
		add(entry.Members)
	}
	for _, identities := range config.People {
		add(identities)
	}
	return outsiders(members)
}

// SharedOutsiders is Outsiders for those of the policies whose groups are the operator's own namespace's.
func (d Directory) SharedOutsiders(policies []string) []string {
	var members []member
	for _, policy := range policies {
		for _, listed := range d.Rules(policy, false).rosters() {
			if listed.central {
				members = append(members, listed.members...)
			}
		}
	}
	return outsiders(members)
}

func outsiders(members []member) (names []string) {
	for _, m := range members {
		if m = m.single(); (m.source == Token || m.source == Channel) && m.check() == nil {
			names = append(names, m.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isStranger reports whether nothing but an adapter knows of an identity. RBAC keeps such users from a gate without a group, and cannot see these.
func (d Directory) isStranger(who Identity) bool {
	return (who.Source == Token || who.Source == Channel) && !slices.Contains(Outsiders(d.local.Approval), who.String())
}
