package controllers

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/audit"
)

// handoverMargin is how far behind its writes a leader's log may have been when it died.
const handoverMargin = time.Minute

// auditLog writes the audit records of runs to the leader's log. It follows the
// watch, so it logs only what is stored, even where the reply to a write was lost.
type auditLog struct {
	cache cache.Cache
	live  client.Reader
	clock clock.PassiveClock
	log   logr.Logger
}

// Start implements manager.Runnable. It logs again whatever the last leader
// may have missed: the runs in flight, and those that it finished last.
func (a auditLog) Start(ctx context.Context) error {
	started := a.clock.Now()
	var runs v1alpha1.SOPRunList
	if err := a.cache.List(ctx, &runs, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var lastEnd time.Time
	for i := range runs.Items {
		if end := runs.Items[i].Status.FinishedAt; end != nil && end.After(lastEnd) && end.Time.Before(started.Add(-time.Second)) {
			lastEnd = end.Time
		}
	}
	informer, err := a.cache.GetInformer(ctx, &v1alpha1.SOPRun{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) {
			run := object.(*v1alpha1.SOPRun)
			if end := run.Status.FinishedAt; end == nil || end.After(lastEnd.Add(-handoverMargin)) {
				a.write(audit.Timeline(a.whole(ctx, run)))
			}
		},
		UpdateFunc: func(before, after any) { a.update(ctx, before.(*v1alpha1.SOPRun), after.(*v1alpha1.SOPRun)) },
	})
	return err
}

func (a auditLog) update(ctx context.Context, before, after *v1alpha1.SOPRun) {
	if before.UID != after.UID {
		a.write(audit.Timeline(a.whole(ctx, after)))
		return
	}
	// A run gains no records after its end. That covers each update from a trimmed copy.
	if !before.Status.Phase.Finished() {
		a.write(audit.Since(before, a.whole(ctx, after)))
	}
}

// whole returns all of a run that may be a trimmed copy, as are those of a list. It waits while the API server is away.
// For a run that has been deleted meanwhile, it returns an empty one, which has no records.
func (a auditLog) whole(ctx context.Context, run *v1alpha1.SOPRun) *v1alpha1.SOPRun {
	if !trim.Is(run) {
		return run
	}
	whole := &v1alpha1.SOPRun{}
	// It ends only with ctx.
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := a.live.Get(ctx, client.ObjectKeyFromObject(run), whole)
		return client.IgnoreNotFound(err) == nil, nil
	})
	if whole.UID != run.UID {
		a.log.Info("The audit records of a run could not be read", "namespace", run.Namespace, "run", run.Name)
		return &v1alpha1.SOPRun{}
	}
	return whole
}

func (a auditLog) write(records []audit.Record) {
	for _, record := range records {
		a.log.Info("audit", record.Fields()...)
	}
}
