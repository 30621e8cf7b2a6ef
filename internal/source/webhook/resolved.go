package webhook

import (
	"context"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

// parallelMarks is how many runs are patched at a time.
const parallelMarks = 16

var resolvedPatch = client.RawPatch(types.MergePatchType, []byte(`{"spec":{"alertResolved":true}}`))

// markResolved marks the runs that these alerts started while they fired. The manager then decides whether to cancel them.
// It makes one request for each run that needs the mark, and none for the alerts and SOPs that have no such run.
func (s *server) markResolved(ctx context.Context, n notification, alerts []alert) error {
	var patches errgroup.Group
	patches.SetLimit(parallelMarks)
	for _, a := range alerts {
		firing := n.route
		firing.ID = a.id(adapterplan.Firing)
		for _, name := range s.Dispatcher.RunsOfAlert(firing) {
			run := &v1alpha1.SOPRun{}
			run.Namespace, run.Name = s.Namespace, name
			if !s.needsMark(ctx, client.ObjectKeyFromObject(run)) {
				continue
			}
			patches.Go(func() error {
				err := client.IgnoreNotFound(s.Dispatcher.Client.Patch(ctx, run, resolvedPatch))
				if err == nil {
					n.progressed()
				}
				return err
			})
		}
	}
	return patches.Wait()
}

func (s *server) needsMark(ctx context.Context, key client.ObjectKey) bool {
	run := &v1alpha1.SOPRun{}
	if err := s.Dispatcher.Client.Get(ctx, key, run, client.UnsafeDisableDeepCopy); err != nil {
		// This adapter has created it a moment ago.
		return true
	}
	// The mark on a coalesced run counts for the run that took its place.
	stillCounts := !run.Status.Phase.Finished() || run.Status.Phase == v1alpha1.RunCoalesced
	return stillCounts && !run.Spec.AlertResolved
}
