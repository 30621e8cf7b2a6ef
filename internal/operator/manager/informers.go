package manager

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/controllers"
	"github.com/sop-operator/sop-operator/internal/kube/relist"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
)

// informerFactory makes the informers of the manager's cache. Those for runs announce each list to admission.
type informerFactory struct {
	// slots needs the cache, so it is set later, but before any informer starts.
	slots *controllers.Slots
}

func (f *informerFactory) newInformer(
	source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	if _, isRun := kind.(*v1alpha1.SOPRun); isRun {
		source = relist.Observe(source, f.announce)
	}
	return trim.NewInformer(source, kind, resync, indexers)
}

func (f *informerFactory) announce(runs []relist.Item) {
	for _, run := range runs {
		f.slots.Expect(run.Namespace, run.UID, run.ResourceVersion)
	}
}
