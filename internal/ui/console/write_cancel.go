package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
)

func (s *scope) cancel(ctx context.Context, name string, values submission) (*outcome, error) {
	run, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	how := cancellationOf(values)
	if err := checkCancel(run, how); err != nil {
		return nil, err
	}
	user, err := s.Cluster.User(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.Cluster.Cancel(ctx, run, how); err != nil {
		return nil, afterSending(err)
	}
	// The cluster accepts a second cancel, and keeps the first. So someone may have been faster.
	if cancellerOf(run, how) != user {
		return nil, checkCancel(run, how)
	}
	return cancelRecorded(run, how), nil
}

// isEnding reports whether a run is being cancelled, or cleans up for any other reason.
func isEnding(run *v1alpha1.SOPRun) bool { return run.Spec.Cancel || run.Status.Cleanup != nil }

// checkCancel refuses a cancel that would change nothing.
func checkCancel(run *v1alpha1.SOPRun, how userclient.Cancellation) error {
	switch {
	case run.Status.Phase.Finished():
		return fmt.Errorf("the run has already ended as %s", run.Status.Phase)
	case run.Spec.ForceCancel || run.Spec.Abandon:
		return fmt.Errorf("%s has already cancelled the run by force", cmp.Or(run.Spec.ForcedBy, run.Spec.AbandonedBy))
	case how.Force:
		return nil
	case run.Spec.Cancel:
		return fmt.Errorf("%s has already cancelled the run, and a second cancel changes nothing", run.Spec.CancelledBy)
	case run.Status.Cleanup != nil:
		return errors.New("the run is already cleaning up, and only force would end that")
	default:
		return nil
	}
}

func (s *scope) findCancel(ctx context.Context, name string, values submission) (*outcome, error) {
	run, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	how := cancellationOf(values)
	author := cancellerOf(run, how)
	if author == "" {
		return nil, nil
	}
	return s.ifByUser(ctx, cancelRecorded(run, how), author)
}

// cancellerOf returns who is on record for such a cancel, or nothing.
func cancellerOf(run *v1alpha1.SOPRun, how userclient.Cancellation) string {
	switch {
	case how.Force:
		return run.Spec.ForcedBy
	case run.Spec.CancelReason == how.Reason:
		return run.Spec.CancelledBy
	default:
		return ""
	}
}

func cancelRecorded(run *v1alpha1.SOPRun, how userclient.Cancellation) *outcome {
	switch {
	case !how.Force:
		return &outcome{Message: "Your cancel is recorded."}
	case how.Reason != "" && how.Reason != run.Spec.CancelReason:
		return &outcome{Message: "Your cancel by force is recorded, but the run keeps the reason of an earlier cancel."}
	default:
		return &outcome{Message: "Your cancel by force is recorded."}
	}
}

func cancellationOf(values submission) userclient.Cancellation {
	return userclient.Cancellation{Reason: values.reason(), Force: values["force"] != ""}
}
