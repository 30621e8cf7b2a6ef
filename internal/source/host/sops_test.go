package host

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
)

// scriptedAPI is an API server whose watches can be ahead of an adapter's, or cut short. It counts the whole lists.
type scriptedAPI struct {
	client.WithWatch
	present string
	// first is the first event of a watch. Without one, the watch ends after the time lasts.
	first          *watch.Event
	lasts          time.Duration
	lists, watches int
}

func (a *scriptedAPI) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.SetResourceVersion(a.present)
	if sops, isWhole := list.(*v1alpha1.SOPList); isWhole {
		a.lists++
		sops.Items = []v1alpha1.SOP{*sopAt("new")}
	}
	return nil
}

func (a *scriptedAPI) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	a.watches++
	events := make(chan watch.Event, 1)
	if a.first != nil {
		events <- *a.first
	} else {
		time.AfterFunc(a.lasts, func() { close(events) })
	}
	return watch.NewProxyWatcher(events), nil
}

func sopAt(name string) *v1alpha1.SOP {
	triggers := []v1alpha1.Trigger{{Type: v1alpha1.SourceWebhook, Path: "/" + name}}
	return &v1alpha1.SOP{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SOPSpec{Triggers: triggers}}
}

func changeAt(version string) *watch.Event {
	changed := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}
	return &watch.Event{Type: watch.Modified, Object: changed}
}

func TestAllSOPsAreListedOnlyIfTheStoreMayBeBehind(t *testing.T) {
	expired := &watch.Event{Type: watch.Error, Object: &metav1.Status{Reason: metav1.StatusReasonExpired}}
	// The store is complete up to the version 10, and is asked twice.
	for name, c := range map[string]struct {
		api            scriptedAPI
		lists, watches int
	}{
		"nothing was written":      {scriptedAPI{present: "10"}, 0, 0},
		"other kinds were written": {scriptedAPI{present: "20", lasts: time.Second}, 0, 1},
		"an SOP changes later":     {scriptedAPI{present: "20", first: changeAt("21")}, 0, 1},
		"an SOP has changed":       {scriptedAPI{present: "20", first: changeAt("20")}, 2, 2},
		"the watch is cut short":   {scriptedAPI{present: "20", lasts: time.Millisecond}, 2, 2},
		"the history is gone":      {scriptedAPI{present: "20", first: expired}, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &Host{live: &c.api, sops: &sopStore{}, catchingUp: make(chan struct{}, 1)}
				var known []any
				for i := range fewSOPs + 1 {
					known = append(known, sopAt(fmt.Sprint("old-", i)))
				}
				must.Succeed(t, h.sops.Replace(known, "10"))
				for range 2 {
					sops, err := h.LatestSOPs(t.Context())
					must.Succeed(t, err)
					must.Equal(t, sops.HasTopic(v1alpha1.SourceWebhook, "/new"), c.lists > 0)
				}
				must.Equal(t, c.api.lists, c.lists)
				must.Equal(t, c.api.watches, c.watches)
			})
		})
	}
}
