package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/source/host"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/trigger"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

var changes = map[watch.EventType]v1alpha1.Change{
	watch.Added: v1alpha1.ChangeCreated, watch.Modified: v1alpha1.ChangeModified, watch.Deleted: v1alpha1.ChangeDeleted,
}

// stream is the events of one kind.
type stream struct {
	*watcher
	subject string
	// version also follows bookmarks and the operator's own objects. Storing those would have an idle adapter write.
	version string
}

func (w *watcher) keepWatching(ctx context.Context, subject, apiVersion, kind string) {
	s, pauses := &stream{watcher: w, subject: subject}, backoff.NewExponentialBackOff()
	w.change(func() { s.version = w.versions[subject] })
	for pauses.MaxInterval = 10 * time.Second; ctx.Err() == nil; host.Sleep(ctx, pauses.NextBackOff()) {
		resource, err := w.find(ctx, apiVersion, kind)
		if err == nil {
			err = s.follow(ctx, resource)
		}
		switch {
		case err == nil || ctx.Err() != nil:
			pauses.Reset()
		case apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
			w.Log.Warn("The API server no longer has the changes since the last one, so any are passed over", "kind", subject)
			s.version = ""
		case apierrors.IsForbidden(err):
			s.report(fmt.Sprintf("grant the service account %s list and watch on %s: %v", w.Key.Account(), kind, err))
		default:
			s.report(err.Error())
		}
	}
}

func (s *stream) report(problem string) {
	s.change(func() {
		s.problems[s.subject] = problem
		s.Connected(maps.Clone(s.problems))
	})
}

func (s *stream) store() { s.change(func() { s.versions[s.subject] = s.version }) }

func (w *watcher) find(ctx context.Context, apiVersion, kind string) (dynamic.ResourceInterface, error) {
	version, err := schema.ParseGroupVersion(apiVersion)
	served, errServed := w.kinds.ServerResourcesForGroupVersion(apiVersion)
	if err := cmp.Or(err, errServed, ctx.Err()); err != nil {
		return nil, fmt.Errorf("looking up %s: %w", apiVersion, err)
	}
	for _, resource := range served.APIResources {
		switch {
		case resource.Kind != kind || strings.Contains(resource.Name, "/"):
		case !resource.Namespaced:
			return nil, fmt.Errorf("%s is a kind of the whole cluster, and only the namespace is watched", kind)
		default:
			return w.objects.Resource(version.WithResource(resource.Name)).Namespace(w.Namespace), nil
		}
	}
	return nil, fmt.Errorf("the API server has no kind %s in %s", kind, apiVersion)
}

// follow begins at the present where there is no version, so the objects that exist start nothing.
func (s *stream) follow(ctx context.Context, resource dynamic.ResourceInterface) error {
	if s.version == "" {
		present, err := resource.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return err
		}
		s.version = present.GetResourceVersion()
		s.store()
	}
	events, err := resource.Watch(ctx, metav1.ListOptions{ResourceVersion: s.version, AllowWatchBookmarks: true})
	if err != nil {
		return err
	}
	defer events.Stop()
	s.report("")
	for event := range events.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		counts := event.Type != watch.Bookmark && !s.isOurs(ctx, object)
		if counts {
			if err := s.deliver(ctx, resource, changes[event.Type], object); err != nil {
				return err
			}
		}
		if s.version = object.GetResourceVersion(); counts {
			s.store()
		}
	}
	return nil
}

// deliver returns once a change has its runs, or is refused.
func (s *stream) deliver(ctx context.Context, history lister, change v1alpha1.Change, object *unstructured.Unstructured) error {
	object.SetManagedFields(nil)
	payload := map[string]any{"event": change, "object": object.Object}
	event := dispatch.Event{
		Source:  v1alpha1.SourceKubernetes,
		Topic:   s.subject + "/" + object.GetName(),
		ID:      fmt.Sprintf("%s/%s/%s", object.GetUID(), object.GetResourceVersion(), change),
		Payload: jsonvalue.Compact(payload),
	}
	if s.SOPs().ReadsOldObject(object.GetAPIVersion(), object.GetKind()) {
		earlier, known, err := stateBefore(ctx, history, change, object)
		if err != nil {
			return err
		}
		if known {
			payload[trigger.OldObject] = earlier
			event.WithOldObject = jsonvalue.Compact(payload)
		} else {
			s.Log.Warn("The API server does not have the state before a change, so the event has no oldObject", "topic", event.Topic)
		}
	}
	_, err := s.Deliver(ctx, event)
	if errors.Is(err, dispatch.ErrRefused) {
		return nil
	}
	return err
}

// isOurs reports whether the operator has made an object, or it is an Event about one of those.
func (s *stream) isOurs(ctx context.Context, object *unstructured.Unstructured) bool {
	if podspec.Managed().Matches(labels.Set(object.GetLabels())) {
		return true
	}
	if object.GetKind() != "Event" {
		return false
	}
	about := func(field string) string {
		core, _, _ := unstructured.NestedString(object.Object, "involvedObject", field)
		newer, _, _ := unstructured.NestedString(object.Object, "regarding", field)
		return core + newer
	}
	name := about("name")
	return strings.HasPrefix(about("apiVersion"), v1alpha1.GroupVersion.Group+"/") ||
		strings.HasPrefix(name, podspec.WorkerName) || podspec.IsFromPool(name) ||
		adapterplan.NamesAnAdapter(name) || podspec.NamedAfter(name, s.RunNames(ctx))
}
