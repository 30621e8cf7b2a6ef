package controllers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
)

// takeover lets a new leader admit runs once its books have all that the last one wrote. Its watch may be behind.
type takeover struct {
	shared
	// namespaces are those that are served. None is all.
	namespaces []string
}

// Start implements manager.Runnable.
func (t takeover) Start(ctx context.Context) error {
	if len(t.namespaces) == 0 {
		t.namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range t.namespaces {
		// It ends only with ctx.
		_ = wait.PollUntilContextCancel(ctx, 5*untilSynced, true, func(ctx context.Context) (bool, error) {
			err := t.catchUp(ctx, namespace)
			if err != nil && ctx.Err() == nil {
				ctrl.LoggerFrom(ctx).Info("Catching up with the runs", "cause", err.Error())
			}
			return err == nil, nil
		})
	}
	t.slots.caughtUp.Store(ctx.Err() == nil)
	return nil
}

// catchUp waits for the run that was written last. A watch is in order, so all others have come by then.
func (t takeover) catchUp(ctx context.Context, namespace string) error {
	// A run that is deleted meanwhile would never come, so the list is read again.
	const patience = 5 * time.Second
	last, err := t.lastWritten(ctx, namespace)
	if last == nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, untilSynced/5, patience, true, func(context.Context) (seen bool, _ error) {
		t.slots.withIndex(last.Namespace, func(index *admission.Index) { seen = index.Has(last.UID, last.ResourceVersion) })
		return seen, nil
	})
}

// lastWritten returns nil if there is no run. It reads pages, since kubectl apply copies a run's payload into its metadata.
func (t takeover) lastWritten(ctx context.Context, namespace string) (last *metav1.PartialObjectMetadata, err error) {
	options := &client.ListOptions{Namespace: namespace, Limit: 250}
	for more := true; more; more = options.Continue != "" {
		runs := &metav1.PartialObjectMetadataList{}
		runs.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SOPRunList"))
		if err := t.live.List(ctx, runs, options); err != nil {
			return nil, err
		}
		for _, run := range runs.Items {
			if last == nil || admission.Newer(run.ResourceVersion, last.ResourceVersion) {
				last = &run
			}
		}
		options.Continue = runs.Continue
	}
	return last, nil
}
