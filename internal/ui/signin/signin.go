// Package signin signs people in to the hosted console, and keeps their sessions.
//
// A session is a Lease, so every replica has it, and deleting it ends the session everywhere. The cookie has only a
// random secret. The Lease is named after a hash of that secret and encrypted with it, so the replicas share no key,
// and someone who reads the Lease learns no token.
package signin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Person is who has signed in, as the provider tells it.
type Person struct {
	// Subject never changes, while Name may.
	Subject string   `json:"subject"`
	Name    string   `json:"name"`
	Groups  []string `json:"groups,omitempty"`
	// SignedInAt is when they last proved to the provider who they are.
	SignedInAt time.Time `json:"signedInAt"`

	// Token proves all this until TokenExpiry. RefreshToken, if there is one, gets the next.
	Token        string    `json:"token"`
	TokenExpiry  time.Time `json:"tokenExpiry"`
	RefreshToken string    `json:"refreshToken,omitempty"`
}

// reservedPrefix begins the names that Kubernetes keeps for itself.
const reservedPrefix = "system:"

// CheckName refuses a name of a user or a group that Kubernetes keeps for itself.
func CheckName(name string) error {
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(name)), reservedPrefix) {
		return fmt.Errorf("the name %q is refused, because Kubernetes keeps names that begin with %s for itself",
			name, reservedPrefix)
	}
	return nil
}

func (p Person) check() error {
	for _, name := range slices.Concat([]string{p.Name}, p.Groups) {
		if err := CheckName(name); err != nil {
			return err
		}
	}
	return nil
}

// Attempt is a sign-in that has begun. The browser keeps it in a cookie until the provider sends the person back.
type Attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	// Next is the path that the person was on their way to.
	Next string `json:"next"`
}

// Provider knows who people are.
type Provider interface {
	// Begin returns where a person signs in. They must prove who they are unless they have done so within maxAge.
	Begin(ctx context.Context, attempt Attempt, maxAge time.Duration) (address string, err error)
	// Finish takes the code that they have come back with.
	Finish(ctx context.Context, attempt Attempt, code string) (Person, error)
	// Refresh gets a new token. It returns ErrSignedOut if the provider will never give one.
	Refresh(ctx context.Context, person Person) (Person, error)
}

// ErrSignedOut says that a request has no session, or one that has ended.
var ErrSignedOut = errors.New("you are not signed in")

// Options configure a Service.
type Options struct {
	// URL is the console's origin, as browsers see it.
	URL      *url.URL
	Provider Provider
	// Accept may refuse a person whom the provider has signed in.
	Accept func(context.Context, Person) error
	// NeedsToken ends a session when its token has expired and cannot be refreshed.
	NeedsToken bool

	// Lifetime is how long a session lasts, and VoteAge how old a sign-in may be for a vote.
	Lifetime, VoteAge time.Duration

	// Client keeps the sessions in Namespace.
	Client    client.Client
	Namespace string
	Clock     clock.PassiveClock
}

// Service signs people in and out.
type Service struct {
	Options
	store store
}

// New sends no request yet.
func New(options Options) *Service {
	sessions := store{client: options.Client, namespace: options.Namespace, clock: options.Clock}
	if issuer, isOIDC := options.Provider.(*OIDC); isOIDC {
		sessions.realm = issuer.realm()
	}
	return &Service{Options: options, store: sessions}
}

// VoteRefusal says why a person must sign in again before they vote, or is nil if they need not.
func (s *Service) VoteRefusal(person Person) error {
	if s.Clock.Since(person.SignedInAt) > s.VoteAge {
		return errors.New("an answer needs a recent sign-in, and yours is too old")
	}
	return nil
}

// freshAge is the age up to which a sign-in leaves time to read a gate before the vote.
func (s *Service) freshAge() time.Duration { return s.VoteAge / 2 }

// IsFresh reports whether a person has time to read a gate and vote without signing in again.
func (s *Service) IsFresh(person Person) bool {
	return s.Clock.Since(person.SignedInAt) <= s.freshAge()
}
