package signin

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// providerPatience is how long the provider has for an answer.
	providerPatience = 8 * time.Second
	// refreshClaim is how long one request has the refresh token to itself.
	refreshClaim = 2 * providerPatience
	// refreshPoll is how often a request looks whether another has refreshed the token.
	refreshPoll   = 100 * time.Millisecond
	sweepInterval = 5 * time.Minute
)

// Person returns who has sent a request. Without a session, the error is ErrSignedOut.
func (s *Service) Person(r *http.Request) (Person, error) {
	key, found := s.secretOf(r)
	if !found {
		return Person{}, ErrSignedOut
	}
	var current *session
	err := wait.PollUntilContextCancel(r.Context(), refreshPoll, true, func(ctx context.Context) (bool, error) {
		var err error
		current, err = s.store.load(ctx, key)
		if err != nil {
			return false, err
		}
		return s.keepFresh(ctx, current)
	})
	if err != nil {
		return Person{}, err
	}
	return current.Person, nil
}

// sessionFor returns a new session, which is not stored yet.
func (s *Service) sessionFor(person Person) *session {
	started := &session{Expiry: s.Clock.Now().Add(s.Lifetime)}
	s.giveToken(started, person)
	return started
}

func (s *Service) giveToken(to *session, person Person) {
	now := s.Clock.Now()
	to.Person = person
	to.RefreshAt = now.Add(person.TokenExpiry.Sub(now) * 3 / 4)
	to.RefreshingUntil = time.Time{}
	if s.NeedsToken && person.RefreshToken == "" && person.TokenExpiry.Before(to.Expiry) {
		to.Expiry = person.TokenExpiry
	}
}

// keepFresh replaces the session's token if that is due. The session is not usable while it waits for another request
// to do so.
func (s *Service) keepFresh(ctx context.Context, current *session) (isUsable bool, err error) {
	now := s.Clock.Now()
	if current.Person.RefreshToken == "" || now.Before(current.RefreshAt) {
		return true, nil
	}
	canDoWithout := !s.NeedsToken || now.Before(current.Person.TokenExpiry)
	if now.Before(current.RefreshingUntil) {
		return canDoWithout, nil
	}

	err = s.refresh(ctx, current)
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsConflict(err):
		return canDoWithout, nil
	case errors.Is(err, ErrSignedOut):
		return false, errors.Join(ErrSignedOut, s.store.delete(ctx, current.secret))
	case canDoWithout:
		log.FromContext(ctx).Error(err, "Could not refresh a token", "person", current.Person.Name)
		return true, nil
	default:
		return false, err
	}
}

func (s *Service) refresh(ctx context.Context, current *session) error {
	// Once the provider has replaced the refresh token, the new one must be stored, even if the browser has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshClaim)
	defer cancel()
	current.RefreshingUntil = s.Clock.Now().Add(refreshClaim)
	if err := s.store.update(ctx, current); err != nil {
		return signedOutIfGone(err)
	}
	person, err := s.Provider.Refresh(ctx, current.Person)
	if err != nil {
		return err
	}
	if person.check() != nil {
		return ErrSignedOut
	}
	s.giveToken(current, person)
	return signedOutIfGone(s.store.update(ctx, current))
}

func signedOutIfGone(err error) error {
	if apierrors.IsNotFound(err) {
		return ErrSignedOut
	}
	return err
}

// Sweep removes the sessions that have expired, again and again, until ctx ends.
func (s *Service) Sweep(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.store.deleteExpired(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not remove expired sessions")
		}
	}, sweepInterval)
}
