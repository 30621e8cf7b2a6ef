// Package kubernetes watches the kinds that kubernetes triggers name, in the adapter's namespace.
package kubernetes

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/sop-operator/sop-operator/internal/source/host"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

// saveInterval bounds the writes under a stream of changes. What is replayed within it finds its runs.
const saveInterval = 2 * time.Second

// state has, by adapterplan.Subject, the resource version up to which events were dealt with.
type state struct {
	Versions map[string]string `json:"versions"`
}

type watcher struct {
	*host.Host
	objects *dynamic.DynamicClient
	kinds   *discovery.DiscoveryClient

	mutex sync.Mutex
	// versions and problems are by subject. A subject is among the problems, perhaps with none, once its watch was tried.
	versions, problems map[string]string
}

// Run is the host.Source.
func Run(ctx context.Context, h *host.Host) error {
	stored, err := host.Load[state](h)
	if err != nil {
		return err
	}
	w := &watcher{
		Host: h, objects: dynamic.NewForConfigOrDie(h.Cluster), kinds: discovery.NewDiscoveryClientForConfigOrDie(h.Cluster),
		versions: map[string]string{}, problems: map[string]string{},
	}
	maps.Copy(w.versions, stored.Versions)
	stops := map[string]func(){}
	defer func() {
		for _, stop := range stops {
			stop()
		}
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveInterval)
		defer cancel()
		if err := w.save(last); err != nil {
			h.Log.Error("The last versions were not stored", "error", err)
		}
	}()
	for ticks := time.Tick(saveInterval); ; {
		changed := h.Changed()
		w.adjust(ctx, stops)
		if err := w.save(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-ticks:
		}
	}
}

// adjust has a watch for each kind that a trigger names, and for no other.
func (w *watcher) adjust(ctx context.Context, stops map[string]func()) {
	unwanted := maps.Clone(stops)
	for t := range w.Triggers() {
		subject := adapterplan.Subject(w.Key, t)
		delete(unwanted, subject)
		if stops[subject] == nil {
			watching, cancel := context.WithCancel(ctx)
			var done sync.WaitGroup
			done.Go(func() { w.keepWatching(watching, subject, t.APIVersion, t.Kind) })
			stops[subject] = func() { cancel(); done.Wait() }
		}
	}
	for subject, stop := range unwanted {
		stop()
		delete(stops, subject)
	}
	w.change(func() {
		for _, bySubject := range []map[string]string{w.versions, w.problems} {
			maps.DeleteFunc(bySubject, func(subject, _ string) bool { return stops[subject] == nil })
		}
		w.Connected(maps.Clone(w.problems))
	})
}

func (w *watcher) change(do func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	do()
}

func (w *watcher) save(ctx context.Context) error {
	var s state
	w.change(func() { s.Versions = maps.Clone(w.versions) })
	return host.Save(ctx, w.Host, s)
}
