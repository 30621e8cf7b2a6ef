package approval_test

import (
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

func consoleVote(name string, groups ...string) v1alpha1.Vote {
	return v1alpha1.Vote{User: name, Groups: groups, Via: "console", Decision: v1alpha1.DecisionApprove}
}

func TestPeopleAtTheConsoleMatchOnlyTheirOwnKinds(t *testing.T) {
	vouched := consoleVote("console:alice", "console-group:sre")
	lookalike := v1alpha1.Vote{User: "console:alice", Groups: []string{"console-group:sre"}, Decision: v1alpha1.DecisionApprove}
	for member, refusal := range map[string]string{
		"console:alice":           "",
		"console-group:sre":       "",
		"console:bob":             "not a member",
		"alice":                   "not a member",
		"user:alice":              "not a member",
		"user:console:alice":      "not a member",
		"group:sre":               "not a member",
		"group:console-group:sre": "not a member",
	} {
		rules := directory(t, config(`"`+member+`"`, "", ""), "").Rules("p", false)
		want(t, member, rules.Refusal(vouched), refusal)
		if refusal == "" {
			want(t, member+" for a user of the cluster", rules.Refusal(lookalike), "not a member")
		}
	}
}

func TestOnePersonAtTheConsoleAndWithKubectlIsOneVoterAndOneRequester(t *testing.T) {
	const members = `"console-group:sre", "group:sre"`
	const people = `people: {bob: ["console:bob@example.com", "user:oidc:bob"]}`
	d := directory(t, config(members, "quorum: 2, preventSelfApproval: true", people), "")
	for atConsole, inCluster := range map[string]string{"console:alice": "alice", "console:bob@example.com": "oidc:bob"} {
		vouched := consoleVote(atConsole, "console-group:sre")
		own := v1alpha1.Vote{User: inCluster, Groups: []string{"sre"}, Decision: v1alpha1.DecisionApprove}
		if rules := d.Rules("p", false); rules.Voter(vouched) != rules.Voter(own) {
			t.Errorf("%s and %s are two voters", atConsole, inCluster)
		}
		gate := &v1alpha1.Gate{Step: 1}
		want(t, atConsole, d.RulesAt(runBy(inCluster), gate).Refusal(vouched), "their own run")
		want(t, inCluster, d.RulesAt(runBy(atConsole), gate).Refusal(own), "their own run")
		want(t, "another's run", d.RulesAt(runBy("console:carol"), gate).Refusal(vouched), "")
	}
}

func TestAQuorumWarnsWhereAPersonAtTheConsoleMayCountTwice(t *testing.T) {
	for _, test := range []struct{ members, policy, more, unlinked string }{
		{members: `"console:a", "user:b"`, policy: "quorum: 2", unlinked: "console:a"},
		{members: `"console-group:sre", "group:sre"`, policy: "quorum: 2", unlinked: "console-group:sre"},
		{members: `"console:a", "console:b"`, policy: "preventSelfApproval: true", unlinked: "console:a, console:b"},
		{members: `"console:a", "user:b"`, policy: "quorum: 1"},
		{members: `"console:a", "console-group:sre"`, policy: "quorum: 2"},
		{members: `"console:a", "user:a", "user:b"`, policy: "quorum: 2"},
		{members: `"console:a", "user:b"`, policy: "quorum: 2", more: `people: {a: ["console:a", "user:oidc:a"]}`},
	} {
		warnings := strings.Join(directory(t, config(test.members, test.policy, test.more), "").Warnings(false), "\n")
		isRight := warnings == ""
		if test.unlinked != "" {
			isRight = strings.Contains(warnings, ": "+test.unlinked+" is not linked")
		}
		if !isRight {
			t.Errorf("%+v: got the warnings %q", test, warnings)
		}
	}
}
