package console

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
)

const (
	// shortMemory is how long a verdict holds on the page of its gate, and anywhere if it comes from an outage.
	shortMemory = 5 * time.Second
	// longMemory is how long a verdict holds in a list.
	longMemory = time.Minute
	// forgetAfter is when a verdict is dropped that nobody has renewed.
	forgetAfter = 5 * time.Minute
	// dryRunPatience is how long a page waits for its dry runs.
	dryRunPatience = 3 * time.Second
)

// verdicts keeps the results of dry runs, since a page is drawn every two seconds. Its zero value is ready for use.
type verdicts struct {
	mutex   sync.Mutex
	kept    map[verdictKey]keptVerdict
	sweptAt time.Time
}

// verdictKey names one person and one version of an object.
type verdictKey struct {
	person string
	// client tells two people of the same name apart.
	client          *userclient.Client
	object          types.UID
	resourceVersion string
}

type keptVerdict struct {
	standing standing
	at       time.Time
}

// recall returns the last known standing, and whether it is recent enough to need no new dry run.
func (v *verdicts) recall(key verdictKey, memory time.Duration, now time.Time) (last standing, isRecent bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	kept, isKnown := v.kept[key]
	if !isKnown {
		return unchecked, false
	}
	if kept.standing.isTemporary() {
		memory = shortMemory
	}
	return kept.standing, now.Sub(kept.at) < memory
}

func (v *verdicts) keep(key verdictKey, found standing, now time.Time) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.kept == nil {
		v.kept = map[verdictKey]keptVerdict{}
	}
	if now.Sub(v.sweptAt) > forgetAfter {
		maps.DeleteFunc(v.kept, func(_ verdictKey, kept keptVerdict) bool { return now.Sub(kept.at) > forgetAfter })
		v.sweptAt = now
	}
	v.kept[key] = keptVerdict{standing: found, at: now}
}

// inquiry asks for the standing of a page's viewer at one approval or run.
type inquiry struct {
	namespace *scope
	object    client.Object
	try       func(context.Context) standing
	// result receives the standing.
	result *standing
}

func (i inquiry) key() verdictKey {
	key := verdictKey{
		client:          i.namespace.Cluster,
		object:          i.object.GetUID(),
		resourceVersion: i.object.GetResourceVersion(),
	}
	if account := i.namespace.account; account != nil {
		key.person = account.Name
	}
	return key
}

// mostInquiries bounds those that one drawing of a page sends to the cluster. The next drawing goes on with the rest.
const mostInquiries = 12

// inquire fills in the result of each inquiry, from memory where it can.
func inquire(ctx context.Context, memory time.Duration, inquiries ...inquiry) {
	// What is found is kept for the next request, so it must not depend on whether this one is abandoned.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dryRunPatience)
	defer cancel()
	var underWay sync.WaitGroup
	sent := 0
	for _, i := range inquiries {
		known := &i.namespace.live.verdicts
		last, isRecent := known.recall(i.key(), memory, time.Now())
		*i.result = last
		if isRecent || sent == mostInquiries {
			continue
		}
		sent++
		underWay.Go(func() {
			*i.result = i.try(ctx)
			known.keep(i.key(), *i.result, time.Now())
		})
	}
	underWay.Wait()
}
