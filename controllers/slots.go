package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
)

// Slots keeps an admission index for each namespace, in step with the watches on runs
// and their Pods. It does so on every replica, because each replica's webhook bounds the queue.
type Slots struct {
	// mutex guards only the map. Each namespace has its own lock, so that a crowded one holds up no other.
	mutex      sync.Mutex
	namespaces map[string]*namespaceState
	// caughtUp is set once a new leader has seen all that the last one wrote.
	caughtUp atomic.Bool
	// rules has the admission.Rules of each SOP, by its namespaced name. They change
	// only while the namespace's index is locked, and the index is told of it.
	rules sync.Map
	// watches are those on SOPs, runs and Pods.
	watches []toolscache.ResourceEventHandlerRegistration
	// changed wakes the admission controller.
	changed inbox
	// released wakes a run when another that was coalesced into it no longer counts.
	released inbox
}

// namespaceState is the index of one namespace, with its lock.
type namespaceState struct {
	sync.Mutex
	index *admission.Index
	// removed is set when the state is taken out of the map, because its index is empty.
	removed bool
}

// NewSlots starts following the runs in a cache.
func NewSlots(ctx context.Context, informers cache.Informers) (*Slots, error) {
	s := &Slots{namespaces: map[string]*namespaceState{}}
	s.changed.started = s.wakeAll
	sops, errSOPs := watch(ctx, informers, &v1alpha1.SOP{}, s.sopChanged)
	runs, errRuns := watch(ctx, informers, &v1alpha1.SOPRun{}, s.runChanged)
	pods, errPods := watch(ctx, informers, &corev1.Pod{}, s.podChanged)
	s.watches = append(s.watches, sops, runs, pods)
	return s, errors.Join(errSOPs, errRuns, errPods)
}

// Synced reports whether the indexes hold every run that existed at the start.
func (s *Slots) Synced() bool {
	for _, registration := range s.watches {
		if !registration.HasSynced() {
			return false
		}
	}
	return true
}

// mayAdmit reports whether the indexes are complete enough to give slots away.
func (s *Slots) mayAdmit() bool { return s.caughtUp.Load() && s.Synced() }

// Backlog returns how many runs wait to start for an SOP, and the bytes of the
// payloads that wait in its namespace.
func (s *Slots) Backlog(namespace, sop string) (runs, bytes int) {
	s.withIndex(namespace, func(index *admission.Index) { runs, bytes = index.Backlog(sop) })
	return runs, bytes
}

// withIndex calls use with a namespace's index locked. So use must not wait for anything.
func (s *Slots) withIndex(namespace string, use func(*admission.Index)) {
	state := s.lock(namespace)
	defer state.Unlock()

	use(state.index)

	if state.index.Empty() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.namespaces, namespace)
		state.removed = true
	}
}

// lock returns a namespace's state, locked.
func (s *Slots) lock(namespace string) *namespaceState {
	for {
		state := s.stateOf(namespace)
		state.Lock()
		if !state.removed {
			return state
		}
		// Another caller removed it while this one waited for the lock.
		state.Unlock()
	}
}

func (s *Slots) stateOf(namespace string) *namespaceState {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.namespaces[namespace] == nil {
		s.namespaces[namespace] = &namespaceState{index: admission.NewIndex()}
	}
	return s.namespaces[namespace]
}

// change is withIndex for an edit that may make it another run's turn.
func (s *Slots) change(namespace string, edit func(*admission.Index)) {
	s.withIndex(namespace, edit)
	s.wake(namespace)
}

func (s *Slots) wake(namespace string) { s.changed.add(request(namespace, ""), 0) }

func (s *Slots) wakeAll() {
	s.mutex.Lock()
	namespaces := slices.Collect(maps.Keys(s.namespaces))
	s.mutex.Unlock()
	for _, namespace := range namespaces {
		s.wake(namespace)
	}
}
