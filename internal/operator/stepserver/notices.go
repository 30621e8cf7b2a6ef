package stepserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/kube/workerindex"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// dueNotices returns the notices of the namespace's approvals and of these runs that may be tried now,
// and how soon another may.
func (s *server) dueNotices(
	ctx context.Context, namespace string, runs []v1alpha1.SOPRun, config v1alpha1.SOPConfigSpec,
) (due []protocol.NoticeRef, next time.Duration, err error) {
	var approvals v1alpha1.SOPApprovalList
	if err := workerindex.List(ctx, s, namespace, &approvals); err != nil {
		return nil, 0, err
	}
	slices.SortFunc(approvals.Items, func(a, b v1alpha1.SOPApproval) int { return cmp.Compare(a.Name, b.Name) })

	next = protocol.PollTimeout
	consider := func(n v1alpha1.Notice, ref protocol.NoticeRef) {
		if _, unroutable := assignment.Route(config.Channels, n.Route); !notice.Owed(n) || unroutable != nil {
			return
		}
		if wait := notice.Wait(n, s.clock.Now()); wait > 0 {
			next = min(next, wait)
		} else {
			due = append(due, ref)
		}
	}
	for _, a := range approvals.Items {
		for _, n := range a.Status.Notices {
			update := n.State == v1alpha1.NoticeOutdated
			consider(n, protocol.NoticeRef{Approval: a.Name, UID: a.UID, Kind: n.Kind, Failures: n.Failures, Update: update})
		}
	}
	for i := range runs {
		if n := notice.OwedForStep(&runs[i]); n != nil {
			consider(*n, stepNoticeRef(&runs[i], n))
		}
	}
	return due, next, nil
}

// openNotice reads the API server, and refuses a try that has been made already.
func (s *server) openNotice(ctx context.Context, namespace string, ref protocol.NoticeRef) (*v1alpha1.SOPApproval, *v1alpha1.Notice, error) {
	if ref.Approval == "" {
		// A worker from before an upgrade drops the fields that name a manual step. Its successor sends that notice.
		return nil, nil, refusef("the notice names no approval")
	}
	a := &v1alpha1.SOPApproval{}
	if err := s.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Approval}, a); client.IgnoreNotFound(err) != nil {
		return nil, nil, err
	}
	n := notice.Find(a.Status.Notices, ref.Kind)
	if a.UID != ref.UID || n == nil || n.Failures != ref.Failures || ref.Update != (n.DeliveredAt != nil) || ref.Update && n.State != v1alpha1.NoticeOutdated {
		return nil, nil, refusef("the %s notice of %s is not due", ref.Kind, ref.Approval)
	}
	return a, n, nil
}

func (s *server) fetchNotice(ctx context.Context, pod *corev1.Pod, ref protocol.NoticeRef) (protocol.Notice, error) {
	if ref.Run != "" {
		return s.fetchStepNotice(ctx, pod.Namespace, ref)
	}
	a, n, err := s.openNotice(ctx, pod.Namespace, ref)
	if err != nil {
		return protocol.Notice{}, err
	}
	if !notice.Owed(*n) {
		return protocol.Notice{}, refusef("the gate of %s has closed", a.Name)
	}
	config, err := sopconfig.Get(ctx, s, pod.Namespace)
	if err != nil {
		return protocol.Notice{}, err
	}
	to, err := assignment.Route(config.Channels, n.Route)
	if err != nil {
		return protocol.Notice{}, refusal{err}
	}
	origin := assignment.Origin{Namespace: a.Namespace, SOP: a.Spec.SOP, Run: a.Spec.Run, Step: a.Spec.Step}
	message := protocol.Notice{
		Origin:    origin,
		To:        to,
		Link:      s.links.Gate(a),
		Replaces:  n.Message,
		Untrusted: config.Untrusted,
	}
	if !ref.Update && notice.AsksForVotes(n.Kind) {
		message.Buttons, err = s.buttons(ctx, a, adapterplan.Key(to.Key), config)
	}
	message.Text = notice.Text(a, n.Kind, len(message.Buttons) > 0)
	return message, err
}

// buttons returns none for a channel from which no vote could come.
func (s *server) buttons(ctx context.Context, a *v1alpha1.SOPApproval, key adapterplan.Key, config v1alpha1.SOPConfigSpec) ([]notice.Button, error) {
	directory, err := sopconfig.Directory(ctx, s, a.Namespace, s.central)
	if err != nil || !adapterplan.TakesVotes(key, config.Channels, append(approval.Outsiders(config.Approval), directory.SharedOutsiders([]string{a.Spec.Policy})...)) {
		return nil, err
	}
	run := &v1alpha1.SOPRun{}
	err = s.Get(ctx, client.ObjectKey{Namespace: a.Namespace, Name: a.Spec.Run}, run, client.UnsafeDisableDeepCopy)
	return notice.Buttons(a, engine.Revisable(run, settings.From(config))), client.IgnoreNotFound(err)
}

func (s *server) reportNotice(ctx context.Context, pod *corev1.Pod, delivery protocol.Delivery) (struct{}, error) {
	if delivery.Run != "" {
		return struct{}{}, s.reportStepNotice(ctx, pod.Namespace, delivery)
	}
	return struct{}{}, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		a, n, err := s.openNotice(ctx, pod.Namespace, delivery.NoticeRef)
		if err != nil {
			return err
		}
		n.Message = cmp.Or(n.Message, delivery.Message)
		notice.Record(n, delivery.Error, delivery.RetryAfter, s.clock.Now())
		return s.Status().Update(ctx, a)
	})
}
