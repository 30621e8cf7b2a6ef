package controllers

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=patch

const (
	// refillDelay lets the run that has taken a Pod go first, since the start of another Pod keeps a node busy.
	refillDelay = 500 * time.Millisecond
	// shortestPoolLife keeps a pool whose Pods end at once from making new ones without a pause.
	shortestPoolLife = 10 * time.Second
	// poolRecheck finds the Pods that a new certificate of the manager has outdated. No watch reports that.
	poolRecheck = 5 * time.Minute
)

// poolReconciler keeps the waiting Pods of a namespace's agents. Each has a Job, as the Pod of a step does.
type poolReconciler struct{ shared }

func (r *poolReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &batchv1.Job{}, fitIndex, fitOfJob); err != nil {
		return err
	}
	soon := func(object client.Object, queue workQueue) {
		if podspec.ComponentOf(object) == podspec.Waiting {
			queue.AddAfter(request(object.GetNamespace(), v1alpha1.ConfigName), refillDelay)
		}
	}
	ifWaiting := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue workQueue) { soon(e.Object, queue) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue workQueue) { soon(e.ObjectOld, queue) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue workQueue) { soon(e.Object, queue) },
	}
	return ctrl.NewControllerManagedBy(mgr).Named("pool").
		For(&v1alpha1.SOPConfig{}, specChanged).
		Watches(&batchv1.Job{}, ifWaiting).
		Watches(&corev1.Pod{}, ifWaiting).
		Complete(steady(r))
}

// pool is what one agent's pool should be.
type pool struct {
	job  *batchv1.Job
	size int
}

func (r *poolReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// The Jobs go with the configuration that owns them.
	config := &v1alpha1.SOPConfig{}
	if err := r.Get(ctx, req.NamespacedName, config); err != nil || config.Name != v1alpha1.ConfigName {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	pools, err := r.poolsOf(config)
	if err != nil {
		return ctrl.Result{}, err
	}
	jobs, err := r.waitingJobs(ctx, r.Client, config.Namespace)
	if err != nil || len(pools)+len(jobs) == 0 {
		return ctrl.Result{}, err
	}
	// The cache may lack the Jobs of the last reconcile.
	jobs, err = r.waitingJobs(ctx, r.live, config.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}

	result := ctrl.Result{RequeueAfter: poolRecheck}
	waiting := map[string]int{}
	for i := range jobs {
		job, fit := &jobs[i], podspec.FitOf(&jobs[i])
		ended, err := r.hasEnded(ctx, job)
		if err != nil {
			return ctrl.Result{}, err
		}
		isYoung := r.clock.Since(job.CreationTimestamp.Time) < shortestPoolLife
		if waiting[fit] >= pools[fit].size || ended && !isYoung {
			if err := r.remove(ctx, job); err != nil {
				return ctrl.Result{}, err
			}
			continue
		}
		waiting[fit]++
		if ended {
			result.RequeueAfter = shortestPoolLife
		}
	}
	for fit, wanted := range pools {
		if err := r.fill(ctx, config, wanted.job, wanted.size-waiting[fit]); err != nil {
			return ctrl.Result{}, err
		}
	}
	return result, nil
}

// poolsOf returns the pools of a configuration, by what their Pods fit.
func (r *poolReconciler) poolsOf(config *v1alpha1.SOPConfig) (map[string]pool, error) {
	pools := map[string]pool{}
	for alias, agent := range config.Spec.Agents {
		size := assignment.PoolSize(agent)
		if size == 0 {
			continue
		}
		installation, err := r.installation()
		if err != nil {
			return nil, err
		}
		job := podspec.PoolJob(config, alias, installation.For(config.Spec))
		pools[podspec.FitOf(job)] = pool{job: job, size: size}
	}
	return pools, nil
}

func (r *poolReconciler) waitingJobs(ctx context.Context, reader client.Reader, namespace string) ([]batchv1.Job, error) {
	var jobs batchv1.JobList
	err := reader.List(ctx, &jobs, client.InNamespace(namespace), client.MatchingLabels{podspec.LabelComponent: string(podspec.Waiting)})
	jobs.Items = slices.DeleteFunc(jobs.Items, func(job batchv1.Job) bool { return job.DeletionTimestamp != nil })
	slices.SortFunc(jobs.Items, oldestFirst)
	return jobs.Items, err
}

// remove deletes a Job, unless a run has just taken it.
func (r *poolReconciler) remove(ctx context.Context, job *batchv1.Job) error {
	unchanged := client.Preconditions{UID: &job.UID, ResourceVersion: &job.ResourceVersion}
	return client.IgnoreNotFound(r.Delete(ctx, job, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (r *poolReconciler) fill(ctx context.Context, config *v1alpha1.SOPConfig, job *batchv1.Job, missing int) error {
	for range missing {
		err := r.Create(ctx, job.DeepCopy())
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		if err != nil {
			r.recorder.Eventf(config, nil, corev1.EventTypeWarning, "PoolRefused", "FillPool", "%.1000s", err.Error())
			return err
		}
	}
	return nil
}
