package controllers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/operator/fairqueue"
)

// runWorkers is well above the cores, since a reconcile mostly waits for its write.
const runWorkers = 32

func (r *runReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("run").
		For(&v1alpha1.SOPRun{}).
		WatchesRawSource(&r.queue).
		WatchesRawSource(&r.slots.released).
		Watches(&v1alpha1.SOPApproval{}, byName(runOfApproval), specChanged).
		Watches(&v1alpha1.SOP{}, byName(r.queuedRuns), specChanged).
		Watches(&v1alpha1.SOPConfig{}, r.underConfig(&v1alpha1.SOPRunList{}, dependsOnConfig), specChanged).
		Watches(&v1alpha1.SOPFreeze{}, r.underConfig(&v1alpha1.SOPRunList{}, heedsFreezes), specChanged).
		Watches(&v1alpha1.SOPRun{}, byName(relatives)).
		Watches(&v1alpha1.SOPRun{}, handler.Funcs{DeleteFunc: wakeParent}).
		Watches(&batchv1.Job{}, byName(r.runsOfWorkload)).
		Watches(&appsv1.Deployment{}, byName(r.runsOfWorkload)).
		Watches(&corev1.Pod{}, byName(r.runsOfWorkload)).
		Watches(&corev1.Event{}, byName(r.runOfEvent)).
		WithOptions(controller.Options{MaxConcurrentReconciles: runWorkers, NewQueue: r.fairQueue}).
		Complete(steady(r))
}

// fairQueue takes turns among namespaces, and within one among its SOPs.
func (r *runReconciler) fairQueue(name string, limiter workqueue.TypedRateLimiter[ctrl.Request]) workQueue {
	order := &fairqueue.Queue[ctrl.Request]{Path: func(req ctrl.Request) []string {
		var run v1alpha1.SOPRun
		// One that is gone has no SOP.
		_ = r.Get(context.Background(), req.NamespacedName, &run, client.UnsafeDisableDeepCopy, trim.Accept)
		return []string{req.Namespace, run.Spec.SOP}
	}}
	return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[ctrl.Request]{
		DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[ctrl.Request]{
			Name: name, Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[ctrl.Request]{Name: name, Queue: order}),
		}),
	})
}
