package console

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
)

// write is an action that changes the cluster. Its reply can be lost at the API server or on the way
// to the browser, so each write also knows how to find its own trace.
type write struct {
	// send makes the change. It passes the error of the writing request through afterSending.
	send action
	// find changes nothing. It returns the outcome if the cluster has this very change, and else nil.
	find action
}

// once makes the change unless the cluster has it already. So a submission can be repeated safely.
func (w write) once(ctx context.Context, name string, values submission) (*outcome, error) {
	if found, err := w.find(ctx, name, values); found != nil || err != nil {
		return found, err
	}
	result, err := w.send(ctx, name, values)
	if err == nil {
		return result, nil
	}
	// The reply may have been lost, or a copy of this submission may have come first.
	if found, _ := w.find(ctx, name, values); found != nil {
		return found, nil
	}
	return nil, err
}

// lookUp tells a page whose reply was lost what became of its submission. The page asks again while that is unknown.
func (w write) lookUp(ctx context.Context, name string, values submission) (*outcome, error) {
	found, err := w.find(ctx, name, values)
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	if unreachable(err) || apierrors.IsTooManyRequests(err) || isStatus && !userclient.Refused(err) {
		return nil, unknownOutcome{err}
	}
	return found, err
}

// unknownOutcome is the error of a write that may have taken effect.
type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() error { return u.error }

// afterSending marks the error of a writing request as an unknown outcome, unless it proves that nothing was stored.
func afterSending(err error) error {
	if err == nil || userclient.Refused(err) {
		return err
	}
	return unknownOutcome{err}
}

// ifByUser returns an outcome if the console's user is among those who made a change, and else nil.
func (s *scope) ifByUser(ctx context.Context, found *outcome, authors ...string) (*outcome, error) {
	if len(authors) == 0 {
		return nil, nil
	}
	user, err := s.Cluster.User(ctx)
	if err != nil || !slices.Contains(authors, user) {
		return nil, err
	}
	return found, nil
}
