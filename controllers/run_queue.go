package controllers

import (
	"context"
	"runtime"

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
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

const (
	// namespaceWorkers is the most that one namespace may use. It is well
	// above the cores, since a reconcile mostly waits for its write.
	namespaceWorkers = 32
	// runWorkers leaves as many for the other namespaces.
	runWorkers = 2 * namespaceWorkers
	// heavyBytes is the product of a run's largest value and its steps from
	// which on one reconcile can keep a core busy for a tenth of a second.
	heavyBytes = 4 << 20
)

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

func (r *runReconciler) fairQueue(name string, limiter workqueue.TypedRateLimiter[ctrl.Request]) workQueue {
	return fairqueue.New(name, limiter, r.ownersOf)
}

// ownersOf has the namespaces take turns, within one its light and its heavy runs, and within those its SOPs.
// The heavy runs of a namespace get half of the cores at most. That also paces their large writes.
func (r *runReconciler) ownersOf(req ctrl.Request) []fairqueue.Owner {
	ctx := context.Background()
	run := &v1alpha1.SOPRun{}
	// One that is gone is light, and has no SOP.
	_ = r.Get(ctx, req.NamespacedName, run, client.UnsafeDisableDeepCopy, trim.Accept)
	weight := fairqueue.Owner{Name: "light"}
	if r.isHeavy(ctx, run) {
		weight = fairqueue.Owner{Name: "heavy", Limit: max(runtime.GOMAXPROCS(0)/2, 1)}
	}
	return []fairqueue.Owner{{Name: req.Namespace, Limit: namespaceWorkers}, weight, {Name: run.Spec.SOP}}
}

// isHeavy reports whether a run has a large value, and many steps that may each go through it.
func (r *runReconciler) isHeavy(ctx context.Context, run *v1alpha1.SOPRun) bool {
	largest := admission.SizeOf(run)
	for i := range run.Status.Steps {
		if output := run.Status.Steps[i].Output; output != nil {
			largest = max(largest, len(output.Raw))
		}
	}
	if run.Status.Phase.Finished() || largest*limits.Steps < heavyBytes {
		return false
	}
	spec := run.Status.Definition
	if spec == nil {
		sop := &v1alpha1.SOP{}
		key := client.ObjectKey{Namespace: run.Namespace, Name: definition.Referent(run.Spec.SOP)}
		_ = r.Get(ctx, key, sop, client.UnsafeDisableDeepCopy) // One that is gone has no steps.
		spec = &sop.Spec
	}
	return largest*len(spec.Steps) >= heavyBytes
}
