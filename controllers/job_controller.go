package controllers

import (
	"cmp"
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=create;delete

// jobReconciler stops the Jobs that their runs no longer want: after a cancel, a
// timeout, a newer offer or the run's deletion. One that has ended stays, for its log.
type jobReconciler struct {
	shared
	// givenUp has, for the UID of a serving Job, since when its run has not wanted it.
	givenUp *cache.Expiring
}

// ownerIndex finds the unfinished Jobs of a run, and the Pods of a Job, an adapter or the worker.
const ownerIndex = "owner"

func (r *jobReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, ownerIndex, ownerOfPod); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &batchv1.Job{}, ownerIndex, runOfUnfinishedJob); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("job").
		For(&batchv1.Job{}).
		Watches(&v1alpha1.SOPRun{}, byName(r.jobsOfRun)).
		Complete(steady(r))
}

// ownerOfPod names the Job, the adapter or the worker that a Pod belongs to.
func ownerOfPod(pod client.Object) []string {
	hasJob := podspec.ComponentOf(pod) == podspec.Step || podspec.ComponentOf(pod) == podspec.Waiting
	if owner := metav1.GetControllerOf(pod); owner != nil && hasJob {
		return []string{owner.Name}
	}
	return []string{cmp.Or(pod.GetLabels()[podspec.LabelAdapter], podspec.WorkerName)}
}

func runOfUnfinishedJob(job client.Object) []string {
	if podspec.Finished(job.(*batchv1.Job)) {
		return nil
	}
	if binding, isBound := podspec.BindingOf(job); isBound {
		return []string{binding.Holder}
	}
	return []string{job.GetAnnotations()[podspec.AnnotationRun]}
}

// podsOf returns the cache's own copies of the Pods of a Job, an adapter or the worker.
func (s shared) podsOf(ctx context.Context, namespace, owner string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := s.List(ctx, &pods, client.InNamespace(namespace), client.MatchingFields{ownerIndex: owner}, client.UnsafeDisableDeepCopy)
	return pods.Items, err
}

func (r *jobReconciler) jobsOfRun(ctx context.Context, run client.Object) (names []string) {
	var jobs batchv1.JobList
	if err := r.List(ctx, &jobs, client.InNamespace(run.GetNamespace()), client.MatchingFields{ownerIndex: run.GetName()}, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing the Jobs of a run")
	}
	for _, job := range jobs.Items {
		names = append(names, job.Name)
	}
	// The index has a Job that serves an item under the item's parent.
	if attempt := run.(*v1alpha1.SOPRun).Status.Attempt; attempt != nil && attempt.Job != "" {
		names = append(names, attempt.Job)
	}
	return names
}

func (r *jobReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	job := &batchv1.Job{}
	if err := r.Get(ctx, req.NamespacedName, job); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if len(job.OwnerReferences) == 0 || job.DeletionTimestamp != nil || podspec.ComponentOf(job) == podspec.Waiting {
		return ctrl.Result{}, nil
	}
	ended, err := r.hasEnded(ctx, job)
	if err != nil || ended {
		return ctrl.Result{}, err
	}

	if _, isServing := podspec.BindingOf(job); isServing {
		return r.stopServing(ctx, job)
	}
	wanted, err := isWanted(ctx, r.Client, job)
	if err != nil || wanted {
		return ctrl.Result{}, err
	}
	// The Job may have reached the cache before the write that names it, so ask the API server too.
	wanted, err = isWanted(ctx, r.live, job)
	if err != nil || wanted {
		return ctrl.Result{}, err
	}

	return ctrl.Result{}, r.stop(ctx, job)
}

func (r *jobReconciler) stop(ctx context.Context, job *batchv1.Job) error {
	inBackground := client.PropagationPolicy(metav1.DeletePropagationBackground)
	return client.IgnoreNotFound(r.Delete(ctx, job, client.Preconditions{UID: &job.UID}, inBackground))
}

// hasEnded reports whether a Job will do no more work.
func (s shared) hasEnded(ctx context.Context, job *batchv1.Job) (bool, error) {
	if podspec.Finished(job) {
		return true, nil
	}
	pods, err := s.podsOf(ctx, job.Namespace, job.Name)
	return len(pods) > 0 && !podspec.AnyAtWork(pods), err
}

// isWanted reports whether the run that owns a Job still exists, and has work for it.
func isWanted(ctx context.Context, reader client.Reader, job *batchv1.Job) (bool, error) {
	owner := metav1.GetControllerOf(job)
	if owner == nil {
		// The run of its item is gone, and it has only that run's parent left as an owner.
		return false, nil
	}
	run := &v1alpha1.SOPRun{}
	key := client.ObjectKey{Namespace: job.Namespace, Name: owner.Name}
	if err := reader.Get(ctx, key, run, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return run.UID == owner.UID && engine.WantsJob(&run.Status, job.Name), nil
}
