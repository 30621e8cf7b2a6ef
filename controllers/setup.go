// Package controllers holds the reconcilers. They gather inputs, call the pure
// packages and write the outcome.
//
// The life of a run: cron_controller or one of adapter_controller's adapters may
// create it, admission_controller wakes it when its turn comes,
// run_admission gets it a slot, run_controller takes it through its steps,
// run_gate opens its approvals and reads their votes, approval_controller
// shows what became of them, run_outside and run_job offer its work to Pods and
// wait for the results, job_controller stops those that it no longer wants,
// run_borrow gives it a Pod that it has kept, or one that pool_controller keeps waiting,
// sidecar_controller ends the Pods that a sidecar keeps alive,
// run_child starts the runs of its sop.run steps, run_alert cancels it when its
// alerts have resolved, audit_log puts it all on record,
// and retention_controller prunes it.
package controllers

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sop-operator/sop-operator/internal/folder/sopfile"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/operator/leader"
)

// +kubebuilder:rbac:groups=sop-operator.io,resources=sops,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=sop-operator.io,resources=sopruns,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=sop-operator.io,resources=sopapprovals,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=sop-operator.io,resources=sopconfigs;sopfreezes,verbs=get;list;watch
// +kubebuilder:rbac:groups=sop-operator.io,resources=sops/status;sopruns/status;sopapprovals/status;sopconfigs/status;sopfreezes/status,verbs=update
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// Options configure the controllers.
type Options struct {
	// Namespace is the operator's own, whose SOPConfig holds the shared policies.
	Namespace string
	Clock     clock.PassiveClock
	Slots     *Slots
	// Lease is nil for a manager that is always the leader.
	Lease *leader.Lease
	// Namespaces are those that are served. None is all.
	Namespaces []string
	// Installation is asked each time, since the manager's certificates rotate.
	Installation func() (podspec.Installation, error)
	// AwaitAudit keeps a run until the audit sink has delivered its records.
	AwaitAudit bool
	// SOPsDir is the folder to import into SOPsNamespace. Empty turns the sync off.
	SOPsDir       string
	SOPsNamespace string
}

// shared is what every reconciler has.
type shared struct {
	// Client reads from the cache, and live from the API server.
	client.Client
	live         client.Reader
	clock        clock.PassiveClock
	slots        *Slots
	lease        *leader.Lease
	recorder     events.EventRecorder
	reservations *reservations
	// central is the operator's own namespace.
	central      string
	installation func() (podspec.Installation, error)
	// startedAt is when this manager started.
	startedAt time.Time
}

// Cached limits the cache to what the operator has made, and the Events that the controllers need.
func Cached() map[client.Object]cache.ByObject {
	ours := cache.ByObject{Label: podspec.Managed()}
	return map[client.Object]cache.ByObject{
		&corev1.Pod{}: ours, &batchv1.Job{}: ours, &appsv1.Deployment{}: ours,
		&coordinationv1.Lease{}: ours, &corev1.Service{}: ours, &corev1.ServiceAccount{}: ours, &rbacv1.RoleBinding{}: ours,
		&corev1.Event{}: {Field: fields.SelectorFromSet(fields.Set{"reason": "FailedCreate", "involvedObject.kind": "Job"})},
	}
}

// Setup adds the controllers to a manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	s := shared{
		Client: mgr.GetClient(), live: mgr.GetAPIReader(), clock: options.Clock, slots: options.Slots, lease: options.Lease,
		recorder: mgr.GetEventRecorder("sop-operator"), central: options.Namespace, installation: options.Installation,
		startedAt: options.Clock.Now(), reservations: &reservations{runs: utilcache.NewExpiring()},
	}
	runs := &runReconciler{shared: s}
	return errors.Join(
		(&sopReconciler{s}).setup(mgr),
		(&configReconciler{s}).setup(mgr),
		(&freezeReconciler{s}).setup(mgr),
		(&admissionReconciler{shared: s, runs: &runs.queue}).setup(mgr),
		mgr.Add(takeover{s, options.Namespaces}),
		runs.setup(mgr),
		(&jobReconciler{shared: s, givenUp: utilcache.NewExpiring()}).setup(ctx, mgr),
		(&poolReconciler{s}).setup(ctx, mgr),
		(&sidecarReconciler{s}).setup(mgr),
		(&workerReconciler{s}).setup(ctx, mgr),
		(&adapterReconciler{s}).setup(mgr),
		(&cronReconciler{s}).setup(mgr),
		(&approvalReconciler{s}).setup(mgr),
		mgr.Add(auditLog{mgr.GetCache(), s.live, options.Clock, mgr.GetLogger()}),
		mgr.Add(meter{s, mgr.GetCache()}),
		(&retentionReconciler{s, options.AwaitAudit}).setup(ctx, mgr),
		(&itemReconciler{s, options.AwaitAudit}).setup(ctx, mgr),
		(&syncReconciler{shared: s, folder: sopfile.Follower{Path: options.SOPsDir}, namespace: options.SOPsNamespace}).setup(mgr),
	)
}

// conflictRetry leaves the watch time to bring the newer object. It is not relied on: a proxy may answer 409 too.
const conflictRetry = 250 * time.Millisecond

// steady has a reconciler try again after a conflict, which is no error.
func steady(r reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		result, err := r.Reconcile(ctx, req)
		if apierrors.IsConflict(err) {
			return ctrl.Result{RequeueAfter: conflictRetry}, nil
		}
		return result, err
	}
}

func request(namespace, name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}

// byName enqueues the objects that names picks in a changed object's namespace.
func byName(names func(context.Context, client.Object) []string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var requests []ctrl.Request
		for _, name := range names(ctx, object) {
			requests = append(requests, request(object.GetNamespace(), name))
		}
		return requests
	})
}

// underConfig enqueues the objects that an SOPConfig or an SOPFreeze bears on, if they pass the
// filter: those of its namespace, or of all where it is the central one.
func (s shared) underConfig(kind client.ObjectList, filter func(client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, config client.Object) (requests []ctrl.Request) {
		scope := client.InNamespace(config.GetNamespace())
		if config.GetNamespace() == s.central {
			scope = metav1.NamespaceAll
		}
		list := kind.DeepCopyObject().(client.ObjectList)
		err := errors.Join(s.List(ctx, list, scope, client.UnsafeDisableDeepCopy), meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); filter == nil || filter(object) {
				requests = append(requests, request(object.GetNamespace(), object.GetName()))
			}
			return nil
		}))
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Listing what a configuration bears on")
		}
		return requests
	})
}

var specChanged = builder.WithPredicates(predicate.GenerationChangedPredicate{})

// wakeAt asks for another reconcile at a time, unless that is the zero time.
func (s shared) wakeAt(at time.Time) ctrl.Result {
	if at.IsZero() {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(at.Sub(s.clock.Now()), time.Millisecond)}
}
