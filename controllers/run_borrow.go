package controllers

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
)

// borrowedPatience is how long a Pod that is already running has to claim an attempt. Its node may be lost.
const borrowedPatience = 10 * time.Second

// borrowJob offers an attempt to a Pod that the run has kept, or to one from a pool. An attempt borrows only once:
// if that Pod fails it, the attempt gets a Job of its own.
func (t *turn) borrowJob(
	ctx context.Context, attempt *v1alpha1.Attempt, task assignment.Assignment, trust string, in podspec.Installation,
) (isBorrowed bool, err error) {
	giveUp := attempt.StartedAt.Add(borrowedPatience)
	if earliest := t.startedAt.Add(borrowedPatience); giveUp.Before(earliest) {
		giveUp = earliest
	}

	var name string
	switch {
	case !t.clock.Now().Before(giveUp):
	case attempt.Borrowed && attempt.Trust == trust:
		name = attempt.Job
	case attempt.Job == "":
		name = engine.KeptJob(&t.run.Status, trust)
		if name == "" && assignment.PoolSize(t.config.Agents[task.AgentAlias]) > 0 {
			name, err = t.reserveWaitingJob(ctx, t.run, podspec.Fit(t.run, task, in))
		}
	}
	if name == "" || err != nil {
		return false, err
	}

	found, err := t.readBorrowed(ctx, name)
	if found == nil {
		return false, err
	}
	t.borrowed = found
	t.recheck = giveUp
	t.apply(engine.Offer{Attempt: attempt.Number, Job: name, Trust: trust, Borrowed: true})
	return true, nil
}

// borrowed is a Job that was not made for the attempt, with its Pod. Both are the cache's own copies.
type borrowed struct {
	job *batchv1.Job
	pod *corev1.Pod
}

// readBorrowed returns nil unless the Job's Pod is alive, and no other run has taken it.
func (t *turn) readBorrowed(ctx context.Context, name string) (*borrowed, error) {
	job := &batchv1.Job{}
	if err := t.Get(ctx, client.ObjectKey{Namespace: t.run.Namespace, Name: name}, job, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	binding, isBound := podspec.BindingOf(job)
	if job.DeletionTimestamp != nil || isBound && !binding.Covers(t.run) {
		return nil, nil
	}
	pods, err := t.podsOf(ctx, job.Namespace, name)
	if err != nil || len(pods) != 1 || !podspec.IsAlive(&pods[0]) {
		return nil, err
	}
	return &borrowed{job: job, pod: &pods[0]}, nil
}

// bindBorrowed makes the Job that the stored offer names this run's, and then tells its Pod.
func (t *turn) bindBorrowed(ctx context.Context) error {
	if t.borrowed == nil {
		return nil
	}
	err := t.bindJob(ctx, t.borrowed.job)
	if err == nil {
		err = t.bindPod(ctx, t.borrowed.pod)
	}
	if apierrors.IsNotFound(err) {
		// By then the cache lacks it too.
		t.recheck = t.clock.Now().Add(conflictRetry)
		return nil
	}
	return err
}

// bindJob has a version check, which decides between two runs, and between a run and the pool that would delete the Job.
func (t *turn) bindJob(ctx context.Context, cached *batchv1.Job) error {
	if _, isBound := podspec.BindingOf(cached); isBound {
		return nil
	}
	job := cached.DeepCopy()
	podspec.BindJob(job, t.run)
	return t.Patch(ctx, job, client.MergeFromWithOptions(cached, client.MergeFromWithOptimisticLock{}))
}

func (t *turn) bindPod(ctx context.Context, cached *corev1.Pod) error {
	if binding, _ := podspec.BindingOf(cached); binding.Run == t.run.Name {
		return nil
	}
	pod := cached.DeepCopy()
	podspec.BindPod(pod, t.run)
	return t.Patch(ctx, pod, client.MergeFrom(cached))
}
