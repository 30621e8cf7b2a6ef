// Package host is what the Pod of every source has: a cache, the dispatcher, a state, a
// report, probes, metrics and reconnection. Each source is a package beside this one.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

// Source receives events until ctx ends or its connection does. It is then started again.
type Source func(ctx context.Context, h *Host) error

// Host is what a source works with.
type Host struct {
	adapterplan.Spec
	// Dispatcher has the clients too. Its cache holds the SOPConfig, and what trimRun leaves of the runs.
	Dispatcher dispatch.Dispatcher
	Cluster    *rest.Config
	Secrets    secret.Store
	Log        *slog.Logger
	// ID is this adapter's through restarts, and Since is when it was first needed.
	ID    string
	Since time.Time

	metrics  metrics
	reporter reporter
	state    atomic.Pointer[string]

	live client.WithWatch
	sops *sopStore
	// catchingUp has room for the one caller that asks the API server whether sops is behind.
	catchingUp chan struct{}
}

// Run runs the adapter that the environment describes until ctx ends.
func Run(ctx context.Context, config *rest.Config, log *slog.Logger, sources map[v1alpha1.ChannelKind]Source) error {
	h := &Host{Cluster: rest.CopyConfig(config), Secrets: secret.Store(os.Getenv(protocol.EnvSecrets)), Log: log}
	h.Cluster.QPS, h.reporter.wake = -1, make(chan struct{}, 1)
	if err := json.Unmarshal([]byte(os.Getenv(adapterplan.EnvSpec)), &h.Spec); err != nil {
		return fmt.Errorf("reading %s: %w", adapterplan.EnvSpec, err)
	}
	h.metrics = newMetrics(h.Key)
	h.sops = &sopStore{adapter: h.Spec}
	h.catchingUp = make(chan struct{}, 1)
	source := sources[h.Key.Kind()]
	if source == nil {
		return fmt.Errorf("there is no adapter for %s", h.Key)
	}
	// These outlast ctx, so that the source can finish what it has in hand.
	support, stop := context.WithCancel(context.WithoutCancel(ctx))
	var supporters sync.WaitGroup
	defer supporters.Wait()
	defer stop()
	var ready atomic.Bool
	probes, err := h.probes(&ready)
	if err != nil {
		return err
	}
	supporters.Go(func() { _ = probes(support) }) // Without them the Pod is restarted.
	informers, err := h.connect(ctx)
	if err != nil {
		return err
	}
	supporters.Go(func() { _ = informers.Start(support) }) // It fails only if it is started twice.
	supporters.Go(func() { h.followSOPs(support) })
	supporters.Go(func() { h.keepReport(support) })
	if err := h.follow(ctx, informers); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	ready.Store(true)
	h.keepConnected(ctx, source)
	return nil
}

func (h *Host) connect(ctx context.Context) (cache.Cache, error) {
	scheme := apiclient.NewScheme()
	informers, err := cache.New(h.Cluster, cache.Options{
		Scheme:            scheme,
		DefaultNamespaces: map[string]cache.Config{h.Namespace: {}},
		DefaultTransform:  trim,
		NewInformer:       h.newInformer,
	})
	live, errLive := client.NewWithWatch(h.Cluster, client.Options{Scheme: scheme})
	cached, errCached := client.New(h.Cluster, client.Options{Scheme: scheme, Cache: &client.CacheOptions{Reader: informers}})
	if err := errors.Join(err, errLive, errCached); err != nil {
		return nil, err
	}
	h.live = live
	h.Dispatcher = dispatch.Dispatcher{
		Client: cached, Live: live, Clock: clock.RealClock{}, Namespace: h.Namespace, Scope: string(h.Key), Backlog: dispatch.NewBacklog(),
		OnConditionError: h.noteConditionError,
	}
	// The RoleBinding takes a moment to be in effect.
	return informers, h.persist(ctx, h.readLease)
}

func pauses() *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = 200*time.Millisecond, 30*time.Second
	return b
}

// Sleep waits, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (h *Host) keepConnected(ctx context.Context, source Source) {
	// A connection that is lost at once does not count as a success.
	const stable = 10 * time.Second
	for pauses := pauses(); ; {
		began := time.Now()
		err := source(ctx, h)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > stable {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if err != nil {
			h.metrics.reconnects.Inc()
			h.Disconnected(err)
			pause = max(pause, retryAfter(err))
		}
		if !Sleep(ctx, pause) {
			return
		}
	}
}
