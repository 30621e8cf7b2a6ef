package controllers

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
)

// refusedRetry is how soon to create again what a quota or a policy has refused. No watch tells when that passes.
const refusedRetry = 5 * time.Second

// runOfEvent names the run of the Job that could not create its Pod.
func (s shared) runOfEvent(ctx context.Context, object client.Object) []string {
	var job batchv1.Job
	event, ok := object.(*corev1.Event)
	if !ok || s.Get(ctx, client.ObjectKey{Namespace: event.Namespace, Name: event.InvolvedObject.Name}, &job, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return s.runsOfWorkload(ctx, &job)
}

// offerJob names the Job that an unclaimed attempt should have, or says why the attempt waits or fails.
// A Job that does not exist is created by launch, once its name is stored.
func (t *turn) offerJob(ctx context.Context, attempt *v1alpha1.Attempt, task assignment.Assignment) error {
	installation, err := t.installation()
	if err != nil {
		return err
	}
	installation = installation.For(t.config)
	trust := podspec.Trust(task, t.config)
	if trust != "" {
		isBorrowed, err := t.borrowJob(ctx, attempt, task, trust, installation)
		if isBorrowed || err != nil {
			return err
		}
	}
	wanted := podspec.Job(t.run, task, trust, attempt.FailedOffers, installation)
	state, err := t.jobState(ctx, attempt, wanted)
	if err != nil {
		return err
	}

	event := engine.NextOffer(attempt, state)
	offer, isOffer := event.(engine.Offer)
	if !isOffer {
		t.apply(event)
		return nil
	}
	if claim := podspec.Workspace(t.run, task.Access.Agent); claim != nil {
		offer.Workspace = claim.Name
		t.missing = append(t.missing, claim)
	}
	job := podspec.Job(t.run, task, trust, offer.FailedOffers, installation)
	offer.Trust = trust
	offer.Job = job.Name
	t.missing = append(t.missing, job)
	t.apply(offer)
	return nil
}

// jobState reads from the cache what has become of the Job that an attempt should have.
func (t *turn) jobState(ctx context.Context, attempt *v1alpha1.Attempt, wanted *batchv1.Job) (engine.JobState, error) {
	missing := engine.JobState{Phase: engine.JobMissing}
	// A change of configuration gives the Job another name.
	if wanted.Name != attempt.Job {
		return missing, nil
	}
	job := &batchv1.Job{}
	if err := t.Get(ctx, client.ObjectKeyFromObject(wanted), job, client.UnsafeDisableDeepCopy); err != nil {
		return missing, client.IgnoreNotFound(err)
	}
	pods, err := t.podsOf(ctx, job.Namespace, job.Name)
	if err != nil {
		return missing, err
	}
	var events corev1.EventList
	if err := t.List(ctx, &events, client.InNamespace(job.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return missing, err
	}
	return podspec.StateOf(job, pods, events.Items), nil
}

// awaitUnclaimedPods releases a stopped attempt once its Job's Pods are gone.
func (t *turn) awaitUnclaimedPods(ctx context.Context, attempt *v1alpha1.Attempt) error {
	if attempt.Borrowed {
		// Its Pod has done nothing for the attempt, and may be another run's by now.
		t.apply(engine.Release{Attempt: attempt.Number})
		return nil
	}
	pods, err := t.podsOf(ctx, t.run.Namespace, attempt.Job)
	if err == nil && !podspec.AnyAtWork(pods) {
		t.apply(engine.Release{Attempt: attempt.Number})
	}
	return err
}

// launch creates what the stored offer names. From a stale cache it may create
// a Job whose attempt is over, and that Job's claim is refused.
func (t *turn) launch(ctx context.Context) error {
	for _, object := range t.missing {
		err := client.IgnoreAlreadyExists(t.Create(ctx, object))
		switch {
		case err == nil:
		case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil
		case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apiclient.TooLarge(err):
			obstacle := podspec.Refused(err.Error())
			obstacle.Final = apierrors.IsInvalid(err) || apiclient.TooLarge(err)
			t.recheck = t.clock.Now().Add(refusedRetry)
			t.apply(obstacle.Event(t.run.Status.Attempt.Number))
			return t.store(ctx)
		default:
			return err
		}
	}
	return nil
}
