package signin

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// claims are those of an ID token.
type claims map[string]json.RawMessage

func (c claims) name(claim string) (string, error) {
	var name string
	if json.Unmarshal(c[claim], &name) != nil || name == "" {
		return "", fmt.Errorf("the ID token has no text in the claim %q, which the console takes as your name", claim)
	}
	if name != strings.TrimSpace(name) || strings.ContainsFunc(name, isInvisible) {
		return "", fmt.Errorf("the name %+q is refused, because it could be mistaken for another", name)
	}
	// Some providers send the word as a string. One that says nothing may let people type any address.
	isVerified := strings.Trim(string(c["email_verified"]), `"`) == "true"
	if claim == "email" && !isVerified {
		return "", fmt.Errorf("the identity provider does not say that the e-mail address %s is verified", name)
	}
	return name, nil
}

func isInvisible(r rune) bool { return !unicode.IsPrint(r) }

// groups takes a list, or a string for a single group, as the API server does.
func (c claims) groups(claim string) ([]string, error) {
	text, found := c[claim]
	if !found {
		return nil, nil
	}
	var list []string
	if json.Unmarshal(text, &list) == nil {
		return list, nil
	}
	var single string
	if json.Unmarshal(text, &single) == nil {
		return []string{single}, nil
	}
	return nil, fmt.Errorf("the claim %q of the ID token is not a list of group names", claim)
}

// signedInAt falls back on the token's own time, for a provider that ignores max_age.
func (c claims) signedInAt(issuedAt time.Time) time.Time {
	var seconds float64
	if json.Unmarshal(c["auth_time"], &seconds) != nil || seconds == 0 {
		return issuedAt
	}
	return time.Unix(int64(seconds), 0)
}
