package console

import (
	"maps"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
)

// groupProgress says how far one group of a policy has come.
type groupProgress struct {
	Name      string
	Approvers []string
	Missing   int32
}

// progressOfGroups returns the groups of an open gate by name. It is empty unless the policy has require.
func progressOfGroups(run *v1alpha1.SOPRun, a *v1alpha1.SOPApproval) (groups []groupProgress) {
	if len(a.Status.Missing) == 0 {
		return nil
	}
	byName := map[string]groupProgress{}
	for _, requirement := range a.Status.Missing {
		byName[requirement.Group] = groupProgress{Name: requirement.Group, Missing: requirement.Count}
	}
	for _, vote := range engine.OpenGate(&run.Status).Votes {
		name := groupOfVote(run, vote)
		if name == "" {
			continue
		}
		group := byName[name]
		group.Name = name
		group.Approvers = append(group.Approvers, vote.User)
		byName[name] = group
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, byName[name])
	}
	return groups
}

// groupOfVote returns the group for which the ledger counts a vote, or nothing.
// The entry of an emergency approval may name the emergency group, which is none of those that must approve.
func groupOfVote(run *v1alpha1.SOPRun, vote v1alpha1.SeenVote) string {
	if !vote.Recorded || vote.Expired || vote.Emergency || !approval.Approves(vote.Decision) {
		return ""
	}
	for _, entry := range slices.Backward(run.Status.Ledger) {
		if entry.By == vote.User && !entry.Emergency {
			return entry.Group
		}
	}
	return ""
}
