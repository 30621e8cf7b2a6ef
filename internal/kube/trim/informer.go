package trim

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// pageSize bounds how many whole objects of a list are in memory at once.
const pageSize = 25

// NewInformer makes the informers of a cache. Those for runs and approvals store trimmed copies.
//
// Their handlers get each change that a watch delivers with the whole object, a deletion too. An update to the trimmed
// copy follows, with the same resource version. Of an object in a list, they get only the trimmed copy.
func NewInformer(
	source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	switch kind.(type) {
	case *v1alpha1.SOPRun, *v1alpha1.SOPApproval:
		t := trimmer{cache.ToListerWatcherWithContext(source)}
		source = &cache.ListWatch{ListWithContextFunc: t.list, WatchFuncWithContext: t.watch}
		// An informer that resyncs hides an update with the same version from some handlers, which would keep the bulk.
		resync = 0
	}
	return cache.NewSharedIndexInformer(source, kind, resync, indexers)
}

// trimmer stands between an informer and the API server.
type trimmer struct {
	source cache.ListerWatcherWithContext
}

// list returns all objects, and trims each page before it reads the next.
func (t trimmer) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// The API server may ignore the limit of a list that names a version. The newest list is right for any version.
	options.ResourceVersion = ""
	options.ResourceVersionMatch = ""
	options.Limit = pageSize

	all := &metainternalversion.List{}
	for {
		page, err := t.source.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		// Each item is copied out of the page, or one that is kept would keep all others in memory.
		err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
			all.Items = append(all.Items, stored(object))
			return nil
		})
		if err != nil {
			return nil, err
		}
		position := page.(metav1.ListInterface)
		if position.GetContinue() == "" {
			all.ResourceVersion = position.GetResourceVersion()
			return all, nil
		}
		options.Continue = position.GetContinue()
	}
}

// stored returns what a cache holds of an object.
func stored(object runtime.Object) runtime.Object {
	if small := trimmed(object); small != nil {
		return small
	}
	return object
}

func (t trimmer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	source, err := t.source.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(events)
	s := &stream{inList: ptr.Deref(options.SendInitialEvents, false)}
	go func() {
		<-proxy.StopChan()
		source.Stop()
	}()
	go func() {
		defer close(events)
		for received := range source.ResultChan() {
			for _, event := range s.translate(received) {
				select {
				case events <- event:
				case <-proxy.StopChan():
				}
			}
		}
	}()
	return proxy, nil
}

// stream is the state of one watch.
type stream struct {
	// inList is true while the watch delivers the list with which it begins.
	inList bool
}

// translate returns the events that an informer gets for one from the API server.
func (s *stream) translate(event watch.Event) []watch.Event {
	switch event.Type {
	case watch.Bookmark:
		if event.Object.(metav1.Object).GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true" {
			s.inList = false
		}
	case watch.Added, watch.Modified:
		if s.inList {
			event.Object = stored(event.Object)
		} else if small := trimmed(event.Object); small != nil {
			return []watch.Event{event, {Type: watch.Modified, Object: small}}
		}
	default:
	}
	return []watch.Event{event}
}
