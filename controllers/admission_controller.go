package controllers

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
)

// admissionReconciler wakes the runs of a namespace whose turn has come. It
// writes nothing: a run stores its admission together with its first steps.
type admissionReconciler struct {
	shared
	runs *inbox
}

// untilSynced is how soon to look again while something that is certain to
// reach the cache has not yet.
const untilSynced = 50 * time.Millisecond

func (r *admissionReconciler) setup(mgr ctrl.Manager) error {
	wholeNamespace := byName(func(context.Context, client.Object) []string { return []string{""} })
	return ctrl.NewControllerManagedBy(mgr).Named("admission").
		WatchesRawSource(&r.slots.changed).
		Watches(&v1alpha1.SOPConfig{}, wholeNamespace).
		Complete(steady(r))
}

func (r *admissionReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if !r.slots.mayAdmit() || !r.runs.open() {
		return ctrl.Result{RequeueAfter: untilSynced}, nil
	}
	s, err := sopconfig.Settings(ctx, r, req.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	namespace := r.admissionView(req.Namespace, s)
	var due []string
	var next time.Time
	r.slots.withIndex(req.Namespace, func(index *admission.Index) { due, next = index.Due(namespace) })
	for _, name := range due {
		r.runs.add(request(req.Namespace, name), 0)
	}
	return r.wakeAt(next), nil
}

// admissionView gives admission the namespace's SOPs and its limit.
func (s shared) admissionView(namespace string, current settings.Settings) admission.Namespace {
	return admission.Namespace{
		Now:           s.clock.Now(),
		MaxConcurrent: current.MaxConcurrentTotal,
		Rules: func(name string) (admission.Rules, bool) {
			stored, exists := s.slots.rules.Load(client.ObjectKey{Namespace: namespace, Name: name})
			if !exists {
				return admission.Rules{}, false
			}
			return stored.(admission.Rules), true
		},
	}
}
