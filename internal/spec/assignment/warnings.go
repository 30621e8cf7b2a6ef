package assignment

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/channelkind"
)

var serverName = regexp.MustCompile(`^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$`)

// Warnings names the agents, channels and routes of a configuration that will not work as written.
// policies has the shared ones too.
func Warnings(config v1alpha1.SOPConfigSpec, policies []string) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	checkURL := func(owner, address string) {
		if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			warn("the address of %s does not begin with https:// or http:// and a host", owner)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(config.Agents)) {
		agent := config.Agents[alias]
		if agent.RequiresPolicy != "" && !slices.Contains(policies, agent.RequiresPolicy) {
			warn("the agent %q can never work: it requires the policy %q, which is not configured", alias, agent.RequiresPolicy)
		}
		if obstacle := poolObstacle(agent); obstacle != nil && asksForPool(agent) {
			warn("no Pods wait for the agent %q, in spite of its pool: %v", alias, obstacle)
		}
		if agent.Model != nil {
			checkURL(fmt.Sprintf("the model of the agent %q", alias), agent.Model.BaseURL)
		}
		for _, entry := range slices.Concat(agent.Tools, agent.GatedTools) {
			if len(agent.MCPServers) == 0 && !NamesATool(entry) {
				warn("the agent %q names the tool %q, which does not exist", alias, entry)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(agent.MCPServers)) {
			server, owner := agent.MCPServers[name], fmt.Sprintf("the MCP server %q of the agent %q", name, alias)
			if (len(server.Command) == 0) == (server.URL == "") {
				warn("%s needs one of command and url", owner)
			}
			if !serverName.MatchString(name) {
				warn("the name of %s goes into those of its tools, so use letters, digits, - and single _", owner)
			}
			checkURL(owner, server.URL)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(config.Channels)) {
		channel, kind := config.Channels[key], KindOf(key)
		if kind != v1alpha1.ChannelGit && !slices.Contains(chatKinds, kind) {
			continue
		}
		if check := channelkind.Lookup(kind).CheckSending; check != nil {
			if err := check(channel); err != nil {
				warn("the channel %q cannot send: %v", key, err)
			}
			continue
		}
		checkURL(fmt.Sprintf("the channel %q", key), channel.URL)
		if onlyReceives := kind == v1alpha1.ChannelGit && channel.SigningSecretRef != nil; kind != v1alpha1.ChannelWebhook && !onlyReceives && channel.TokenSecretRef == nil {
			warn("the channel %q cannot send without a tokenSecretRef", key)
		}
		selfHosted := channel.Provider == v1alpha1.ForgeGitea || channel.Provider == v1alpha1.ForgeForgejo
		if selfHosted && channel.URL == "" && channel.URLSecretRef == nil {
			warn("the channel %q needs the url of its %s server", key, channel.Provider)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Approval.Policies)) {
		// A shared policy's routes lead through the channels of each run's own namespace.
		if policy := config.Approval.Policies[name]; !policy.Shared {
			for _, route := range []string{policy.RequestRoute, policy.EscalationRoute} {
				if _, err := Route(config.Channels, route); route != "" && err != nil {
					warn("a notice of the policy %q cannot be delivered: %v", name, err)
				}
			}
		}
	}
	return warnings
}
