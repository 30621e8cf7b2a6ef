package launcher

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
)

const (
	// ownerIndex finds the operator's objects by the names of their owners.
	ownerIndex = "owner"
	// uncachedRetry is how soon to look again at an object whose owner the cache does not have yet.
	uncachedRetry = time.Second
)

var runKind = v1alpha1.GroupVersion.WithKind("SOPRun")

// collector deletes the operator's objects of one kind once their owners are gone.
type collector struct {
	*launcher
	// object and list are empty, and are only copied.
	object client.Object
	list   client.ObjectList
}

// setupCollectors starts a collector for each kind, and has the folder of a deleted claim removed.
func (l *launcher) setupCollectors(ctx context.Context, mgr ctrl.Manager) error {
	collectors := []collector{
		{l, &batchv1.Job{}, &batchv1.JobList{}},
		{l, &appsv1.Deployment{}, &appsv1.DeploymentList{}},
		{l, &corev1.Pod{}, &corev1.PodList{}},
		{l, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolumeClaimList{}},
		{l, &corev1.Service{}, &corev1.ServiceList{}},
		{l, &corev1.ServiceAccount{}, &corev1.ServiceAccountList{}},
		{l, &rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}},
	}
	for _, c := range collectors {
		if err := c.setup(ctx, mgr); err != nil {
			return err
		}
	}
	return ctrl.NewControllerManagedBy(mgr).Named("launcher-claim").
		For(&corev1.PersistentVolumeClaim{}).
		Complete(reconcile.Func(l.dropVolume))
}

func (c collector) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, c.object, ownerIndex, ownerNames); err != nil {
		return err
	}
	ownersChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !reflect.DeepEqual(e.ObjectOld.GetOwnerReferences(), e.ObjectNew.GetOwnerReferences())
	}}
	gone := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		// After a gap in the watch, an owner that was deleted and made again comes as an update.
		UpdateFunc: func(e event.UpdateEvent) bool { return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() },
	}
	kind := strings.ToLower(reflect.TypeOf(c.object).Elem().Name())
	b := ctrl.NewControllerManagedBy(mgr).Named("launcher-collector-" + kind)
	b.For(c.object, builder.WithPredicates(ownersChanged))
	owners := []client.Object{
		runMetadata(), &v1alpha1.SOPConfig{}, &coordinationv1.Lease{}, &batchv1.Job{}, &appsv1.Deployment{},
	}
	for _, owner := range owners {
		b.Watches(owner, handler.EnqueueRequestsFromMapFunc(c.dependents), builder.WithPredicates(gone))
	}
	return b.Complete(c)
}

// runMetadata stands for a run. Runs are many and large, and the launcher only asks whether one exists.
func runMetadata() client.Object {
	run := &metav1.PartialObjectMetadata{}
	run.SetGroupVersionKind(runKind)
	return run
}

// ownerNames is empty for an object that is not the operator's.
func ownerNames(object client.Object) (names []string) {
	if !podspec.Managed().Matches(labels.Set(object.GetLabels())) {
		return nil
	}
	for _, ref := range object.GetOwnerReferences() {
		names = append(names, ref.Name)
	}
	return names
}

func (c collector) dependents(ctx context.Context, owner client.Object) []ctrl.Request {
	list := c.list.DeepCopyObject().(client.ObjectList)
	return c.requestsFor(ctx, list, owner.GetNamespace(), client.MatchingFields{ownerIndex: owner.GetName()})
}

// requestsFor names the objects that an index of the cache finds.
func (l *launcher) requestsFor(
	ctx context.Context, list client.ObjectList, namespace string, index client.MatchingFields,
) (requests []ctrl.Request) {
	errList := l.List(ctx, list, client.InNamespace(namespace), index, client.UnsafeDisableDeepCopy)
	errItems := meta.EachListItem(list, func(item runtime.Object) error {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
		return nil
	})
	if err := errors.Join(errList, errItems); err != nil {
		l.Log.Error(err, "Listing from the cache", "index", index)
	}
	return requests
}

func (c collector) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object := c.object.DeepCopyObject().(client.Object)
	if err := c.Get(ctx, req.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if len(ownerNames(object)) == 0 || object.GetDeletionTimestamp() != nil {
		return ctrl.Result{}, nil
	}
	owned, err := c.hasOwner(ctx, c.Client, object)
	if owned || err != nil {
		return ctrl.Result{}, err
	}
	owned, err = c.hasOwner(ctx, c.live, object)
	if err != nil {
		return ctrl.Result{}, err
	}
	if owned {
		// No event tells of the deletion of an owner that never reaches the cache.
		return ctrl.Result{RequeueAfter: uncachedRetry}, nil
	}
	// The version rules out an object that has got another owner since it was read.
	unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	err = c.Delete(ctx, object, unchanged)
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: exitPoll}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (c collector) hasOwner(ctx context.Context, reader client.Reader, object client.Object) (bool, error) {
	for _, ref := range object.GetOwnerReferences() {
		owner, err := c.emptyOwner(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		if err != nil {
			return false, err
		}
		key := client.ObjectKey{Namespace: object.GetNamespace(), Name: ref.Name}
		err = reader.Get(ctx, key, owner, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil || owner.GetUID() == ref.UID {
			return err == nil, err
		}
	}
	return false, nil
}

func (c collector) emptyOwner(kind schema.GroupVersionKind) (client.Object, error) {
	if kind == runKind {
		return runMetadata(), nil
	}
	empty, err := c.Scheme().New(kind)
	if err != nil {
		return nil, err
	}
	return empty.(client.Object), nil
}

func (l *launcher) claimDir(key client.ObjectKey) string {
	return filepath.Join(l.Dir, "claims", key.Namespace, key.Name)
}

func (l *launcher) dropVolume(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	err := l.Get(ctx, req.NamespacedName, &corev1.PersistentVolumeClaim{})
	if !apierrors.IsNotFound(err) {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, os.RemoveAll(l.claimDir(req.NamespacedName))
}
