package console

import (
	"net/http"
	"testing"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// account is a person at the issuer.
type account struct {
	ID     string `json:"id"`
	Claims claims `json:"claims"`
	// TokenSeconds is how long an ID token lasts. The default is an hour.
	TokenSeconds int `json:"tokenSeconds,omitempty"`
	// Refreshes has the issuer give refresh tokens.
	Refreshes bool `json:"refreshes"`
	// RefreshOmitsIDToken leaves the ID token out of the answer to a refresh.
	RefreshOmitsIDToken bool `json:"refreshOmitsIDToken"`
	// SignInAgeSeconds dates the next sign-in back.
	SignInAgeSeconds int  `json:"signInAgeSeconds"`
	Disabled         bool `json:"disabled"`
	// Tampered claims replace those of each ID token, under a valid signature.
	Tampered object `json:"tampered,omitempty"`
}

type claims struct {
	Email         string   `json:"email"`
	EmailVerified bool     `json:"email_verified"`
	Groups        []string `json:"groups,omitempty"`
}

// newAccount registers a person. The domain is the name of a namespace, so no two tests share an account.
func newAccount(ns testenv.Namespace, name string, groups ...string) account {
	ns.T.Helper()
	a := account{
		ID:     name + "." + ns.Name,
		Claims: claims{Email: name + "@" + ns.Name + ".example", EmailVerified: true, Groups: groups},
	}
	a.register(ns.T)
	return a
}

// register adds the account to the issuer, or changes it there.
func (a account) register(t *testing.T) {
	t.Helper()
	needIssuer(t)
	response := newVisitor(t).send(http.MethodPost, issuerURL+"/accounts", jsonvalue.Compact(a))
	must.Succeed(t, response.HasStatus(http.StatusNoContent))
}
