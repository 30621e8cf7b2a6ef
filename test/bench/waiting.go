package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// The namespaces in which many runs wait, each with a key or an SOP of its own.
const manyKeys, manySOPs = "many-keys", "many-sops"

// defineSuspended makes an SOP whose runs wait.
func (b *bench) defineSuspended(ctx context.Context, namespace, name, key string) error {
	template := &v1alpha1.SOP{}
	if err := b.api.Get(ctx, client.ObjectKey{Namespace: served, Name: "held"}, template); err != nil {
		return err
	}
	sop := &v1alpha1.SOP{Spec: template.Spec}
	sop.Namespace = namespace
	sop.Name = name
	sop.Spec.Suspend = true
	sop.Spec.ConcurrencyKey = key
	return b.api.Create(ctx, sop)
}

func (b *bench) waitingKeys(ctx context.Context) error {
	if err := b.defineSuspended(ctx, manyKeys, "keyed", "{{trigger}}"); err != nil {
		return err
	}
	return b.besideWaiting(ctx, manyKeys, "keys", func(key int) error {
		_, err := b.start(ctx, manyKeys, "keyed", key)
		return err
	})
}

func (b *bench) waitingSOPs(ctx context.Context) error {
	return b.besideWaiting(ctx, manySOPs, "SOPs", func(i int) error {
		name := fmt.Sprint("suspended-", i)
		if err := b.defineSuspended(ctx, manySOPs, name, ""); err != nil {
			return err
		}
		_, err := b.start(ctx, manySOPs, name, 0)
		return err
	})
}

// besideWaiting measures the manager's CPU time for a small run, while more and more runs wait in its namespace.
func (b *bench) besideWaiting(ctx context.Context, namespace, what string, addWaiting func(i int) error) error {
	runs, err := b.observe(ctx, "sopruns", namespace)
	if err != nil {
		return err
	}
	defer runs.stop()
	var waiting int
	var first time.Duration
	for _, size := range []int{b.waiting / 100, b.waiting / 10, b.waiting} {
		if err := burst(ctx, size-waiting, func(i int) error { return addWaiting(waiting + i) }); err != nil {
			return err
		}
		waiting = size
		if err := runs.count(ctx, string(v1alpha1.RunQueued), waiting); err != nil {
			return err
		}
		cpu, err := b.cpuOfSmallRun(ctx, runs, namespace, fmt.Sprint("beside-", waiting))
		if err != nil {
			return err
		}
		first = cmp.Or(first, cpu)
		row(fmt.Sprintf("the manager's CPU for a run, with %d %s waiting", waiting, what),
			"%.2f ms, %.2f times the first", cpu.Seconds()*1000, cpu.Seconds()/first.Seconds())
	}
	return nil
}

// cpuOfSmallRun defines an SOP of one step, and takes the mean over its runs.
// They come one after another, so that no two share a round of admission.
func (b *bench) cpuOfSmallRun(ctx context.Context, runs *observer, namespace, sop string) (time.Duration, error) {
	if err := cmp.Or(b.Define(ctx, namespace, sop, "", pass), b.awaitRest(ctx)); err != nil {
		return 0, err
	}
	_, before := usage(b.manager.PID())
	err := b.profile(ctx, namespace, func() error {
		for range b.runs {
			if err := b.complete(ctx, runs, namespace, sop); err != nil {
				return err
			}
		}
		return nil
	})
	_, after := usage(b.manager.PID())
	return (after - before) / time.Duration(b.runs), err
}
