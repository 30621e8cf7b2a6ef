package approval

import (
	"slices"
	"strings"
)

// ConsoleUser returns the name that RBAC and the record have for a person whom the hosted console vouches for.
func ConsoleUser(name string) string { return member{Console, name}.String() }

// ConsoleGroup is ConsoleUser for one of their groups.
func ConsoleGroup(name string) string { return member{consoleGroup, name}.String() }

// IsConsoleUser reports whether a name is one that ConsoleUser returns.
func IsConsoleUser(name string) bool { return strings.HasPrefix(name, ConsoleUser("")) }

// IsConsoleGroup reports whether a name is one that ConsoleGroup returns.
func IsConsoleGroup(name string) bool { return strings.HasPrefix(name, ConsoleGroup("")) }

// Caller returns who has started a run or reported a step, from the name and the groups on its record.
// The admission policies let no user of the cluster write under a name of the console's.
func Caller(name string, groups []string) Identity {
	if atIssuer, isVouched := strings.CutPrefix(name, ConsoleUser("")); isVouched {
		return Identity{Source: Console, Name: atIssuer, Groups: groups}
	}
	return Identity{Source: User, Name: name, Groups: groups}
}

func (m member) isOfConsole() bool { return m.source == Console || m.source == consoleGroup }

// mayCountTwice reports whether a member of the console's could also act under a name that is not known to be theirs.
func (r Rules) mayCountTwice(m member, members []member) bool {
	voters := r.directory.voters
	if m.source == Console {
		isSameVoter := func(other member) bool { return !other.isOfConsole() && voters.of(other.single()) == voters.of(m) }
		if voters.of(m).source != User || slices.ContainsFunc(members, isSameVoter) {
			return false
		}
	}
	// The issuer has one name for each person, so its people alone cannot count twice. A requester may use kubectl.
	hasOtherKinds := slices.ContainsFunc(members, func(other member) bool { return !other.isOfConsole() })
	return hasOtherKinds || r.written.PreventSelfApproval
}
