package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/rig"
)

// handover times from the signal to the end of a run that was created after it.
func (b *bench) handover(ctx context.Context) error {
	runs, err := b.observe(ctx, "sopruns", served)
	if err != nil {
		return err
	}
	defer runs.stop()
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		next, err := b.startManager("after-" + sent.String())
		if err := cmp.Or(err, rig.Until(ctx, patience, "the follower", next.Ready)); err != nil {
			return err
		}
		began := time.Now()
		if sent == syscall.SIGKILL {
			err = syscall.Kill(b.manager.PID(), sent)
		}
		b.manager.Stop()
		b.manager = next
		err = cmp.Or(err, rig.Until(ctx, patience, "a run", func() bool { _, err := b.one(ctx, runs, served, "ten", completed); return err == nil }))
		if row("when the leader is "+sent.String(), "%.1f s", time.Since(began).Seconds()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) suspend(ctx context.Context, sop string, on bool) error {
	return b.patch(ctx, &v1alpha1.SOP{ObjectMeta: metav1.ObjectMeta{Namespace: served, Name: sop}}, fmt.Sprintf(`{"suspend":%t}`, on))
}

// drain queues runs of a suspended SOP, lets them go, and returns the time for each. meanwhile is called once they go.
func (b *bench) drain(ctx context.Context, sop string, n int, meanwhile func() error) (time.Duration, error) {
	runs, err := b.observe(ctx, "sopruns", served)
	if err := cmp.Or(err, b.suspend(ctx, sop, true)); err != nil {
		return 0, err
	}
	defer runs.stop()
	time.Sleep(time.Second)
	if err = burst(ctx, n, b.starter(ctx, sop)); err == nil {
		err = runs.count(ctx, string(v1alpha1.RunQueued), n)
	}
	began := time.Now()
	if err = cmp.Or(err, b.suspend(ctx, sop, false), meanwhile()); err == nil {
		err = runs.count(ctx, completed, n)
	}
	return time.Since(began) / time.Duration(n), err
}

// sample times single runs in the second namespace.
func (b *bench) sample(ctx context.Context, what string) error {
	runs, err := b.observe(ctx, "sopruns", beside)
	if err != nil {
		return err
	}
	defer runs.stop()
	var times []time.Duration
	for range 21 {
		began := time.Now()
		if _, err := b.one(ctx, runs, beside, "ten", completed); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	row(what, "%s, and %s at the most", milliseconds(median(times)), milliseconds(slices.Max(times)))
	return nil
}

// flood has an SOP let go of many runs at once.
func (b *bench) flood(ctx context.Context) error {
	if err := b.sample(ctx, "a run alone, median"); err != nil {
		return err
	}
	n := b.many / 5
	each, err := b.drain(ctx, "keyed", n, func() error { return b.sample(ctx, fmt.Sprintf("beside a flood of %d with a key each", n)) })
	row("the flood itself", "%.1f s", each.Seconds()*float64(n))
	return err
}

// huge keeps one heavy run going.
func (b *bench) huge(ctx context.Context) error {
	runs, err := b.observe(ctx, "sopruns", served)
	if err := cmp.Or(err, b.Define(ctx, served, "huge", "", heavySteps()), b.sample(ctx, "a run alone, median")); err != nil {
		return err
	}
	defer runs.stop()
	var sampled atomic.Bool
	var times []time.Duration
	var others errgroup.Group
	others.Go(func() (err error) {
		for err == nil && !sampled.Load() {
			run := heavyRun("huge")
			began := time.Now()
			if err = b.api.Create(ctx, run); err == nil {
				err = runs.reaches(ctx, run.Name, completed)
			}
			times = append(times, time.Since(began))
		}
		return err
	})
	time.Sleep(200 * time.Millisecond)
	err = b.sample(ctx, "beside a huge one")
	sampled.Store(true)
	err = errors.Join(err, others.Wait())
	row("the huge one itself", "%s", milliseconds(median(times)))
	return err
}

func (b *bench) queue(ctx context.Context) error {
	nothing := func() error { return nil }
	short, errShort := b.drain(ctx, "held", b.many/10, nothing)
	long, err := b.drain(ctx, "held", b.many, nothing)
	row(fmt.Sprintf("each run of a hold queue of %d", b.many/10), "%s", milliseconds(short))
	row(fmt.Sprintf("each run of one of %d", b.many), "%s, %.2f times that", milliseconds(long), long.Seconds()/short.Seconds())
	return errors.Join(err, errShort)
}

// parked begins with a new manager and no runs, so that the memory is that of the parked ones.
func (b *bench) parked(ctx context.Context) (err error) {
	if b.unloaded == 0 {
		err = b.speed(ctx)
	}
	b.manager.Stop()
	if err := cmp.Or(err, rig.Until(ctx, patience, "the deletion of the runs", func() bool {
		return errors.Join(b.api.DeleteAllOf(ctx, &v1alpha1.SOPRun{}, client.InNamespace(served)), b.api.DeleteAllOf(ctx, &v1alpha1.SOPApproval{}, client.InNamespace(served))) == nil
	})); err != nil {
		return err
	}
	if b.manager, err = b.startManager("fresh"); err != nil {
		return err
	}
	approvals, errApprovals := b.observe(ctx, "sopapprovals", served)
	runs, err := b.observe(ctx, "sopruns", served)
	if err := errors.Join(err, errApprovals, b.AwaitWebhooks(ctx)); err != nil {
		return err
	}
	sops, began := b.many/10, time.Now()
	name := func(i int) string { return fmt.Sprint("parked-", i%sops) }
	if err := cmp.Or(
		burst(ctx, sops, func(i int) error { return b.Define(ctx, served, name(i), "", "1. **Check**\n- kind: checkpoint\n") }),
		burst(ctx, b.many, func(i int) error { return b.starter(ctx, name(i))(i) }),
	); err != nil {
		return err
	}
	// Each is created, and gets its status.
	if err := approvals.await(ctx, func() bool { return approvals.events >= 2*b.many }); err != nil {
		return err
	}
	row("the time to create and park them", "%.0f s", time.Since(began).Seconds())
	const rest = 20 * time.Second
	time.Sleep(rest)
	_, before := usage(b.manager.PID())
	written := runs.written() + approvals.written()
	time.Sleep(rest / 2)
	memory, after := usage(b.manager.PID())
	row(fmt.Sprintf("memory with %d parked runs and %d SOPs", b.many, sops), "%.0f MiB", memory)
	row("while idle", "%d writes, %.1f%% of a core", runs.written()+approvals.written()-written, 100*(after-before).Seconds()/(rest/2).Seconds())
	runs.stop()
	approvals.stop()
	loaded, err := b.race(ctx, argo{})
	row("that share, against the one without them", "%.0f%%", 100*loaded/b.unloaded)
	return err
}
