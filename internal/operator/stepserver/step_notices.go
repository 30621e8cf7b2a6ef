package stepserver

import (
	"context"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// A manual step has no approval, so its notice is kept in the run's open attempt.

// openStepNotice reads the API server, and refuses a try that has been made already, or whose step is over.
func (s *server) openStepNotice(
	ctx context.Context, namespace string, ref protocol.NoticeRef,
) (*v1alpha1.SOPRun, *v1alpha1.Notice, error) {
	run := &v1alpha1.SOPRun{}
	if err := s.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Run}, run); client.IgnoreNotFound(err) != nil {
		return nil, nil, err
	}
	n := notice.OwedForStep(run)
	if n == nil || stepNoticeRef(run, n) != ref {
		return nil, nil, refusef("the notice of attempt %d of run %s is not due", ref.Attempt, ref.Run)
	}
	return run, n, nil
}

func stepNoticeRef(run *v1alpha1.SOPRun, n *v1alpha1.Notice) protocol.NoticeRef {
	return protocol.NoticeRef{Run: run.Name, UID: run.UID, Attempt: run.Status.Attempt.Number, Kind: n.Kind, Failures: n.Failures}
}

func (s *server) fetchStepNotice(ctx context.Context, namespace string, ref protocol.NoticeRef) (protocol.Notice, error) {
	run, n, err := s.openStepNotice(ctx, namespace, ref)
	if err != nil {
		return protocol.Notice{}, err
	}
	config, err := sopconfig.Get(ctx, s, namespace)
	if err != nil {
		return protocol.Notice{}, err
	}
	to, err := assignment.Route(config.Channels, n.Route)
	if err != nil {
		return protocol.Notice{}, refusal{err}
	}
	return protocol.Notice{
		Origin:    assignment.Origin{Namespace: namespace, SOP: run.Spec.SOP, Run: run.Name, Step: run.Status.CurrentStep},
		To:        to,
		Text:      notice.StepText(run),
		Link:      s.links.Run(run),
		Untrusted: config.Untrusted,
	}, nil
}

func (s *server) reportStepNotice(ctx context.Context, namespace string, delivery protocol.Delivery) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		run, n, err := s.openStepNotice(ctx, namespace, delivery.NoticeRef)
		if err != nil {
			return err
		}
		notice.Record(n, delivery.Error, delivery.RetryAfter, s.clock.Now())
		return s.Status().Update(ctx, run)
	})
}
