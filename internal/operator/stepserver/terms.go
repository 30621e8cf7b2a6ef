package stepserver

import (
	"cmp"
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// freezesLife is how long the watch alone tells a serving Pod's next claims of a new freeze. The API server answers
// a consistent list only ten times a second, which would be most of the time of a short step.
const freezesLife = 250 * time.Millisecond

// readTerms reads from the API server what decides whether a Pod may begin an attempt.
func (s *server) readTerms(ctx context.Context, pod *corev1.Pod) (v1alpha1.SOPConfigSpec, engine.Freezes, error) {
	var config v1alpha1.SOPConfigSpec
	var errConfig error
	var other sync.WaitGroup
	other.Go(func() { config, errConfig = sopconfig.Get(ctx, s.live, pod.Namespace) })
	freezes, err := s.readFreezes(ctx, pod)
	other.Wait()
	return config, freezes, cmp.Or(errConfig, err)
}

// readFreezes uses the cache only if the API server has shown the same a moment ago, for the same Pod.
func (s *server) readFreezes(ctx context.Context, pod *corev1.Pod) (engine.Freezes, error) {
	if listed, isRecent := s.listedFreezes.Get(pod.UID); isRecent {
		cached, err := sopconfig.Freezes(ctx, s.Client, pod.Namespace, s.central, s.clock.Now())
		if err == nil && jsonvalue.Compact(cached.Active) == listed {
			return cached.Active, nil
		}
	}
	began := time.Now()
	live, err := sopconfig.Freezes(ctx, s.live, pod.Namespace, s.central, s.clock.Now())
	if _, isServing := podspec.BindingOf(pod); isServing && err == nil {
		s.listedFreezes.Set(pod.UID, jsonvalue.Compact(live.Active), freezesLife-time.Since(began))
	}
	return live.Active, err
}
