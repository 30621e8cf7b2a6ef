package approval

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// Source is what vouches for an identity. It is the prefix of a member.
type Source string

// The sources. A bare name has none.
const (
	bare    Source = ""
	User    Source = "user"
	group   Source = "group"
	agent   Source = "agent"
	Token   Source = "http"
	Channel Source = "channel"
	// Console and consoleGroup are a person and a group of the issuer that the hosted console signs people in with.
	Console      Source = "console"
	consoleGroup Source = "console-group"
)

// Identity is who is behind a vote or a run.
type Identity struct {
	Source Source
	// Name is a user's name, a token's SHA-256, or <channel key>:<sender>.
	Name string
	// Groups are a user's Kubernetes groups. Those of a person at the console have their prefix.
	Groups []string
	// AsAgent is set where an agent acts in a user's name.
	AsAgent bool
}

// IdentityOf returns the author of a vote. Whatever a Kubernetes user is
// called, they are a user: a name cannot pass for a chat sender or a token.
func IdentityOf(vote v1alpha1.Vote) Identity {
	if vote.Via != "" && IsConsoleUser(vote.User) {
		return Caller(vote.User, vote.Groups)
	}
	if vote.Via != "" {
		return Vouched(vote.User)
	}
	return Identity{Source: User, Name: vote.User, Groups: vote.Groups, AsAgent: vote.AsAgent}
}

const serviceAccountPrefix = "system:serviceaccount:"

// member is an entry of a group, or of a person's identities.
type member struct {
	source Source
	name   string
}

func (m member) String() string { return strings.TrimPrefix(string(m.source)+":"+m.name, ":") }

func (i Identity) member() member { return member{i.Source, i.Name} }

func parseMember(text string) member {
	text = strings.TrimSpace(text)
	prefix, name, found := strings.Cut(text, ":")
	name = strings.TrimSpace(name)
	switch source := Source(prefix); {
	case !found:
	case source == Token || source == "ws":
		return member{Token, strings.ToLower(name)}
	case slices.Contains([]Source{User, group, agent, Channel, Console, consoleGroup}, source):
		return member{source, name}
	}
	return member{bare, text}
}

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// mistypedPrefix spares the prefixes that clusters give to real users, such as system: and oidc:.
	mistypedPrefix = regexp.MustCompile(`(?i)^(users?|groups?|agents?|channels?|consoles?|console[-_ ]?groups?|https?|ws|token)\s*:`)
)

// check says why a member will not match whom its author had in mind.
func (m member) check() error {
	key, sender, _ := strings.Cut(m.name, ":")
	switch {
	case m.name == "":
		return errors.New("it has no name")
	case m.source == Token && !sha256Hex.MatchString(m.name):
		return errors.New("http: takes the SHA-256 of a token, as 64 hex digits")
	case m.source == Channel && (key == "" || sender == ""):
		return errors.New("a chat sender is written channel:<key>:<sender>")
	case m.source == bare && mistypedPrefix.MatchString(m.name):
		return errors.New("it is read as a bare name; " +
			"user:, group:, agent:, http:, channel:, console: and console-group: are the prefixes")
	}
	return nil
}

// matches reports whether an identity is the member. aliases are the agents that it is a subject of.
func (m member) matches(who Identity, aliases []string) bool {
	switch m.source {
	case bare:
		hasBareName := who.Source != Channel && who.Source != Console
		return hasBareName && who.Name == m.name || slices.Contains(aliases, m.name)
	case consoleGroup:
		return who.Source == Console && slices.Contains(who.Groups, m.String())
	case group:
		return who.Source == User && slices.Contains(who.Groups, m.name)
	case agent:
		return slices.Contains(aliases, m.name)
	default:
		return m == who.member()
	}
}

// isCrowd reports whether the member is a group of Kubernetes or of the console's issuer, whose size nobody knows.
func (m member) isCrowd() bool { return m.source == group || m.source == consoleGroup }

// single returns the one identity that a member most likely stands for.
func (m member) single() member {
	switch {
	case m.source != bare:
		return m
	case sha256Hex.MatchString(m.name):
		return member{Token, m.name}
	}
	return member{User, m.name}
}
