package controllers

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/kube/workerindex"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// lingerTime is how long a run waits for a Pod that has reported to end, and for the worker to obey a stop.
const lingerTime = 30 * time.Second

// runsOfWorkload names the runs that a Pod, a Job or a Deployment of the operator's bears on.
func (s shared) runsOfWorkload(ctx context.Context, object client.Object) (names []string) {
	if podspec.ComponentOf(object) == podspec.Step {
		return []string{object.GetAnnotations()[podspec.AnnotationRun]}
	}
	if podspec.ComponentOf(object) == podspec.Waiting {
		return nil
	}
	var runs v1alpha1.SOPRunList
	if err := workerindex.List(ctx, s, object.GetNamespace(), &runs); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing the worker's runs")
	}
	for _, run := range runs.Items {
		names = append(names, run.Name)
	}
	return names
}

// driveOutside sees to the attempt that a Job or the worker has, and to each that follows from its end.
func (t *turn) driveOutside(ctx context.Context) error {
	for {
		attempt := engine.Outside(&t.run.Status)
		if attempt == nil {
			return nil
		}
		var err error
		switch {
		case attempt.Claim != nil:
			err = t.awaitResult(ctx, attempt)
		case attempt.Stop != nil:
			err = t.awaitUnclaimedPods(ctx, attempt)
		default:
			err = t.offer(ctx, attempt)
		}
		if now := t.run.Status.Attempt; err != nil || now != nil && now.Number == attempt.Number && now.Round == attempt.Round {
			return err
		}
	}
}

// awaitResult releases a claimed attempt once nothing works on it. If the cache
// lacks a result that is stored, the run's write fails its version check.
func (t *turn) awaitResult(ctx context.Context, attempt *v1alpha1.Attempt) error {
	release, isWorker := engine.Release{Attempt: attempt.Number}, attempt.Driver == v1alpha1.DriverWorker
	podStays := attempt.Trust != "" && attempt.Result != nil && attempt.Result.PodStays
	if podStays || isWorker && attempt.Result != nil {
		t.apply(release)
		return nil
	}
	pod, err := apiclient.Pod(ctx, t.Client, t.live, client.ObjectKey{Namespace: t.run.Namespace, Name: attempt.Claim.Pod}, attempt.Claim.PodUID)
	if err != nil {
		return err
	}
	var since *v1alpha1.Timestamp
	switch {
	case pod == nil || podspec.Ended(pod):
		release.Cause = fmt.Sprintf("Pod %s was lost while it did the step, so the outcome is unknown: %s", attempt.Claim.Pod, podspec.Ending(pod))
		if attempt.Previewing {
			release.Cause = fmt.Sprintf("Pod %s was lost: %s", attempt.Claim.Pod, podspec.Ending(pod))
		}
		t.apply(release)
	case attempt.Result != nil:
		since = attempt.Result.At
	case attempt.Stop != nil && isWorker:
		since = &attempt.Stop.At
	}
	if since == nil {
		return nil
	}
	if giveUp := since.Add(lingerTime); t.clock.Now().Before(giveUp) {
		t.recheck = giveUp
	} else {
		t.apply(release)
	}
	return nil
}

// offer fails an attempt that the configuration does not provide for, and else says what it waits for.
func (t *turn) offer(ctx context.Context, attempt *v1alpha1.Attempt) error {
	assignment, unfit := engine.Assign(t.run, t.config, t.clock.Now())
	if unfit != nil && !t.configIsLive {
		if err := t.readLiveConfig(ctx); err != nil {
			return err
		}
		assignment, unfit = engine.Assign(t.run, t.config, t.clock.Now())
	}
	switch {
	case unfit != nil:
		t.apply(engine.Unassignable{Attempt: attempt.Number, Err: unfit})
		return nil
	case attempt.Driver == v1alpha1.DriverJob:
		return t.offerJob(ctx, attempt, assignment)
	}
	_, obstacle, err := t.deploymentState(ctx, client.ObjectKey{Namespace: t.run.Namespace, Name: podspec.WorkerName})
	if obstacle.Reason != "" {
		obstacle.Cause = "the worker: " + obstacle.Cause
	}
	if err == nil {
		t.apply(obstacle.Event(attempt.Number))
	}
	return err
}

// deploymentState reports whether one of the operator's Deployments has a ready Pod, and what keeps one from starting.
func (s shared) deploymentState(ctx context.Context, key client.ObjectKey) (available bool, obstacle engine.Obstacle, err error) {
	var deployment appsv1.Deployment
	if err := s.Get(ctx, key, &deployment, client.UnsafeDisableDeepCopy); err != nil {
		return false, obstacle, client.IgnoreNotFound(err)
	}
	available = deployment.Status.AvailableReplicas > 0
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return available, podspec.Refused(condition.Message), nil
		}
	}
	pods, err := s.podsOf(ctx, key.Namespace, key.Name)
	for i := 0; i < len(pods) && obstacle.Reason == ""; i++ {
		obstacle = podspec.ObstacleOf(&pods[i])
	}
	return available, obstacle, err
}
