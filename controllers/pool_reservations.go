package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
)

// fitIndex finds the Jobs that wait in a pool, by what their Pods fit.
const fitIndex = "fit"

func fitOfJob(job client.Object) []string {
	if fit := podspec.FitOf(job); fit != "" {
		return []string{fit}
	}
	return nil
}

// reservations has the run that each waiting Job is promised to, until the cache shows that it has left its pool.
// Without them, runs that start together would all try for the same Job.
type reservations struct {
	mutex sync.Mutex
	runs  *cache.Expiring
}

// reserve reports whether a Job is now promised to a run.
func (r *reservations) reserve(job, run types.UID) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if other, isTaken := r.runs.Get(job); isTaken && other != run {
		return false
	}
	r.runs.Set(job, run, borrowedPatience)
	return true
}

// reserveWaitingJob names a Job whose Pod is ready and fits. It is empty if the pool has none.
func (s shared) reserveWaitingJob(ctx context.Context, run *v1alpha1.SOPRun, fit string) (string, error) {
	var jobs batchv1.JobList
	if err := s.List(ctx, &jobs, client.InNamespace(run.Namespace), client.MatchingFields{fitIndex: fit}, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	// In a fixed order, a turn that is repeated comes to the Job that it has reserved before.
	slices.SortFunc(jobs.Items, oldestFirst)
	for i := range jobs.Items {
		job := &jobs.Items[i]
		pods, err := s.podsOf(ctx, job.Namespace, job.Name)
		if err != nil {
			return "", err
		}
		if len(pods) != 1 || !podspec.IsReady(&pods[0]) {
			continue
		}
		if isOurs := s.reservations.reserve(job.UID, run.UID); isOurs {
			return job.Name, nil
		}
	}
	return "", nil
}

func oldestFirst(a, b batchv1.Job) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
