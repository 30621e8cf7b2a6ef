package main

import (
	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// In the steps, ACTS is the file of traces and SITE the server that writes to it. PROBE is the script in probe.sh.
const (
	again = "- on_failure: retry:2\n"
	wait  = "- capability: wait\n- with: {seconds = 0.2}\n"
	post  = "- capability: http.request\n" +
		"- with: {method = 'POST', url = 'SITE', body = '{{trigger.id}} STEP'}\n" + again
	command = "- capability: shell.exec\n- with: {command = 'echo {{trigger.id}} STEP >>ACTS; sleep 0.8'}\n" + again
	// reserved gives a step to an agent that works only under the policy of the gate.
	reserved = "- agent: deployer\n"
	gate     = "- requires_confirmation: true\n- policy: prod\n"
)

type procedure struct {
	name, header string
	steps        []string
	checker.Rules
	// weight is its share of the triggers.
	weight int
}

var procedures = []procedure{
	{
		name:   "command",
		header: "max_concurrent = 2",
		steps:  []string{command},
		Rules:  checker.Rules{Limit: 2, Acting: []int{1}},
		weight: 1,
	},
	{
		name:   "gated",
		header: "max_concurrent = 3",
		steps:  []string{post, post + gate},
		Rules:  checker.Rules{Limit: 3, Gated: 2, Quorum: 2, Members: members, Acting: []int{1, 2}},
		weight: 3,
	},
	{
		name:   "unlocked",
		header: "max_concurrent = 3",
		steps:  []string{post + gate, post, command + reserved},
		Rules:  checker.Rules{Limit: 3, Gated: 1, Quorum: 2, Members: members, Acting: []int{1, 2, 3}},
		weight: 1,
	},
	{
		name:   "held",
		header: "admission_policy = 'hold'",
		steps:  []string{wait, post},
		Rules:  checker.Rules{Limit: 1, Hold: true, Acting: []int{2}},
		weight: 1,
	},
	{
		name:   "keyed",
		header: "concurrency_key = '{{trigger.key}}'",
		steps:  []string{wait},
		Rules:  checker.Rules{Limit: 1},
		weight: 4,
	},
	{
		name:   "urgent",
		header: "priority = 'high'\nmax_concurrent = 2",
		steps:  []string{"- capability: noop\n", wait},
		Rules:  checker.Rules{Limit: 2},
		weight: 3,
	},
}
