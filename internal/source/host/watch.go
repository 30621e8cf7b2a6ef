package host

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// followSOPs keeps h.sops current until ctx ends.
func (h *Host) followSOPs(ctx context.Context) {
	source := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			sops := &v1alpha1.SOPList{}
			return sops, h.live.List(ctx, sops, client.InNamespace(h.Namespace))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return h.live.Watch(ctx, &v1alpha1.SOPList{}, &client.ListOptions{Namespace: h.Namespace, Raw: &options})
		},
	}
	toolscache.NewReflector(source, &v1alpha1.SOP{}, h.sops, 0).RunWithContext(ctx)
}

// follow returns once the SOPs, the cache and the backlog are complete.
func (h *Host) follow(ctx context.Context, informers cache.Cache) error {
	if _, err := informers.GetInformer(ctx, &v1alpha1.SOPConfig{}, cache.BlockUntilSynced(false)); err != nil {
		return err
	}
	runs, err := informers.GetInformer(ctx, &v1alpha1.SOPRun{}, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	backlog := h.Dispatcher.Backlog
	registration, err := runs.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(run any) { backlog.Note(run.(*v1alpha1.SOPRun)) },
		UpdateFunc: func(_, run any) { backlog.Note(run.(*v1alpha1.SOPRun)) },
		DeleteFunc: func(run any) {
			if name, err := toolscache.DeletionHandlingObjectToName(run); err == nil {
				backlog.Forget(name.Name)
			}
		},
	})
	if err != nil {
		return err
	}
	hasSOPs := func() bool { return h.sops.completeUpTo() != "" }
	if !informers.WaitForCacheSync(ctx) || !toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced, hasSOPs) {
		return errors.New("the SOPs and runs were not read")
	}
	return nil
}
