package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// OIDC is a Provider that uses the code flow with PKCE.
type OIDC struct {
	Issuer, ClientID string
	// ClientSecretFile is read at each use, so the secret can be replaced. A public client has none.
	ClientSecretFile string
	RedirectURL      string
	Scopes           []string
	// UsernameClaim and GroupsClaim name claims of the ID token.
	UsernameClaim, GroupsClaim string
	Transport                  http.RoundTripper

	// discovered is set once the issuer has answered. So the console starts while its issuer is away.
	discovered atomic.Pointer[oidc.Provider]
}

// connection is what a request to the issuer needs.
type connection struct {
	oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func (o *OIDC) withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Transport: unpooled{o.Transport}, Timeout: providerPatience})
}

// unpooled gives each request a connection of its own. A code or a refresh token cannot be sent twice, so it must not
// be lost on an idle connection that the issuer is just closing.
type unpooled struct{ next http.RoundTripper }

func (u unpooled) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true
	return u.next.RoundTrip(r)
}

// realm has the settings that decide who a person is.
func (o *OIDC) realm() string {
	return jsonvalue.Compact([]string{o.Issuer, o.ClientID, o.UsernameClaim, o.GroupsClaim})
}

func (o *OIDC) connect(ctx context.Context) (*connection, error) {
	provider := o.discovered.Load()
	if provider == nil {
		var err error
		provider, err = oidc.NewProvider(o.withClient(ctx), o.Issuer)
		if err != nil {
			return nil, fmt.Errorf("the identity provider cannot be used: %w", err)
		}
		o.discovered.Store(provider)
	}
	c := &connection{
		Config: oauth2.Config{
			ClientID:    o.ClientID,
			Endpoint:    provider.Endpoint(),
			RedirectURL: o.RedirectURL,
			Scopes:      o.Scopes,
		},
		verifier: provider.Verifier(&oidc.Config{ClientID: o.ClientID}),
	}
	if !slices.Contains(c.Scopes, oidc.ScopeOpenID) {
		c.Scopes = slices.Concat([]string{oidc.ScopeOpenID}, c.Scopes)
	}
	if o.ClientSecretFile == "" {
		c.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		return c, nil
	}
	text, err := os.ReadFile(o.ClientSecretFile)
	c.ClientSecret = strings.TrimSpace(string(text))
	return c, err
}

// Begin implements Provider.
func (o *OIDC) Begin(ctx context.Context, attempt Attempt, maxAge time.Duration) (string, error) {
	c, err := o.connect(ctx)
	if err != nil {
		return "", err
	}
	return c.AuthCodeURL(attempt.State,
		oidc.Nonce(attempt.Nonce),
		oauth2.S256ChallengeOption(attempt.Verifier),
		oauth2.SetAuthURLParam("max_age", strconv.Itoa(int(maxAge.Seconds()))),
	), nil
}

// Finish implements Provider.
func (o *OIDC) Finish(ctx context.Context, attempt Attempt, code string) (Person, error) {
	c, err := o.connect(ctx)
	if err != nil {
		return Person{}, err
	}
	tokens, err := c.Exchange(o.withClient(ctx), code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Person{}, fmt.Errorf("the identity provider has not accepted the code: %w", err)
	}
	person, nonce, err := o.personOf(ctx, c, tokens)
	if err == nil && nonce != attempt.Nonce {
		return Person{}, errors.New("the ID token was made for another sign-in")
	}
	return person, err
}

// Refresh implements Provider.
func (o *OIDC) Refresh(ctx context.Context, earlier Person) (Person, error) {
	c, err := o.connect(ctx)
	if err != nil {
		return Person{}, err
	}
	tokens, err := c.TokenSource(o.withClient(ctx), &oauth2.Token{RefreshToken: earlier.RefreshToken}).Token()
	refusal, isRefused := errors.AsType[*oauth2.RetrieveError](err)
	if isRefused && refusal.ErrorCode == "invalid_grant" {
		return Person{}, ErrSignedOut
	}
	if err != nil {
		return Person{}, fmt.Errorf("the identity provider gives no new token: %w", err)
	}
	if tokens.Extra("id_token") == nil {
		// The standard allows this. The session goes on as one that cannot be refreshed.
		earlier.RefreshToken = ""
		return earlier, nil
	}
	person, _, err := o.personOf(ctx, c, tokens)
	if err != nil || person.Subject != earlier.Subject {
		return Person{}, errors.Join(ErrSignedOut, err)
	}
	// The person has not proved anything anew.
	person.SignedInAt = earlier.SignedInAt
	return person, nil
}

// personOf verifies the ID token among the issuer's tokens, and reads it.
func (o *OIDC) personOf(
	ctx context.Context, c *connection, tokens *oauth2.Token,
) (person Person, nonce string, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	token, err := c.verifier.Verify(ctx, raw)
	if err != nil {
		return Person{}, "", fmt.Errorf("the ID token is not valid: %w", err)
	}
	var all claims
	if err := token.Claims(&all); err != nil {
		return Person{}, "", err
	}
	name, errName := all.name(o.UsernameClaim)
	groups, errGroups := all.groups(o.GroupsClaim)
	return Person{
		Subject:      token.Subject,
		Name:         name,
		Groups:       groups,
		SignedInAt:   all.signedInAt(token.IssuedAt),
		Token:        raw,
		TokenExpiry:  token.Expiry,
		RefreshToken: tokens.RefreshToken,
	}, token.Nonce, errors.Join(errName, errGroups)
}
