package controllers

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/kube/keptpod"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// servingState is what a run makes of a Job whose Pod serves it.
type servingState string

const (
	// stillWanted has work, or is kept for some.
	stillWanted servingState = "Wanted"
	// leaving has been given up, and has logs to keep. Its Pod learns that from the manager, and ends by itself.
	leaving servingState = "Leaving"
	// unwanted has been given up, and nothing is lost with it.
	unwanted servingState = "Unwanted"
)

// stopServing deletes a serving Job that its run has given up, unless its Pod ends by itself in time.
func (r *jobReconciler) stopServing(ctx context.Context, job *batchv1.Job) (ctrl.Result, error) {
	// The cache only says whether there may be something to do.
	for _, reader := range []client.Reader{r.Client, r.live} {
		state, err := r.stateOfServing(ctx, reader, job)
		if err != nil {
			return ctrl.Result{}, err
		}
		if state == stillWanted {
			r.givenUp.Delete(job.UID)
			return ctrl.Result{}, nil
		}
		if due := r.givenUpAt(job).Add(lingerTime); state == leaving && r.clock.Now().Before(due) {
			return r.wakeAt(due), nil
		}
	}
	return ctrl.Result{}, r.stop(ctx, job)
}

// givenUpAt returns when this leader first saw that a Job is not wanted, which may be now.
func (r *jobReconciler) givenUpAt(job *batchv1.Job) time.Time {
	if at, isKnown := r.givenUp.Get(job.UID); isKnown {
		return at.(time.Time)
	}
	now := r.clock.Now()
	r.givenUp.Set(job.UID, now, 10*lingerTime)
	return now
}

func (r *jobReconciler) stateOfServing(ctx context.Context, reader client.Reader, job *batchv1.Job) (servingState, error) {
	pods, err := r.podsOf(ctx, job.Namespace, job.Name)
	if err != nil {
		return "", err
	}
	// Only the Pod is bound anew for each item.
	binding, _ := podspec.BindingOf(job)
	for i := range pods {
		if latest, isBound := podspec.BindingOf(&pods[i]); isBound {
			binding = latest
		}
	}

	runs, err := keptpod.Read(ctx, reader, job.Namespace, binding)
	switch {
	case err != nil:
		return "", err
	case runs.Want(job.Name):
		return stillWanted, nil
	case runs.Holder == nil || engine.Abandoned(&runs.Holder.Status):
		return unwanted, nil
	case runs.HaveLogsIn(job):
		return leaving, nil
	default:
		return unwanted, nil
	}
}
