package host

import (
	"context"
	"iter"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// runsInPage bounds the memory that a list of runs takes, since each can have 1 MiB.
const runsInPage = 50

// blank stands in for the payloads of the runs that wait, of which only the length is read.
var blank [limits.Run]byte

// trim is the transform of the cache.
func trim(object any) (any, error) {
	if run, isRun := object.(*v1alpha1.SOPRun); isRun {
		return trimRun(run), nil
	}
	return cache.TransformStripManagedFields()(object)
}

// trimRun returns what an adapter reads of a run: its identity, its room in the queue, and the state of its alert.
func trimRun(run *v1alpha1.SOPRun) *v1alpha1.SOPRun {
	kept := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       run.Namespace,
			Name:            run.Name,
			UID:             run.UID,
			ResourceVersion: run.ResourceVersion,
		},
		Spec:   v1alpha1.SOPRunSpec{SOP: run.Spec.SOP, AlertResolved: run.Spec.AlertResolved},
		Status: v1alpha1.SOPRunStatus{Phase: run.Status.Phase, StartedAt: run.Status.StartedAt},
	}
	if adapterplan.IsFiringAlert(run.Spec.Trigger) {
		kept.Spec.Trigger.ID = run.Spec.Trigger.ID
	}
	if run.Status.StartedAt == nil && !run.Status.Phase.Finished() {
		kept.Spec.Parent = run.Spec.Parent
		kept.Spec.Payload = &apiextensionsv1.JSON{Raw: blank[:min(admission.SizeOf(run), len(blank))]}
	}
	return kept
}

// newInformer has the informer of runs list them in pages. Where the API server cannot stream
// a list, an informer would hold all runs whole before it trims the first.
func (h *Host) newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	if _, isRun := kind.(*v1alpha1.SOPRun); isRun {
		source = &toolscache.ListWatch{
			ListWithContextFunc:  h.listTrimmedRuns,
			WatchFuncWithContext: toolscache.ToWatcherWithContext(source).WatchWithContext,
		}
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

func (h *Host) listTrimmedRuns(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	all := &v1alpha1.SOPRunList{}
	version, err := h.visitLiveRuns(ctx, func(run *v1alpha1.SOPRun) { all.Items = append(all.Items, *trimRun(run)) })
	all.ResourceVersion = version
	return all, err
}

// visitLiveRuns reads each run whole from the API server, a few at a time. It returns the version of the list.
func (h *Host) visitLiveRuns(ctx context.Context, visit func(*v1alpha1.SOPRun)) (version string, err error) {
	options := &client.ListOptions{Namespace: h.Namespace, Limit: runsInPage}
	for {
		var page v1alpha1.SOPRunList
		if err := h.live.List(ctx, &page, options); err != nil {
			return "", err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if page.Continue == "" {
			return page.ResourceVersion, nil
		}
		options.Continue = page.Continue
	}
}

// VisitLiveRuns reads each run whole from the API server, without holding them all in memory.
func (h *Host) VisitLiveRuns(ctx context.Context, visit func(*v1alpha1.SOPRun)) error {
	_, err := h.visitLiveRuns(ctx, visit)
	return err
}

// RunNames returns the names of the namespace's runs.
func (h *Host) RunNames(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		var runs v1alpha1.SOPRunList
		if err := h.Dispatcher.Client.List(ctx, &runs, client.UnsafeDisableDeepCopy); err != nil {
			h.Log.Error("Listing runs", "error", err)
		}
		for i := range runs.Items {
			if !yield(runs.Items[i].Name) {
				return
			}
		}
	}
}
