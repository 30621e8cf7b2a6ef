package host

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/changes"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/trigger"
)

// sopStore is the store of a reflector. Unlike an informer's handlers, it gets each list whole,
// and the bookmarks too. So it knows the resource version up to which it has every change.
type sopStore struct {
	adapter adapterplan.Spec
	changes changes.Notifier

	mutex   sync.Mutex
	sops    map[string]storedSOP
	version string
	// catalog is nil after a change, until it is needed.
	catalog *dispatch.Catalog
}

type storedSOP struct {
	dispatch.Entry
	// served has the valid triggers that this adapter serves.
	served []v1alpha1.Trigger
}

// trimSOP returns what an SOP's triggers need of it.
func trimSOP(sop *v1alpha1.SOP) *v1alpha1.SOP {
	kept := &v1alpha1.SOP{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         sop.Namespace,
			Name:              sop.Name,
			UID:               sop.UID,
			Generation:        sop.Generation,
			CreationTimestamp: sop.CreationTimestamp,
		},
		Spec: v1alpha1.SOPSpec{Format: sop.Spec.Format, Params: sop.Spec.Params, Triggers: sop.Spec.Triggers},
	}
	// A step may be the only part that names the earlier state, and the dispatcher must see that.
	if trigger.ReadsOldObject(&sop.Spec) {
		kept.Spec = sop.Spec
	}
	return kept
}

func (s *sopStore) prepare(sop *v1alpha1.SOP) storedSOP {
	stored := storedSOP{Entry: dispatch.NewEntry(trimSOP(sop))}
	for _, t := range sop.Spec.Triggers {
		keys, _ := adapterplan.For(t, s.adapter.Channels)
		faults := trigger.Check(t, definition.SyntaxOf(&sop.Spec))
		isValid := !slices.ContainsFunc(faults, func(f trigger.Fault) bool { return !f.Harmless })
		if isValid && slices.Contains(keys, s.adapter.Key) {
			stored.served = append(stored.served, t)
		}
	}
	return stored
}

// Transformer trims the SOPs of a streamed list as they come.
func (s *sopStore) Transformer() toolscache.TransformFunc {
	return func(object any) (any, error) { return trimSOP(object.(*v1alpha1.SOP)), nil }
}

// Add takes a new SOP.
func (s *sopStore) Add(object any) error { return s.Update(object) }

// Update takes a version of an SOP. One that changes only the status costs nothing.
func (s *sopStore) Update(object any) error {
	sop := object.(*v1alpha1.SOP)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if old, known := s.sops[sop.Name]; !known || old.UID != sop.UID || old.Generation != sop.Generation {
		s.sops[sop.Name] = s.prepare(sop)
		s.noteChange()
	}
	return nil
}

// Delete takes an SOP that is gone.
func (s *sopStore) Delete(object any) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.sops, object.(*v1alpha1.SOP).Name)
	s.noteChange()
	return nil
}

// Replace takes a complete list.
func (s *sopStore) Replace(objects []any, version string) error {
	sops := map[string]storedSOP{}
	for _, object := range objects {
		sop := object.(*v1alpha1.SOP)
		sops[sop.Name] = s.prepare(sop)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sops = sops
	s.version = version
	s.noteChange()
	return nil
}

// Resync has nothing to do, because the store has no handlers.
func (s *sopStore) Resync() error { return nil }

// UpdateResourceVersion notes that the store has every change up to a version. The reflector calls it after each event.
func (s *sopStore) UpdateResourceVersion(version string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if admission.Newer(version, s.version) {
		s.version = version
	}
}

func (s *sopStore) noteChange() {
	s.catalog = nil
	s.changes.Announce(s.adapter.Namespace)
}

// completeUpTo returns the resource version up to which the store has every change. It is empty before the first list.
func (s *sopStore) completeUpTo() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.version
}

func (s *sopStore) currentCatalog() *dispatch.Catalog {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.catalog == nil {
		entries := make([]dispatch.Entry, 0, len(s.sops))
		for _, sop := range s.sops {
			entries = append(entries, sop.Entry)
		}
		s.catalog = dispatch.NewCatalog(entries)
	}
	return s.catalog
}

func (s *sopStore) servedTriggers() (triggers [][]v1alpha1.Trigger) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, sop := range s.sops {
		triggers = append(triggers, sop.served)
	}
	return triggers
}
