package dispatch

import (
	"cmp"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/trigger"
)

// Entry is an SOP with what is worked out once for all events. The SOP must not be changed.
type Entry struct {
	*v1alpha1.SOP
	keys           []trigger.Key
	readsOldObject bool
}

// NewEntry prepares an SOP for a Catalog.
func NewEntry(sop *v1alpha1.SOP) Entry {
	return Entry{SOP: sop, keys: trigger.KeysOf(&sop.Spec), readsOldObject: trigger.ReadsOldObject(&sop.Spec)}
}

// Catalog is the SOPs of a namespace at one moment, indexed by their triggers. It never changes.
type Catalog struct {
	// entries is in the order of the names. The index has positions in it.
	entries []Entry
	index   trigger.Index
	// oldObjectKinds has the kinds that are watched by an SOP that reads the earlier state.
	oldObjectKinds map[objectKind]bool
}

type objectKind struct{ apiVersion, kind string }

// NewCatalog returns a catalog, which keeps the slice.
func NewCatalog(entries []Entry) *Catalog {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	c := &Catalog{entries: entries, oldObjectKinds: map[objectKind]bool{}}
	for i, entry := range entries {
		c.index.Add(i, entry.keys)
		for _, t := range entry.Spec.Triggers {
			if entry.readsOldObject && t.Type == v1alpha1.SourceKubernetes {
				c.oldObjectKinds[objectKind{t.APIVersion, t.Kind}] = true
			}
		}
	}
	return c
}

// Len returns the number of SOPs.
func (c *Catalog) Len() int { return len(c.entries) }

// HasTopic reports whether a webhook or peripheral trigger has a topic, whatever its conditions.
func (c *Catalog) HasTopic(source v1alpha1.Source, topic string) bool {
	return c.index.HasTopic(source, topic)
}

// ReadsOldObject reports whether an SOP that watches a kind reads the state before a change.
func (c *Catalog) ReadsOldObject(apiVersion, kind string) bool {
	return c.oldObjectKinds[objectKind{apiVersion, kind}]
}
