package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/test/rig"
)

// heavySteps are the most that an SOP may have. Each checks its input against a contract.
func heavySteps() string {
	step := "1. **Pass** — " + strings.Repeat("word ", 60) + "\n" +
		"- capability: noop\n" +
		"- input: {type = 'array', items = {required = ['n']}}\n"
	return strings.Repeat(step, limits.Steps)
}

// heavyRun has the largest payload that a run may have.
func heavyRun(sop string) *v1alpha1.SOPRun {
	const item = `{"n":1},`
	payload := "[" + strings.Repeat(item, int(limits.Payload)/len(item)-2) + `{"n":1}]`
	return &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: served, GenerateName: sop + "-"},
		Spec:       v1alpha1.SOPRunSpec{SOP: sop, Payload: &apiextensionsv1.JSON{Raw: []byte(payload)}},
	}
}

// besideHeavy times runs of one step alone, and while another namespace works on many heavy runs.
func (b *bench) besideHeavy(ctx context.Context) error {
	const sop = "heavy"
	err := cmp.Or(b.Define(ctx, served, sop, "max_concurrent = 64", heavySteps()), b.Define(ctx, beside, "one", "", pass))
	if err != nil {
		return err
	}
	heavy, err := b.observe(ctx, "sopruns", served)
	if err != nil {
		return err
	}
	defer heavy.stop()
	ended := func() (n int) {
		heavy.holds(func() bool {
			n = heavy.counts[completed]
			return true
		})
		return n
	}

	alone, err := b.timeSmallRuns(ctx, func() bool { return true })
	if err != nil {
		return err
	}
	if err := b.releaseHeavy(ctx, heavy, sop); err != nil {
		return err
	}
	var crowded []time.Duration
	began := time.Now()
	err = b.profile(ctx, "heavy", func() (err error) {
		// The samples go on until they have met the large write of a heavy run.
		crowded, err = b.timeSmallRuns(ctx, func() bool { return ended() > 0 })
		return err
	})
	if err != nil {
		return err
	}
	times := func(d time.Duration) string {
		return fmt.Sprintf("%s, %.1f times that", milliseconds(d), d.Seconds()/median(alone).Seconds())
	}
	row("a run of one step alone, median", "%s", milliseconds(median(alone)))
	row(fmt.Sprintf("beside %d heavy ones, median of %d", b.heavy, len(crowded)), "%s", times(median(crowded)))
	row("the slowest of those", "%s", times(slices.Max(crowded)))
	row("the heavy ones that ended meanwhile", "%d in %.1f s", ended(), time.Since(began).Seconds())
	if ended() == b.heavy {
		return errors.New("the heavy runs ended before the samples did; ask for more with -heavy")
	}
	ofSOP := client.MatchingLabels{v1alpha1.LabelSOP: sop}
	err = b.api.DeleteAllOf(ctx, &v1alpha1.SOPRun{}, client.InNamespace(served), ofSOP)
	return cmp.Or(err, b.awaitRest(ctx))
}

// releaseHeavy queues the heavy runs, and lets them all go at once.
func (b *bench) releaseHeavy(ctx context.Context, runs *observer, sop string) error {
	if err := b.suspend(ctx, sop, true); err != nil {
		return err
	}
	for range b.heavy {
		if err := b.api.Create(ctx, heavyRun(sop)); err != nil {
			return err
		}
	}
	if err := runs.count(ctx, string(v1alpha1.RunQueued), b.heavy); err != nil {
		return err
	}
	return b.suspend(ctx, sop, false)
}

// timeSmallRuns times at least 41 runs of one step, and goes on until it has enough.
func (b *bench) timeSmallRuns(ctx context.Context, enough func() bool) (times []time.Duration, err error) {
	runs, err := b.observe(ctx, "sopruns", beside)
	if err != nil {
		return nil, err
	}
	defer runs.stop()
	for len(times) < 41 || !enough() {
		began := time.Now()
		if err := b.complete(ctx, runs, beside, "one"); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
		time.Sleep(50 * time.Millisecond)
	}
	return times, nil
}

// complete starts a run, and waits for its end.
func (b *bench) complete(ctx context.Context, runs *observer, namespace, sop string) error {
	run, err := b.start(ctx, namespace, sop, 0)
	if err != nil {
		return err
	}
	return runs.reaches(ctx, run.Name, completed)
}

// awaitRest waits for a second in which the manager has next to nothing to do.
func (b *bench) awaitRest(ctx context.Context) error {
	return rig.Until(ctx, patience, "the manager to come to rest", func() bool {
		_, before := usage(b.manager.PID())
		time.Sleep(time.Second)
		_, after := usage(b.manager.PID())
		return after-before <= 20*time.Millisecond
	})
}
