package stepserver

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/keptpod"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// podKey and holderKey are the names under which changes wake the requests of serving Pods.
func podKey(namespace, pod string) string       { return namespace + "/pods/" + pod }
func holderKey(namespace, holder string) string { return namespace + "/runs/" + holder }

// wakeServing wakes the serving Pods that a changed object bears on.
func (s *server) wakeServing(object client.Object) {
	switch object := object.(type) {
	case *corev1.Pod:
		s.changes.Announce(podKey(object.Namespace, object.Name))
	case *v1alpha1.SOPRun:
		holder := object.Name
		if object.Spec.IsItem() {
			holder = object.Spec.Parent.Run
		}
		s.changes.Announce(holderKey(object.Namespace, holder))
	}
}

// handOver stores a result and claims the Pod's next attempt, in one write. It returns nil if that is not possible,
// or has failed. The result is then handed in alone, which is also right if that write was stored after all.
func (s *server) handOver(ctx context.Context, pod *corev1.Pod, request protocol.ReportRequest) *protocol.Work {
	binding, isBound := podspec.BindingOf(pod)
	// An item has only one step.
	if !request.Result.PodStays || !isBound || binding.Run != binding.Holder || !podspec.IsAlive(pod) {
		return nil
	}
	config, freezes, err := s.readTerms(ctx, pod)
	if err != nil {
		return nil
	}
	handover := engine.Handover{
		HandIn:  engine.HandIn{Attempt: request.Attempt, By: claimOf(pod, request.Process), Result: request.Result},
		Config:  config,
		Freezes: freezes,
		TrustOf: podspec.Trust,
	}
	run, err := s.claimedRun(ctx, pod.Namespace, request.Ticket, handover.HandIn)
	if err != nil || !s.parentWaitsFor(ctx, run) {
		return nil
	}
	status, next, isPossible := handover.Try(run, s.clock.Now())
	if !isPossible {
		return nil
	}
	run.Status = status
	if s.Status().Update(ctx, run) != nil {
		return nil
	}
	return &protocol.Work{Ticket: protocol.Ticket{Run: run.Name, UID: run.UID, Attempt: next.Attempt}, Assignment: next}
}

// claimedRun returns a run that shows the claim for a result. It may come from the cache, since the write that follows
// is version-checked.
func (s *server) claimedRun(ctx context.Context, namespace string, ticket protocol.Ticket, result engine.HandIn) (*v1alpha1.SOPRun, error) {
	var err error
	for _, reader := range []client.Reader{s.Client, s.live} {
		run := &v1alpha1.SOPRun{}
		err = reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ticket.Run}, run)
		if err == nil {
			err = result.Check(run)
		}
		if err == nil {
			return run, nil
		}
	}
	return nil, err
}

// parentWaitsFor reports false for a child that the controller is about to cancel.
func (s *server) parentWaitsFor(ctx context.Context, run *v1alpha1.SOPRun) bool {
	if run.Spec.Parent == nil {
		return true
	}
	parent := &v1alpha1.SOPRun{}
	if s.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: run.Spec.Parent.Run}, parent, client.UnsafeDisableDeepCopy) != nil {
		return false
	}
	_, cancel := engine.Standing(run, parent)
	return cancel == nil && !engine.Cancelling(parent)
}

// hold calls look with the Pod as it is now, and again after each change to it or its runs, until look is done or fails.
// It returns nil at the end of PollTimeout too.
func (s *server) hold(ctx context.Context, pod *corev1.Pod, look func(*corev1.Pod) (isDone bool, err error)) error {
	timeout := time.After(protocol.PollTimeout)
	for {
		podChanged := s.changes.Next(podKey(pod.Namespace, pod.Name))
		latest := &corev1.Pod{}
		if s.Get(ctx, client.ObjectKeyFromObject(pod), latest, client.UnsafeDisableDeepCopy) == nil && latest.UID == pod.UID {
			pod = latest
		}
		var runChanged <-chan struct{}
		if binding, isBound := podspec.BindingOf(pod); isBound {
			runChanged = s.changes.Next(holderKey(pod.Namespace, binding.Holder))
		}
		if isDone, err := look(pod); isDone || err != nil {
			return err
		}
		select {
		case <-podChanged:
		case <-runChanged:
		case <-timeout:
			return nil
		case <-s.stopping:
			return errShuttingDown
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *server) awaitWork(ctx context.Context, pod *corev1.Pod, request protocol.WorkRequest) (next protocol.Next, err error) {
	err = s.hold(ctx, pod, func(pod *corev1.Pod) (bool, error) {
		var err error
		next.Work, err = s.claimOffer(ctx, pod, request.Process)
		return next.Work != nil, err
	})
	return next, err
}

// claimOffer claims the attempt that is offered to a serving Pod. It returns nil while the Pod is to wait.
func (s *server) claimOffer(ctx context.Context, pod *corev1.Pod, process string) (*protocol.Work, error) {
	binding, isBound := podspec.BindingOf(pod)
	if !isBound || !podspec.IsAlive(pod) {
		return nil, nil
	}
	job := jobOf(pod)
	runs, err := keptpod.Read(ctx, s.Client, pod.Namespace, binding)
	if err == nil && !runs.Want(job) {
		// The cache may lack the offer.
		runs, err = keptpod.Read(ctx, s.live, pod.Namespace, binding)
	}
	if err != nil {
		return nil, err
	}
	if !runs.Want(job) {
		return nil, refusef("run %s has no more work for this Pod", binding.Holder)
	}
	if runs.Run == nil {
		return nil, nil
	}
	attempt := engine.Outside(&runs.Run.Status)
	if attempt == nil || attempt.Job != job || attempt.Result != nil {
		return nil, nil
	}

	ticket := protocol.Ticket{Run: runs.Run.Name, UID: runs.Run.UID, Attempt: attempt.Number}
	work, err := s.claim(ctx, pod, protocol.ClaimRequest{Ticket: ticket, Process: process})
	if errors.As(err, new(refusal)) {
		// The run's next change says whether the Pod is still wanted.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &protocol.Work{Ticket: ticket, Assignment: work}, nil
}

func (s *server) awaitStop(ctx context.Context, pod *corev1.Pod, request protocol.ClaimRequest) (struct{}, error) {
	claim, err := claimBy(pod, request)
	if err != nil {
		return struct{}{}, err
	}
	// A cancel in the spec counts only once the controller has stopped the attempt, so that the record says why it ended.
	isWanted := func(reader client.Reader) (bool, error) {
		run := &v1alpha1.SOPRun{}
		err := reader.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: request.Run}, run, client.UnsafeDisableDeepCopy)
		isHeld := run.UID == request.UID && engine.HandIn{Attempt: claim.Attempt, By: claim.By}.Check(run) == nil
		return isHeld && run.Status.Attempt.Stop == nil, client.IgnoreNotFound(err)
	}
	return struct{}{}, s.hold(ctx, pod, func(*corev1.Pod) (bool, error) {
		for _, reader := range []client.Reader{s.Client, s.live} {
			if wanted, err := isWanted(reader); wanted || err != nil {
				return false, err
			}
		}
		return true, refusef("attempt %d is over", request.Attempt)
	})
}
