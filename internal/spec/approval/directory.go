// Package approval says whose vote counts at a gate, how many are needed, and
// for how long they are waited for. It is pure.
package approval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

const defaultTimeoutSeconds = 300

// Directory is the groups, policies and people that hold in one namespace.
type Directory struct {
	local, central v1alpha1.SOPConfigSpec
	voters         voters
}

// NewDirectory takes the configuration of a namespace, and that of the operator's own.
func NewDirectory(local, central v1alpha1.SOPConfigSpec) Directory {
	d := Directory{local: local, central: central, voters: voters{}}
	d.voters.add(central)
	d.voters.add(local)
	return d
}

// Config returns the namespace's own configuration.
func (d Directory) Config() v1alpha1.SOPConfigSpec { return d.local }

// Policies names the policies that hold in the namespace.
func (d Directory) Policies() []string {
	names := slices.Collect(maps.Keys(d.local.Approval.Policies))
	for name, policy := range d.central.Approval.Policies {
		if policy.Shared {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// RulesAt returns the rules at one of a run's gates.
func (d Directory) RulesAt(run *v1alpha1.SOPRun, gate *v1alpha1.Gate) Rules {
	step := &run.Status.Definition.Steps[gate.Step-1]
	rules := d.Rules(run.Status.PolicyOf(gate), definition.IsCheckpoint(step) && !gate.Added)
	if gate.SharedPolicy && !rules.Shared {
		// Nothing of a local policy of that name may apply: not its members, its routes or its timeout.
		rules = NewDirectory(v1alpha1.SOPConfigSpec{}, v1alpha1.SOPConfigSpec{}).Rules(rules.Policy, true)
		rules.Blocked = fmt.Errorf("the gate is blocked: it opened under the shared policy %q, "+
			"which is not configured as shared any more", rules.Policy)
		return rules
	}
	if gate.Resumes && rules.OnTimeout == v1alpha1.TimeoutAutoApprove {
		// Or a denial could be undone by resuming the run, and waiting.
		rules.OnTimeout = v1alpha1.TimeoutEscalate
	}
	rules.escalated = gate.TimedOut
	if rules.written.PreventSelfApproval {
		d.excludeRequesters(&rules, run)
	}
	return rules
}

func (d Directory) excludeRequesters(rules *Rules, run *v1alpha1.SOPRun) {
	for _, requester := range run.Requesters() {
		request := v1alpha1.SOPRunSpec{Requester: requester.Name, Trigger: v1alpha1.RunTrigger{Source: requester.Source}}
		byHand := cmp.Or(requester.Source, v1alpha1.SourceManual) == v1alpha1.SourceManual
		switch {
		case requester.Name != "":
			rules.requesters = append(rules.requesters, d.voters.of(RequesterOf(&request).member()))
		case byHand && rules.Blocked == nil:
			rules.Blocked = fmt.Errorf("the gate is blocked: the policy %q prevents self-approval, "+
				"and the run does not say who created it", rules.Policy)
		}
	}
}

// Rules returns the rules of a gate or checkpoint that names a policy, or none.
func (d Directory) Rules(name string, checkpoint bool) Rules {
	config := d.local.Approval
	policy, known := config.Policies[name]
	if shared := d.central.Approval.Policies[name]; shared.Shared {
		policy, known = shared, true
	}
	if name == "" {
		policy, known = v1alpha1.ApprovalPolicy{}, true
	}
	rules := Rules{
		Policy: name, Quorum: max(policy.Quorum, 1), RequestRoute: policy.RequestRoute, EscalationRoute: policy.EscalationRoute,
		OnTimeout:     cmp.Or(policy.TimeoutAction, config.TimeoutAction, v1alpha1.TimeoutEscalate),
		Shared:        name != "" && d.central.Approval.Policies[name].Shared,
		RequireReason: policy.RequireReason,
		Valid:         time.Duration(policy.ValidSeconds) * time.Second,
		Remind:        time.Duration(policy.RemindSeconds) * time.Second,
		directory:     d,
		written:       policy,
	}
	d.resolveGroups(&rules)
	if !checkpoint || policy.TimeoutSeconds != nil || policy.TimeoutAction != "" {
		rules.Timeout = time.Duration(ptr.Deref(cmp.Or(policy.TimeoutSeconds, config.TimeoutSeconds), defaultTimeoutSeconds)) * time.Second
	}
	if name != "" && rules.OnTimeout == v1alpha1.TimeoutAutoApprove {
		rules.OnTimeout = v1alpha1.TimeoutEscalate
	}
	rules.undefined = !known
	if fault := rules.fault(); fault != nil {
		rules.Blocked = fmt.Errorf("the gate is blocked: the policy %q %w", name, fault)
	}
	return rules
}

// resolveGroups looks up the groups that the rules' policy names.
func (d Directory) resolveGroups(rules *Rules) {
	policy := rules.written
	rules.escalation = d.roster(policy.EscalationGroup, rules.Shared)
	rules.emergency = d.roster(policy.EmergencyGroup, rules.Shared)
	var quorum int32
	for _, requirement := range Requirements(policy) {
		rules.needs = append(rules.needs, need{d.roster(requirement.Group, rules.Shared), requirement.Count})
		quorum += requirement.Count
	}
	switch {
	case len(ptr.Deref(policy.Require, nil)) > 0:
		rules.rule, rules.Quorum = v1alpha1.RuleRequire, quorum
	case policy.RequiredGroup != "":
		rules.rule = v1alpha1.RuleRequiredGroup
	default:
		rules.rule = v1alpha1.RuleAnyone
	}
}

// fault says why no votes could ever satisfy a policy. The text goes on from the policy's name.
func (r Rules) fault() error {
	if r.undefined {
		return errors.New("is not configured")
	}
	if r.rule == v1alpha1.RuleRequire && (r.written.RequiredGroup != "" || r.written.Quorum != 0) {
		return errors.New("has require, which takes the place of requiredGroup and quorum; remove those")
	}
	for _, needed := range r.needs {
		if !needed.known {
			return fmt.Errorf("requires the group %q, which is not configured", needed.name)
		}
	}
	switch reachable := r.AfterTimeout().NewTally().Reachable(); {
	case reachable >= r.Quorum:
		return nil
	case len(r.needs) == 1:
		return fmt.Errorf("can never be satisfied, since its quorum is %d and the group %s has %d who may vote", r.Quorum, r.groupNames(), reachable)
	default:
		return fmt.Errorf("can never be satisfied, since it needs %d different people, and its groups can give only %d", r.Quorum, reachable)
	}
}

// MayReport says why a user may not report a step, or is nil if they may. Only a manual step's policy restricts that.
func (d Directory) MayReport(step *v1alpha1.Step, who Identity) error {
	if step.Kind != v1alpha1.KindManual || step.Policy == "" {
		return nil
	}
	switch rules := d.Rules(step.Policy, false); {
	case rules.undefined:
		return fmt.Errorf("nobody may report the step: the policy %q is not configured", step.Policy)
	case !rules.isRequired(who):
		return fmt.Errorf("%s is not a member of the group %s, which alone may report the step under the policy %q", who, rules.groupNames(), step.Policy)
	}
	return nil
}

// MayStart says why a run's requester may not start its SOP, or is nil if they may. Events start any SOP, unless a person wrote them.
func (d Directory) MayStart(run *v1alpha1.SOPRunSpec, sop *v1alpha1.SOPSpec) error {
	if sop.Runners == "" || run.Parent == nil && run.Requester == "" && cmp.Or(run.Trigger.Source, v1alpha1.SourceManual) != v1alpha1.SourceManual {
		return nil
	}
	runners := d.roster(sop.Runners, false)
	switch {
	case runners.members == nil:
		return fmt.Errorf("nobody may start the SOP %s: its runners, the group %q, is not configured or has no members", run.SOP, sop.Runners)
	case !runners.has(RequesterOf(run)):
		return fmt.Errorf("%s is not a member of the group %q, which alone may start the SOP %s (runners)", cmp.Or(run.Requester, "an unknown requester"), sop.Runners, run.SOP)
	}
	return nil
}

// IsAgent reports whether an identity is an agent's, and not a person's.
func (d Directory) IsAgent(who Identity) bool {
	return who.AsAgent || who.Source == agent || who.Source == User && strings.HasPrefix(who.Name, serviceAccountPrefix) ||
		len(aliasesOf(d.local.Agents, who))+len(aliasesOf(d.central.Agents, who)) > 0
}
