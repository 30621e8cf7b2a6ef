package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/cluster"
	"github.com/sop-operator/sop-operator/internal/remote"
	"github.com/sop-operator/sop-operator/internal/untrusted"
)

// live follows the namespace. It keeps of each object only what a list shows; the view of one reads it whole.
type live struct {
	runs      mirror[*v1alpha1.SOPRun]
	approvals mirror[*v1alpha1.SOPApproval]
	sops      mirror[*v1alpha1.SOP]

	user    atomic.Pointer[string]
	version atomic.Int64
	changes cluster.Changes
}

const excerptLength = 300

func (l *live) start(ctx context.Context, c *remote.Client) {
	// The page says when a watch fails.
	ctx = klog.NewContext(ctx, logr.Discard())
	l.runs.start(ctx, c.Source(&v1alpha1.SOPRunList{}, nil), &v1alpha1.SOPRun{}, l.changed, trimRun)
	l.approvals.start(ctx, c.Source(&v1alpha1.SOPApprovalList{}, nil), &v1alpha1.SOPApproval{}, l.changed, func(a *v1alpha1.SOPApproval) {
		a.Spec.Draft, a.Spec.Plan, a.Spec.Votes, a.Spec.Prompt = nil, nil, nil, untrusted.Clip(a.Spec.Prompt, excerptLength)
	})
	l.sops.start(ctx, c.Source(&v1alpha1.SOPList{}, nil), &v1alpha1.SOP{}, l.changed, func(sop *v1alpha1.SOP) {
		sop.Spec.Steps, sop.Spec.Preamble, sop.Status.KeysFinishedAt = nil, "", nil
	})
	go func() {
		// It only ends with ctx.
		_ = wait.PollUntilContextCancel(ctx, 5*time.Second, true, func(ctx context.Context) (bool, error) {
			self := &authenticationv1.SelfSubjectReview{}
			known := c.Create(ctx, self) == nil
			l.user.Store(&self.Status.UserInfo.Username)
			return known, nil
		})
	}()
}

func trimRun(run *v1alpha1.SOPRun) {
	spec, status := run.Spec, run.Status
	run.Spec = v1alpha1.SOPRunSpec{SOP: spec.SOP, QueuedAt: spec.QueuedAt, Requester: spec.Requester, Trigger: v1alpha1.RunTrigger{Source: spec.Trigger.Source}}
	run.Status = v1alpha1.SOPRunStatus{
		Phase: status.Phase, Reason: status.Reason, Message: untrusted.Clip(status.Message, excerptLength), StartedAt: status.StartedAt, FinishedAt: status.FinishedAt,
	}
	if status.Attempt != nil {
		run.Status.Attempt = &v1alpha1.Attempt{Driver: status.Attempt.Driver, StartedAt: status.Attempt.StartedAt}
	}
}

func (l *live) changed() {
	l.version.Add(1)
	l.changes.Announce("")
}

// awaitChange answers once the version is past the given one. It does so after a few seconds in any case, for what no
// watch reports: the folder, logs and the time.
func (l *live) awaitChange(w http.ResponseWriter, r *http.Request) {
	if next := l.changes.Next(""); r.FormValue("since") == strconv.FormatInt(l.version.Load(), 10) {
		select {
		case <-next:
		case <-time.After(2 * time.Second):
		case <-r.Context().Done():
		}
	}
	w.WriteHeader(http.StatusNoContent)
}

// problem says why what is shown may be out of date.
func (l *live) problem() error {
	return cmp.Or(l.runs.problem(), l.approvals.problem(), l.sops.problem())
}

// mirror has the objects of one kind.
type mirror[T client.Object] struct {
	store   cache.Store
	synced  cache.InformerSynced
	failure atomic.Pointer[error]
}

func (m *mirror[T]) start(ctx context.Context, source *cache.ListWatch, kind T, changed func(), trim func(T)) {
	// An informer tries again in silence.
	note := func(err error) error { m.failure.Store(&err); return err }
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: kind,
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				list, err := source.ListWithContext(ctx, options)
				return list, note(err)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				watcher, err := source.WatchWithContext(ctx, options)
				// An older API server refuses to stream a list, and is then asked for a plain one.
				if options.SendInitialEvents == nil || !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
					err = note(err)
				}
				return watcher, err
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: func(any) { changed() }, UpdateFunc: func(_, _ any) { changed() }, DeleteFunc: func(any) { changed() }},
		Transform: func(object any) (any, error) {
			if whole, ok := object.(T); ok {
				whole.SetManagedFields(nil)
				whole.SetAnnotations(nil)
				trim(whole)
			}
			return object, nil
		},
	})
	m.store, m.synced = store, informer.HasSynced
	go informer.RunWithContext(ctx)
}

func (m *mirror[T]) problem() error { return *cmp.Or(m.failure.Load(), new(error)) }

var errLoading = errors.New("the cluster has not answered yet")

// items returns those to keep, once all have been read. They must not be changed.
func (m *mirror[T]) items(ctx context.Context, keep func(T) bool) ([]T, error) {
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Second, true, func(context.Context) (bool, error) { return m.synced(), m.problem() })
	if !m.synced() {
		return nil, cmp.Or(m.problem(), errLoading)
	}
	return m.known(keep), nil
}

// known is items without the wait.
func (m *mirror[T]) known(keep func(T) bool) (items []T) {
	for _, object := range m.store.List() {
		if item := object.(T); keep(item) {
			items = append(items, item)
		}
	}
	return items
}
