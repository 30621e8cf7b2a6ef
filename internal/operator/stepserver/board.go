package stepserver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/kube/workerindex"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// wake wakes the polls of an object's namespace, if it bears on them.
func (s *server) wake(object any) {
	if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	changed, ok := object.(client.Object)
	if !ok {
		return
	}
	s.wakeServing(changed)
	if _, isConfig := object.(*v1alpha1.SOPConfig); isConfig || workerindex.Matches(changed) {
		s.changes.Announce(changed.GetNamespace())
	}
}

func (s *server) watch(ctx context.Context, informers cache.Informers) error {
	for _, kind := range []client.Object{&v1alpha1.SOPRun{}, &v1alpha1.SOPApproval{}, &v1alpha1.SOPConfig{}, &corev1.Pod{}} {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: s.wake, DeleteFunc: s.wake,
			UpdateFunc: func(before, after any) { s.wake(before); s.wake(after) },
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) poll(ctx context.Context, pod *corev1.Pod, request protocol.PollRequest) (protocol.Board, error) {
	timeout := time.After(protocol.PollTimeout)
	for {
		changed := s.changes.Next(pod.Namespace)
		board, nextNotice, err := s.board(ctx, pod, claimOf(pod, request.Process))
		if err != nil || board.Version != request.Seen {
			return board, err
		}
		select {
		case <-changed:
		case <-time.After(nextNotice):
		case <-timeout:
			return board, nil
		case <-s.stopping:
			return board, errShuttingDown
		case <-ctx.Done():
			return board, ctx.Err()
		}
	}
}

// board also returns how soon another notice falls due.
func (s *server) board(ctx context.Context, pod *corev1.Pod, process v1alpha1.Claim) (board protocol.Board, nextNotice time.Duration, err error) {
	var runs v1alpha1.SOPRunList
	config, err := sopconfig.Get(ctx, s, pod.Namespace)
	if err := cmp.Or(err, workerindex.List(ctx, s, pod.Namespace, &runs)); err != nil {
		return board, 0, err
	}
	// A worker that lacks a Secret is about to be replaced, and takes on nothing new.
	current := pod.Annotations[podspec.AnnotationAccess] == podspec.WorkerAccess(config)
	slices.SortFunc(runs.Items, func(a, b v1alpha1.SOPRun) int { return cmp.Compare(a.Name, b.Name) })
	for _, run := range runs.Items {
		attempt := run.Status.Attempt
		switch ticket := (protocol.Ticket{Run: run.Name, UID: run.UID, Attempt: attempt.Number}); {
		case attempt.Driver != v1alpha1.DriverWorker || attempt.Result != nil:
		case attempt.Claim == nil && current:
			board.Offered = append(board.Offered, ticket)
		case attempt.Claim == nil || attempt.Claim.PodUID != pod.UID:
		case *attempt.Claim != process:
			// A Pod has one worker at a time, so the claim's holder is dead.
			lost := v1alpha1.Result{Error: "the worker was lost while it did the step, so the outcome is unknown: it started again in Pod " + pod.Name}
			lost.Interrupted = true
			if err := s.handIn(ctx, pod.Namespace, ticket, *attempt.Claim, lost); err != nil && !errors.As(err, new(refusal)) {
				return board, 0, err
			}
		case attempt.Stop == nil:
			board.Held = append(board.Held, ticket)
		}
	}
	nextNotice = protocol.PollTimeout
	if current {
		board.Notices, nextNotice, err = s.dueNotices(ctx, pod.Namespace, runs.Items, config)
	}
	board.Version = podspec.Digest(board)
	return board, nextNotice, err
}
