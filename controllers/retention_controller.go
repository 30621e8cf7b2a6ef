package controllers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/run/audit"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

const (
	// minimumAge lets people and pipelines read a run's end, and lets a
	// redelivered event find its run.
	minimumAge = 10 * time.Minute
	// retentionDelay gathers a burst of finished runs into one pass.
	retentionDelay = time.Second
	// archiveGuard is the webhook that refuses to let a run be pruned before the archive has stored it.
	archiveGuard = "guard-pruning.archive.sop-operator.io"
	archiveRetry = 5 * time.Second
	// prunableIndex finds the runs of an SOP that retention may remove.
	prunableIndex = "prunable"
	// resumingIndex finds the unfinished runs that resume a run.
	resumingIndex = "resuming"
)

// trackingKeys are the labels and annotations by which Flux and Argo CD know
// their objects. They would apply a pruned run again, and so start it again.
var trackingKeys = []string{
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "app.kubernetes.io/instance",
}

// retentionReconciler prunes the finished runs of one SOP, which need not exist any more.
type retentionReconciler struct {
	shared
	awaitAudit bool
}

func (r *retentionReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SOPRun{}, prunableIndex, prunableFrom); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SOPRun{}, resumingIndex, resumedInFlight); err != nil {
		return err
	}
	enqueue := func(run client.Object, queue workQueue) {
		for _, sop := range prunableFrom(run) {
			queue.AddAfter(request(run.GetNamespace(), sop), retentionDelay)
		}
	}
	return ctrl.NewControllerManagedBy(mgr).Named("retention").
		Watches(&v1alpha1.SOPRun{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, queue workQueue) { enqueue(e.Object, queue) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue workQueue) { enqueue(e.ObjectNew, queue) },
		}).
		Watches(&v1alpha1.SOPConfig{}, byName(r.sopsWithFinishedRuns)).
		Complete(steady(r))
}

// prunableFrom names a run's SOP, if the run may be pruned.
func prunableFrom(object client.Object) []string {
	run, ok := object.(*v1alpha1.SOPRun)
	if !ok || !run.Status.Phase.Finished() || run.Status.FinishedAt == nil {
		return nil
	}
	if run.Spec.IsUnderItem() {
		// It goes with the run that has the items, and takes no place among its SOP's own runs.
		return nil
	}
	if slices.ContainsFunc(trackingKeys, func(key string) bool { return run.Labels[key] != "" || run.Annotations[key] != "" }) {
		return nil
	}
	return []string{definition.Referent(run.Spec.SOP)}
}

func (r *retentionReconciler) sopsWithFinishedRuns(ctx context.Context, config client.Object) (names []string) {
	for _, run := range r.runsBeside(ctx, config) {
		names = append(names, prunableFrom(&run)...)
	}
	return names
}

// runsBeside returns the cache's own copies of the runs in an object's namespace.
func (s shared) runsBeside(ctx context.Context, object client.Object) []v1alpha1.SOPRun {
	var runs v1alpha1.SOPRunList
	if err := s.List(ctx, &runs, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing runs")
	}
	return runs.Items
}

func (r *retentionReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if !r.slots.Synced() {
		return ctrl.Result{RequeueAfter: untilSynced}, nil
	}
	s, err := sopconfig.Settings(ctx, r, req.Namespace)
	if err != nil || s.MaxFinishedRuns == 0 {
		return ctrl.Result{}, err
	}
	var runs v1alpha1.SOPRunList
	if err := r.List(ctx, &runs, client.InNamespace(req.Namespace), client.MatchingFields{prunableIndex: req.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	slices.SortFunc(runs.Items, func(a, b v1alpha1.SOPRun) int {
		return cmp.Or(a.Status.FinishedAt.Compare(b.Status.FinishedAt.Time), cmp.Compare(a.Name, b.Name))
	})
	for i := range len(runs.Items) - s.MaxFinishedRuns {
		run := &runs.Items[i]
		if due := run.Status.FinishedAt.Add(minimumAge); due.After(r.clock.Now()) {
			return r.wakeAt(due), nil
		}
		// The sink's mark brings it back.
		if r.awaitAudit && !audit.Delivered(run) {
			continue
		}
		// Without the run, its Pod would hold a slot again. A later pass prunes it.
		if engine.Abandoned(&run.Status) && r.hasPodsAtWork(run) {
			continue
		}
		// The end of the run that it keeps alive brings it back.
		if r.keepsAlertsRunAlive(ctx, run) {
			continue
		}
		// The deletion of its workspace brings it back, and so does the end of the run that resumes it.
		if keepsWorkspace(run) || r.isBeingResumed(ctx, run) {
			continue
		}
		if r.awaited(ctx, run) {
			return ctrl.Result{RequeueAfter: retentionDelay}, nil
		}
		// The version rules out a run that has become tracked since it was read.
		err := r.Delete(ctx, run, client.Preconditions{UID: &run.UID, ResourceVersion: &run.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return afterPruning(err)
		}
	}
	return ctrl.Result{}, nil
}

// afterPruning has a run tried again at a steady pace while the archive keeps it. The archive's own alert tells of that.
func afterPruning(err error) (ctrl.Result, error) {
	if err != nil && strings.Contains(err.Error(), archiveGuard) {
		return ctrl.Result{RequeueAfter: archiveRetry}, nil
	}
	return ctrl.Result{}, err
}

func (r *retentionReconciler) hasPodsAtWork(run *v1alpha1.SOPRun) (atWork bool) {
	r.slots.withIndex(run.Namespace, func(index *admission.Index) { atWork = index.HasPodsAtWork(run.UID) })
	return atWork
}

// keepsAlertsRunAlive reports whether a run was coalesced into an alert's run that is in flight, and still counts for it.
// Without it, that run would be cancelled as soon as its own alert resolves.
func (r *retentionReconciler) keepsAlertsRunAlive(ctx context.Context, run *v1alpha1.SOPRun) bool {
	if run.Status.CoalescedInto == "" || run.Spec.AlertResolved {
		return false
	}
	into := &v1alpha1.SOPRun{}
	key := client.ObjectKey{Namespace: run.Namespace, Name: run.Status.CoalescedInto}
	if err := r.Get(ctx, key, into, client.UnsafeDisableDeepCopy, trim.Accept); err != nil {
		return false
	}
	return !into.Status.Phase.Finished() && adapterplan.IsFiringAlert(into.Spec.Trigger)
}

// awaited reports whether a run's parent has yet to read its end, as happens after a long outage.
func (r *retentionReconciler) awaited(ctx context.Context, run *v1alpha1.SOPRun) bool {
	if run.Spec.Parent == nil {
		return false
	}
	parent := &v1alpha1.SOPRun{}
	key := client.ObjectKey{Namespace: run.Namespace, Name: run.Spec.Parent.Run}
	if err := r.Get(ctx, key, parent, client.UnsafeDisableDeepCopy, trim.Accept); err != nil {
		return false
	}
	return parent.Status.Attempt != nil && parent.Status.Attempt.ChildUID == run.UID
}

// resumedInFlight names the run that an unfinished run resumes.
func resumedInFlight(object client.Object) []string {
	run := object.(*v1alpha1.SOPRun)
	if run.Spec.Resume == nil || run.Status.Phase.Finished() {
		return nil
	}
	return []string{run.Spec.Resume.Run}
}

func (r *retentionReconciler) isBeingResumed(ctx context.Context, run *v1alpha1.SOPRun) bool {
	var resuming v1alpha1.SOPRunList
	err := r.List(ctx, &resuming, client.InNamespace(run.Namespace), client.MatchingFields{resumingIndex: run.Name}, client.UnsafeDisableDeepCopy)
	return err != nil || len(resuming.Items) > 0
}
