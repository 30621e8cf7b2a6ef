package archive

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/operator/archive/store"
	"github.com/sop-operator/sop-operator/internal/run/record"
)

const (
	// saveDelay gathers the changes of a run in flight, so that a short run is written only at its end.
	saveDelay = 2 * time.Second
	// longestRetry is how soon a run is stored after its database has room again.
	longestRetry = 15 * time.Second
	workers      = 8
)

type keyQueue = workqueue.TypedRateLimitingInterface[store.Key]

// intake stores the runs. All that it stores comes from the API server, and nothing from a webhook's request, which anyone could send.
type intake struct {
	*archive
	queue keyQueue
	// deleters has, by UID, who has lately asked to delete a run.
	deleters *cache.LRUExpireCache

	mutex sync.Mutex
	// departed has the runs that have left the cluster, until that is stored.
	departed map[store.Key]departure
	// ended has the runs whose end the watch has delivered, until that is stored. Unlike the cache's, they are whole.
	ended map[store.Key]*v1alpha1.SOPRun
}

// departure is a run as it was when it was deleted. The run is nil if the archive did not see that.
type departure struct {
	run *v1alpha1.SOPRun
	record.Deletion
}

func newIntake(a *archive) *intake {
	const mostDeleters = 100_000
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[store.Key](200*time.Millisecond, longestRetry)
	return &intake{
		archive:  a,
		queue:    workqueue.NewTypedRateLimitingQueue(retries),
		deleters: cache.NewLRUExpireCache(mostDeleters),
		departed: map[store.Key]departure{},
		ended:    map[store.Key]*v1alpha1.SOPRun{},
	}
}

func (i *intake) setup(mgr ctrl.Manager) error {
	type runs = *v1alpha1.SOPRun
	return builder.TypedControllerManagedBy[store.Key](mgr).Named("archive").
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &v1alpha1.SOPRun{}, handler.TypedFuncs[runs, store.Key]{
			CreateFunc: func(_ context.Context, e event.TypedCreateEvent[runs], _ keyQueue) { i.changed(e.Object) },
			UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[runs], _ keyQueue) { i.changed(e.ObjectNew) },
			DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[runs], _ keyQueue) { i.deleted(e.Object) },
		})).
		WithOptions(controller.TypedOptions[store.Key]{
			MaxConcurrentReconciles: workers,
			NewQueue:                func(string, workqueue.TypedRateLimiter[store.Key]) keyQueue { return i.queue },
		}).
		Complete(i)
}

func (i *intake) changed(run *v1alpha1.SOPRun) {
	switch key := store.KeyOf(run); {
	case run.Spec.IsItem():
		// Its parent has its record.
	case run.Status.Phase.Finished():
		i.noteEnd(run)
		i.health.setDue(key, true)
		i.queue.Add(key)
	default:
		i.queue.AddAfter(key, saveDelay)
	}
}

func (i *intake) noteEnd(run *v1alpha1.SOPRun) {
	if trim.Is(run) {
		return
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.ended[store.KeyOf(run)] = run
}

// whole returns all of a run, which may be a trimmed copy. It returns nil if that is not to be had any more.
func (i *intake) whole(ctx context.Context, run *v1alpha1.SOPRun) (*v1alpha1.SOPRun, error) {
	if !trim.Is(run) {
		return run, nil
	}
	i.mutex.Lock()
	ended := i.ended[store.KeyOf(run)]
	i.mutex.Unlock()
	if ended != nil {
		return ended, nil
	}
	live := &v1alpha1.SOPRun{}
	err := i.live.Get(ctx, client.ObjectKeyFromObject(run), live)
	if err != nil || live.UID != run.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

func (i *intake) deleted(run *v1alpha1.SOPRun) {
	if run.Spec.IsItem() {
		return
	}
	key := store.KeyOf(run)
	deletion := i.deletionOf(run.UID)
	i.mutex.Lock()
	i.departed[key] = departure{run, deletion}
	i.mutex.Unlock()
	i.health.setDue(key, true)
	i.queue.Add(key)
}

// Reconcile stores what has become of one run.
func (i *intake) Reconcile(ctx context.Context, key store.Key) (ctrl.Result, error) {
	if i.health.whyUnusable() != nil {
		// The cause is in the log once, and not once for each run.
		return ctrl.Result{RequeueAfter: checkInterval}, nil
	}
	i.mutex.Lock()
	gone, hasDeparted := i.departed[key]
	i.mutex.Unlock()
	if hasDeparted {
		return ctrl.Result{}, i.storeDeparture(ctx, key, gone)
	}

	run := &v1alpha1.SOPRun{}
	if err := i.cache.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, run); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	switch {
	case run.UID != key.UID:
		return i.checkMissing(ctx, key)
	case run.Status.Phase.Finished():
		return ctrl.Result{}, i.storeEnded(ctx, run)
	}
	entry, err := i.gather(ctx, run)
	if entry.Record != nil {
		// What has been gathered is kept, even if a log has to be asked for again.
		err = cmp.Or(i.health.wrote(key, i.store.Save(ctx, entry)), err)
	}
	return ctrl.Result{}, err
}

// checkMissing is for a run that the cache does not have, and whose deletion has not been announced.
func (i *intake) checkMissing(ctx context.Context, key store.Key) (ctrl.Result, error) {
	live := &v1alpha1.SOPRun{}
	if err := i.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, live); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if live.UID == key.UID {
		return ctrl.Result{RequeueAfter: saveDelay}, nil
	}
	i.mutex.Lock()
	// The announcement may have come meanwhile, with the run's last state.
	gone, hasDeparted := i.departed[key]
	i.mutex.Unlock()
	if !hasDeparted {
		gone.Deletion = i.deletionOf(key.UID)
	}
	return ctrl.Result{}, i.storeDeparture(ctx, key, gone)
}

func (i *intake) storeEnded(ctx context.Context, run *v1alpha1.SOPRun) error {
	key := store.KeyOf(run)
	sealed, err := i.store.Sealed(ctx, run.UID)
	if err != nil {
		return err
	}
	if !sealed && !i.hasExpired(run) {
		whole, err := i.whole(ctx, run)
		if err != nil || whole == nil {
			// The deletion of a run brings it back.
			return err
		}
		if err := i.seal(ctx, whole, nil); err != nil {
			return err
		}
	}
	i.done(key, false)
	return nil
}

func (i *intake) storeDeparture(ctx context.Context, key store.Key, gone departure) error {
	sealed, err := i.store.Sealed(ctx, key.UID)
	if err != nil {
		return err
	}
	if sealed {
		err = i.sealDeletion(ctx, key, gone.Deletion)
	} else {
		err = i.sealDeleted(ctx, key, gone)
	}
	if err == nil {
		i.done(key, gone.run != nil)
	}
	return err
}

// done notes that all is stored that is known of a run. A departure that has been announced meanwhile is still due.
func (i *intake) done(key store.Key, withDeparture bool) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	delete(i.ended, key)
	if withDeparture {
		delete(i.departed, key)
	}
	_, isDue := i.departed[key]
	i.health.setDue(key, isDue)
	_ = i.health.wrote(key, nil)
}

func (i *intake) sealDeletion(ctx context.Context, key store.Key, deletion record.Deletion) error {
	notary, err := i.notary()
	if err != nil {
		return err
	}
	return i.health.wrote(key, i.store.SealDeletion(ctx, notary, key, deletion))
}

// sealDeleted gives a statement to a run that was deleted before it had one, with the last state that is known.
func (i *intake) sealDeleted(ctx context.Context, key store.Key, gone departure) (err error) {
	if gone.run != nil {
		// If the watch has missed the deletion, this is the cache's copy.
		gone.run, err = i.whole(ctx, gone.run)
		if err != nil {
			return err
		}
	}
	if gone.run == nil {
		saved, err := i.store.Saved(ctx, key.UID)
		if err != nil || saved.Record == nil {
			return err
		}
		gone.run = saved.Run
	}
	if i.hasExpired(gone.run) {
		return nil
	}
	return i.seal(ctx, gone.run, &gone.Deletion)
}

func (i *intake) seal(ctx context.Context, run *v1alpha1.SOPRun, deletion *record.Deletion) error {
	entry, err := i.gather(ctx, run)
	// A node that is lost takes its logs with it, and the rest must not wait for them.
	const logTries = 6
	givesUpOnLogs := deletion != nil || i.queue.NumRequeues(store.KeyOf(run)) >= logTries
	if entry.Record == nil || err != nil && !givesUpOnLogs {
		return err
	}
	entry.Deletion = deletion
	notary, err := i.notary()
	if err != nil {
		return err
	}
	return i.health.wrote(store.KeyOf(run), i.store.Seal(ctx, notary, entry))
}
