package host

import (
	"context"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

const (
	// fewSOPs is how many cost about as little to list as to ask whether they have changed.
	fewSOPs = 20
	// shortestWatch is the least time after which the API server can be asked to end a watch.
	shortestWatch = time.Second
)

// Changed returns a channel that is closed at the next change of an SOP. Call it before reading them.
func (h *Host) Changed() <-chan struct{} { return h.sops.changes.Next(h.Namespace) }

// SOPs returns the namespace's SOPs, as far as the watch has shown them.
func (h *Host) SOPs() *dispatch.Catalog { return h.sops.currentCatalog() }

// Triggers returns the valid triggers that this adapter serves, in no order.
func (h *Host) Triggers() iter.Seq[v1alpha1.Trigger] {
	return func(yield func(v1alpha1.Trigger) bool) {
		for _, ofOneSOP := range h.sops.servedTriggers() {
			for _, t := range ofOneSOP {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Subjects returns the adapterplan.Subject of each of them, as a report has those without a problem.
func (h *Host) Subjects() map[string]string {
	subjects := map[string]string{}
	for t := range h.Triggers() {
		if subject := adapterplan.Subject(h.Key, t); subject != "" {
			subjects[subject] = ""
		}
	}
	return subjects
}

// LatestSOPs returns the SOPs with every change that was stored before the call.
// Call it before refusing an event for what SOPs lacks.
func (h *Host) LatestSOPs(ctx context.Context) (*dispatch.Catalog, error) {
	if h.SOPs().Len() > fewSOPs && h.hasCaughtUp(ctx) {
		return h.SOPs(), nil
	}
	var sops v1alpha1.SOPList
	if err := h.live.List(ctx, &sops, client.InNamespace(h.Namespace)); err != nil {
		return nil, err
	}
	var entries []dispatch.Entry
	for i := range sops.Items {
		entries = append(entries, dispatch.NewEntry(&sops.Items[i]))
	}
	return dispatch.NewCatalog(entries), nil
}

// hasCaughtUp reports whether the store is known to have every change that was stored before the call.
// Its cost does not depend on the number of SOPs.
func (h *Host) hasCaughtUp(ctx context.Context) bool {
	present, err := h.presentVersion(ctx)
	if err != nil {
		return false
	}
	if !admission.Newer(present, h.sops.completeUpTo()) {
		return true
	}
	// Any write in the cluster moves the version on, so most often no SOP has changed. One caller at a time finds out.
	select {
	case h.catchingUp <- struct{}{}:
		defer func() { <-h.catchingUp }()
	case <-ctx.Done():
		return false
	}
	known := h.sops.completeUpTo()
	if !admission.Newer(present, known) {
		return true
	}
	// A version from now also answers the callers that wait behind this one.
	present, err = h.presentVersion(ctx)
	if err != nil || !h.unchangedBetween(ctx, known, present) {
		return false
	}
	h.sops.UpdateResourceVersion(present)
	return true
}

func sopMetadata() *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SOPList"))
	return list
}

// presentVersion returns the resource version that a list of the SOPs has now.
func (h *Host) presentVersion(ctx context.Context) (string, error) {
	list := sopMetadata()
	err := h.live.List(ctx, list, client.InNamespace(h.Namespace), client.Limit(1))
	return list.ResourceVersion, err
}

// unchangedBetween reports whether it is certain that no SOP has changed after one version and up to another.
// A new watch begins with the changes since its version, in order. So its first event, or its end, is the answer.
func (h *Host) unchangedBetween(ctx context.Context, from, to string) bool {
	options := &metav1.ListOptions{ResourceVersion: from, TimeoutSeconds: new(int64(shortestWatch.Seconds()))}
	began := time.Now()
	events, err := h.live.Watch(ctx, sopMetadata(), &client.ListOptions{Namespace: h.Namespace, Raw: options})
	if err != nil {
		return false
	}
	defer events.Stop()
	first, open := <-events.ResultChan()
	if !open {
		// A watch that was cut short proves nothing.
		return ctx.Err() == nil && time.Since(began) >= shortestWatch
	}
	changed, isObject := first.Object.(metav1.Object)
	return isObject && first.Type != watch.Error && admission.Newer(changed.GetResourceVersion(), to)
}
