package approval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// Blocked says why nobody can get a run past a step of a resolved SOP, or is nil if someone can.
func (d Directory) Blocked(spec *v1alpha1.SOPSpec, step *v1alpha1.Step) error {
	switch rules := d.Rules(step.Policy, false); {
	case definition.Gated(spec, step):
		return rules.Blocked
	case rules.undefined || len(rules.needs) > 0 && membersOf(rules.required()) == nil:
		return fmt.Errorf("nobody may report it: the policy %q, or its group, is not configured", step.Policy)
	}
	return nil
}

// BlockedSteps is Blocked for each step.
func (d Directory) BlockedSteps(spec v1alpha1.SOPSpec) (problems []string) {
	for i := range spec.Steps {
		if err := d.Blocked(&spec, &spec.Steps[i]); err != nil {
			problems = append(problems, fmt.Sprintf("step %d: %v", i+1, err))
		}
	}
	return problems
}

// Unstartable says why nobody can start an SOP by hand, if that is so.
func (d Directory) Unstartable(spec v1alpha1.SOPSpec) []string {
	if spec.Runners == "" || d.roster(spec.Runners, false).members != nil {
		return nil
	}
	return []string{fmt.Sprintf("runners: the group %q is not configured or has no members, so nobody can start the SOP by hand", spec.Runners)}
}

// Warnings names the namespace's approval settings that will not do what they
// seem to say. isCentral says that it is the operator's own.
func (d Directory) Warnings(isCentral bool) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	inEffect := func(what, name string, shared, sharedCentrally bool) bool {
		switch {
		case isCentral:
		case sharedCentrally:
			warn("%s %q is ignored: a shared one of that name holds in every namespace", what, name)
			return false
		case shared:
			warn("%s %q holds only here: shared has effect only in the operator's own namespace", what, name)
		}
		return true
	}
	// An entry is named by its position, since it may be a token where a hash should be.
	checkEntries := func(what, name string, entries []string) {
		for i, text := range entries {
			if err := parseMember(text).check(); err != nil {
				warn("entry %d of %s %q matches nobody as meant: %v", i+1, what, name, err)
			}
		}
	}

	config := d.local.Approval
	for _, name := range slices.Sorted(maps.Keys(config.People)) {
		checkEntries("the person", name, config.People[name])
		if slices.ContainsFunc(config.People[name], func(text string) bool { return parseMember(text).isCrowd() }) {
			warn("the person %q lists a group, which is no identity and links nothing", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Groups)) {
		if inEffect("the group", name, config.Groups[name].Shared, d.central.Approval.Groups[name].Shared) {
			checkEntries("the group", name, config.Groups[name].Members)
		}
		if isCentral && d.isOffered(name) && slices.ContainsFunc(config.Groups[name].Members, func(text string) bool { return parseMember(text).source == Channel }) {
			warn("the group %q holds in every namespace and has a chat sender, for whom each namespace's own channel of that name can speak", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Policies)) {
		policy := config.Policies[name]
		if !inEffect("the policy", name, policy.Shared, d.central.Approval.Policies[name].Shared) {
			continue
		}
		rules := d.Rules(name, false)
		if rules.Blocked != nil {
			warn("%v", rules.Blocked)
		}
		if policy.TimeoutAction == v1alpha1.TimeoutAutoApprove {
			warn("the policy %q escalates on a timeout: a gate with a policy is never auto-approved", name)
		}
		for _, problem := range rules.idleSettings() {
			warn("the policy %q: %s", name, problem)
		}
		if unlinked := rules.unlinked(); len(unlinked) > 0 {
			warn("under the policy %q one person may count as two, or approve their own run: %s is not linked to anyone in approval.people",
				name, strings.Join(unlinked, ", "))
		}
	}
	return append(warnings, WiderGrants(config)...)
}

// unlinked names the chat senders, tokens and people at the console that could be a second identity
// of another member, or of the requester.
func (r Rules) unlinked() (names []string) {
	members := membersOf(r.rosters())
	if !r.written.PreventSelfApproval && (r.Quorum < 2 || len(members) < 2) {
		return nil
	}
	for _, m := range members {
		identity := m.single()
		isUnlinked := (identity.source == Token || identity.source == Channel) && r.directory.voters.of(identity) == identity
		if m.isOfConsole() {
			isUnlinked = r.mayCountTwice(m, members)
		}
		if isUnlinked && m.check() == nil {
			names = append(names, m.String())
		}
	}
	return names
}

// isOffered reports whether a group of the operator's own namespace holds in others.
func (d Directory) isOffered(group string) bool {
	for _, policy := range d.central.Approval.Policies {
		if policy.Shared && slices.Contains(groupsOf(policy), group) {
			return true
		}
	}
	return d.central.Approval.Groups[group].Shared
}

// idleSettings names the settings of a policy that have no effect as they stand.
func (r Rules) idleSettings() (problems []string) {
	if r.escalation.name != "" && !r.escalation.known {
		problems = append(problems, fmt.Sprintf("its escalationGroup, %q, is not configured", r.escalation.name))
	}
	if r.escalation.name != "" && (r.Timeout == 0 || r.OnTimeout != v1alpha1.TimeoutEscalate) {
		problems = append(problems, "its escalationGroup can never vote, because that needs a timeout with the action escalate")
	}
	if r.emergency.name != "" && !r.emergency.known {
		problems = append(problems, fmt.Sprintf("its emergencyGroup, %q, is not configured", r.emergency.name))
	}
	if r.Remind > 0 && r.RequestRoute == "" {
		problems = append(problems, "remindSeconds repeats the notice to requestRoute, and it has none")
	}
	return problems
}
