package dispatch

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
)

// promiseLife ends the place of a run that came and went while the watch was broken.
const promiseLife = 5 * time.Minute

// Backlog counts the runs that wait to start in a namespace: those that a watch shows, and
// those that are being created. With it an adapter bounds the queue while the manager is down.
type Backlog struct {
	mutex sync.Mutex
	// places has every known run by its name. One that has started takes no room.
	places   map[string]place
	promised map[string]time.Time
	runs     map[string]int
	bytes    int
	// alerts has the runs that firing alerts have started: by the alert's id, the SOP of each run's name.
	alerts map[string]map[string]string
	// swept is when the promises were last checked for their age.
	swept time.Time
}

type place struct {
	sop   string
	bytes int
	// alert is the id of the firing alert that has started the run, if one has.
	alert string
}

// NewBacklog returns an empty one.
func NewBacklog() *Backlog {
	return &Backlog{
		places:   map[string]place{},
		promised: map[string]time.Time{},
		runs:     map[string]int{},
		alerts:   map[string]map[string]string{},
	}
}

// Note takes a run as the watch shows it.
func (b *Backlog) Note(run *v1alpha1.SOPRun) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.put(run)
}

// Forget takes the name of a run that is gone.
func (b *Backlog) Forget(name string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.drop(name)
}

// Has reports whether a run exists, as far as the watch shows, or is being created through this backlog.
func (b *Backlog) Has(name string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, known := b.places[name]
	return known
}

func (b *Backlog) runsOfAlert(id string) map[string]string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return maps.Clone(b.alerts[id])
}

func (b *Backlog) put(run *v1alpha1.SOPRun) {
	b.drop(run.Name)
	var p place
	if run.Status.StartedAt == nil && !run.Status.Phase.Finished() && !run.Spec.IsItem() {
		p = place{sop: definition.Referent(run.Spec.SOP), bytes: admission.SizeOf(run)}
		b.runs[p.sop]++
	}
	if adapterplan.IsFiringAlert(run.Spec.Trigger) {
		p.alert = run.Spec.Trigger.ID
		if b.alerts[p.alert] == nil {
			b.alerts[p.alert] = map[string]string{}
		}
		b.alerts[p.alert][run.Name] = run.Spec.SOP
	}
	b.places[run.Name], b.bytes = p, b.bytes+p.bytes
}

func (b *Backlog) drop(name string) {
	p := b.places[name]
	b.runs[p.sop]--
	if b.runs[p.sop] <= 0 {
		delete(b.runs, p.sop)
	}
	delete(b.alerts[p.alert], name)
	if len(b.alerts[p.alert]) == 0 {
		delete(b.alerts, p.alert)
	}
	b.bytes -= p.bytes
	delete(b.places, name)
	delete(b.promised, name)
}

// dropOldPromises looks once a second at most, since a burst of events makes many promises.
func (b *Backlog) dropOldPromises(now time.Time) {
	if now.Sub(b.swept) < time.Second {
		return
	}
	b.swept = now
	for name, at := range b.promised {
		if now.Sub(at) > promiseLife {
			b.drop(name)
		}
	}
}

// reserve makes room for all of the runs or none, and returns those that are not known to exist.
func (b *Backlog) reserve(runs []*v1alpha1.SOPRun, s settings.Settings, now time.Time) ([]*v1alpha1.SOPRun, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.dropOldPromises(now)
	runs = slices.DeleteFunc(runs, func(run *v1alpha1.SOPRun) bool {
		_, known := b.places[run.Name]
		return known && b.promised[run.Name].IsZero()
	})
	bytes := b.bytes
	for _, run := range runs {
		if _, hasPlace := b.places[run.Name]; hasPlace {
			continue
		}
		bytes += admission.SizeOf(run)
		if err := admission.CheckRoom(run.Spec.SOP, b.runs[run.Spec.SOP], bytes, s.MaxQueuedRuns); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrFull, err)
		}
	}
	for _, run := range runs {
		b.put(run)
		b.promised[run.Name] = now
	}
	return runs, nil
}

// release takes back the places of runs that were not created. If one was after all, the watch will say so.
func (b *Backlog) release(runs []*v1alpha1.SOPRun) {
	if b == nil {
		return
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, run := range runs {
		if !b.promised[run.Name].IsZero() {
			b.drop(run.Name)
		}
	}
}
