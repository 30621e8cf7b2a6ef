package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	patience = 15 * time.Minute
	// clients is how many requests of a burst are on their way at once.
	clients = 32
)

func row(what, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", what, fmt.Sprintf(format, args...))
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// burst calls do n times, from several clients.
func burst(ctx context.Context, n int, do func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// observer follows the phases of one kind from now on. Every contender has one, and pays for it alike.
type observer struct {
	stop    context.CancelFunc
	changed chan struct{}

	mutex  sync.Mutex
	phases map[string]string
	counts map[string]int
	// events counts the writes, and deleted the deletions among them.
	events, deleted int
}

func path(resource, namespace string) string {
	otherGroups := map[string]string{"workflows": "argoproj.io", schemalessRuns: schemalessGroup}
	group := cmp.Or(otherGroups[resource], "sop-operator.io")
	return fmt.Sprintf("/apis/%s/v1alpha1/namespaces/%s/%s", group, namespace, resource)
}

func (b *bench) observe(ctx context.Context, resource, namespace string) (*observer, error) {
	api := b.server()
	var now metav1.PartialObjectMetadataList
	text, err := api.Get().AbsPath(path(resource, namespace)).Param("limit", "1").DoRaw(ctx)
	if err := cmp.Or(err, json.Unmarshal(text, &now)); err != nil {
		return nil, err
	}
	o := &observer{changed: make(chan struct{}, 1), phases: map[string]string{}, counts: map[string]int{}}
	ctx, o.stop = context.WithCancel(ctx)
	go func() {
		// The API server ends a watch that falls behind.
		for version := now.ResourceVersion; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if stream, err := api.Get().AbsPath(path(resource, namespace)).Param("watch", "true").Param("resourceVersion", version).MaxRetries(0).Stream(ctx); err == nil {
				version = cmp.Or(o.read(json.NewDecoder(stream)), version)
				_ = stream.Close() // It was only read.
			}
		}
	}()
	return o, nil
}

func (o *observer) read(events *json.Decoder) (version string) {
	for {
		var event struct {
			Type   watch.EventType
			Object struct {
				Metadata struct{ Name, ResourceVersion string }
				Status   struct{ Phase string }
			}
		}
		if events.Decode(&event) != nil {
			return version
		}
		name, phase := event.Object.Metadata.Name, event.Object.Status.Phase
		o.mutex.Lock()
		o.counts[o.phases[name]]--
		o.counts[phase]++
		if event.Type == watch.Deleted {
			o.deleted++
		}
		o.phases[name], o.events, version = phase, o.events+1, event.Object.Metadata.ResourceVersion
		o.mutex.Unlock()
		select {
		case o.changed <- struct{}{}:
		default:
		}
	}
}

func (o *observer) holds(check func() bool) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return check()
}

func (o *observer) await(ctx context.Context, done func() bool) error {
	for timeout := time.After(patience); !o.holds(done); {
		select {
		case <-o.changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return errors.New("the objects did not come to their phase")
		}
	}
	return nil
}

func (o *observer) count(ctx context.Context, phase string, n int) error {
	return o.await(ctx, func() bool { return o.counts[phase] >= n })
}

func (o *observer) reaches(ctx context.Context, name, phase string) error {
	return o.await(ctx, func() bool { return o.phases[name] == phase })
}

func (o *observer) written() (n int) {
	o.holds(func() bool { n = o.events; return true })
	return n
}

// rate returns how many objects a second are created and come to a phase.
func (b *bench) rate(ctx context.Context, resource, namespace, phase string, n int, create func(int) error) (float64, error) {
	o, err := b.observe(ctx, resource, namespace)
	if err != nil {
		return 0, err
	}
	defer o.stop()
	began := time.Now()
	if err = burst(ctx, n, create); err == nil {
		err = o.count(ctx, phase, n)
	}
	return float64(n) / time.Since(began).Seconds(), err
}

// usage returns a process's resident memory in MiB, and the CPU time that it has had. It needs Linux.
func usage(pid int) (memory float64, cpu time.Duration) {
	const ticks = 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // Elsewhere both are 0.
	var user, system, pages int
	if fields := strings.Fields(string(stat)); len(fields) > 23 {
		_, _ = fmt.Sscan(fields[13]+" "+fields[14]+" "+fields[23], &user, &system, &pages)
	}
	return float64(pages*os.Getpagesize()) / (1 << 20), time.Duration(user+system) * time.Second / ticks
}
