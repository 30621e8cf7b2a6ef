package controllers

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/audit"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// itemOfIndex finds the finished runs that were made for the items of a run.
const itemOfIndex = "itemOf"

// itemReconciler deletes the runs that were made for items. An item's own run goes once its parent has its
// result. A run that an item started with sop.run is a record of its own, and stays as long as that parent does.
type itemReconciler struct {
	shared
	awaitAudit bool
}

func (r *itemReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SOPRun{}, itemOfIndex, finishedItemOf); err != nil {
		return err
	}
	ifFinished := func(run client.Object, queue workQueue) {
		if finishedItemOf(run) != nil {
			queue.Add(request(run.GetNamespace(), run.GetName()))
		}
	}
	return ctrl.NewControllerManagedBy(mgr).Named("item").
		Watches(&v1alpha1.SOPRun{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, queue workQueue) { ifFinished(e.Object, queue) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue workQueue) {
				ifFinished(e.ObjectNew, queue)
				for _, name := range openItems(e.ObjectOld) {
					queue.Add(request(e.ObjectOld.GetNamespace(), name))
				}
			},
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, queue workQueue) {
				for _, name := range r.finishedItems(ctx, e.Object) {
					queue.Add(request(e.Object.GetNamespace(), name))
				}
			},
		}).
		WithOptions(controller.Options{MaxConcurrentReconciles: runWorkers / 4}).
		Complete(steady(r))
}

// finishedItemOf names the run for whose item a finished run was made.
func finishedItemOf(object client.Object) []string {
	run := object.(*v1alpha1.SOPRun)
	if !run.Spec.IsUnderItem() || !run.Status.Phase.Finished() {
		return nil
	}
	return []string{run.Spec.Parent.Item.Run}
}

func openItems(object client.Object) (names []string) {
	if attempt := engine.FanningOut(&object.(*v1alpha1.SOPRun).Status); attempt != nil {
		for _, open := range attempt.FanOut.Open {
			names = append(names, open.Run)
		}
	}
	return names
}

func (r *itemReconciler) finishedItems(ctx context.Context, parent client.Object) (names []string) {
	var runs v1alpha1.SOPRunList
	ofParent := client.MatchingFields{itemOfIndex: parent.GetName()}
	if err := r.List(ctx, &runs, client.InNamespace(parent.GetNamespace()), ofParent, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing the runs of items")
	}
	for i := range runs.Items {
		names = append(names, runs.Items[i].Name)
	}
	return names
}

func (r *itemReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	run := &v1alpha1.SOPRun{}
	err := r.Get(ctx, req.NamespacedName, run, client.UnsafeDisableDeepCopy, trim.Accept)
	if err != nil || finishedItemOf(run) == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if run.Spec.IsItem() {
		return r.pruneItem(ctx, run)
	}
	return r.pruneStartedRun(ctx, run)
}

// pruneItem deletes an item's own run, unless its parent has yet to read it.
func (r *itemReconciler) pruneItem(ctx context.Context, run *v1alpha1.SOPRun) (ctrl.Result, error) {
	parent, err := r.cachedOrLive(ctx, holderOf(run), func(parent *v1alpha1.SOPRun) bool {
		return engine.StandingOfItem(run, parent) != engine.ItemOrphaned
	}, trim.Accept)
	if err != nil {
		return ctrl.Result{}, err
	}
	switch engine.StandingOfItem(run, parent) {
	case engine.ItemOpen:
		return ctrl.Result{}, nil
	case engine.ItemUnadopted:
		return ctrl.Result{RequeueAfter: itemRecheck}, nil
	default:
		return ctrl.Result{}, r.prune(ctx, run)
	}
}

// pruneStartedRun deletes a run that an item has started, once the run with the items is gone.
func (r *itemReconciler) pruneStartedRun(ctx context.Context, run *v1alpha1.SOPRun) (ctrl.Result, error) {
	// A restore gives every run a new UID.
	isHolder := func(holder *v1alpha1.SOPRun) bool { return holder.UID == run.Spec.Parent.Item.UID || run.Spec.Restored }
	holder, err := r.cachedOrLive(ctx, holderOf(run), isHolder, trim.Accept)
	if err != nil {
		return ctrl.Result{}, err
	}
	if holder != nil && isHolder(holder) || r.awaitAudit && !audit.Delivered(run) {
		// The holder's deletion brings it back, and so does the sink's mark.
		return ctrl.Result{}, nil
	}
	// In a restore, it may have been created before its holder.
	since := run.CreationTimestamp.Time
	if end := run.Status.FinishedAt; end != nil && end.After(since) {
		since = end.Time
	}
	if due := since.Add(minimumAge); due.After(r.clock.Now()) {
		return r.wakeAt(due), nil
	}
	return afterPruning(r.prune(ctx, run))
}

// holderOf names the run that has the item which a run was made for.
func holderOf(run *v1alpha1.SOPRun) client.ObjectKey {
	return client.ObjectKey{Namespace: run.Namespace, Name: run.Spec.Parent.Item.Run}
}

func (r *itemReconciler) prune(ctx context.Context, run *v1alpha1.SOPRun) error {
	return client.IgnoreNotFound(r.Delete(ctx, run, client.Preconditions{UID: &run.UID}))
}
