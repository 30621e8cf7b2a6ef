package main

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
	"github.com/sop-operator/sop-operator/test/rig"
)

// jobLifetime stands in for the day after which Kubernetes deletes a finished Job.
const jobLifetime = time.Minute

// sweepJobs deletes old Jobs that have succeeded, until the context ends. The others stay, with their logs.
func sweepJobs(ctx context.Context, r *rig.Rig) {
	inBackground := client.PropagationPolicy(metav1.DeletePropagationBackground)
	for ; ctx.Err() == nil; time.Sleep(jobLifetime / 2) {
		var jobs batchv1.JobList
		succeeded := client.MatchingFields{"status.successful": "1"}
		_ = r.Client.List(ctx, &jobs, client.InNamespace(namespace), succeeded) // The next pass makes up for a failure.
		for _, job := range jobs.Items {
			if end := job.Status.CompletionTime; end != nil && time.Since(end.Time) > jobLifetime {
				_ = r.Client.Delete(ctx, &job, inBackground) // Likewise.
			}
		}
	}
}

// liveWorkloads returns the Jobs and Pods of steps that have not ended.
func liveWorkloads(ctx context.Context, r *rig.Rig) (alive []checker.Workload, err error) {
	// The Pods come first, so that none is newer than the list of Jobs.
	var pods corev1.PodList
	if err := r.Client.List(ctx, &pods, client.InNamespace(namespace), client.HasLabels{batchv1.JobNameLabel}); err != nil {
		return nil, err
	}
	var jobs batchv1.JobList
	if err := r.Client.List(ctx, &jobs, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	waiting := map[string]bool{}
	for _, job := range jobs.Items {
		name := job.Name
		waiting[name] = job.Labels[podspec.LabelPool] != ""
		if job.Status.Succeeded+job.Status.Failed == 0 {
			alive = append(alive, checker.Workload{Kind: "Job", Name: name, Job: name, Waiting: waiting[name]})
		}
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			job := metav1.GetControllerOf(&pod).Name
			alive = append(alive, checker.Workload{Kind: "Pod", Name: pod.Name, Job: job, Waiting: waiting[job]})
		}
	}
	return alive, nil
}
