package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

const completed, paused = string(v1alpha1.RunCompleted), string(v1alpha1.RunPausedCheckpoint)

func (b *bench) start(ctx context.Context, namespace, sop string, key int) (*v1alpha1.SOPRun, error) {
	run := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: sop + "-"},
		Spec:       v1alpha1.SOPRunSpec{SOP: sop, Payload: &apiextensionsv1.JSON{Raw: fmt.Append(nil, key)}},
	}
	return run, b.api.Create(ctx, run)
}

func (b *bench) starter(ctx context.Context, sop string) func(int) error {
	return func(i int) error { _, err := b.start(ctx, served, sop, i); return err }
}

// one takes a run to a phase, and returns it as it is then.
func (b *bench) one(ctx context.Context, runs *observer, namespace, sop, phase string) (*v1alpha1.SOPRun, error) {
	run, err := b.start(ctx, namespace, sop, 0)
	if err == nil {
		err = runs.reaches(ctx, run.Name, phase)
	}
	return run, cmp.Or(err, b.api.Get(ctx, client.ObjectKeyFromObject(run), run))
}

// imitate makes the two writes that have led to a run, on the floor.
func imitate(ctx context.Context, api client.Client, model *v1alpha1.SOPRun) (*v1alpha1.SOPRun, error) {
	model = model.DeepCopy()
	run := &v1alpha1.SOPRun{ObjectMeta: metav1.ObjectMeta{Namespace: floor, GenerateName: "bare-", Labels: model.Labels, ManagedFields: model.ManagedFields}, Spec: model.Spec}
	if err := api.Create(ctx, run); err != nil {
		return nil, err
	}
	run.Status = model.Status
	return run, api.Status().Update(ctx, run)
}

func (b *bench) idle(ctx context.Context) error {
	time.Sleep(3 * time.Second)
	memory, _ := usage(b.manager.PID())
	row("memory", "%.0f MiB", memory)
	return b.argo.each(ctx, b, func(name string, pid int) error {
		memory, _ := usage(pid)
		row("memory of "+name, "%.0f MiB", memory)
		return nil
	})
}

// park returns a run at its gate, once the operator has nothing more to write for it.
func (b *bench) park(ctx context.Context, runs *observer) (run *v1alpha1.SOPRun, approval *v1alpha1.SOPApproval, err error) {
	run, err = b.one(ctx, runs, served, "gated", paused)
	for approval = (&v1alpha1.SOPApproval{}); err == nil && approval.Status.Quorum == 0; time.Sleep(20 * time.Millisecond) {
		err = client.IgnoreNotFound(b.api.Get(ctx, client.ObjectKey{Namespace: served, Name: run.Status.Approval}, approval))
	}
	return run, approval, err
}

func (b *bench) patch(ctx context.Context, object client.Object, spec string) error {
	return b.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
}

const approve = `{"decision":"approve"}`

func (b *bench) writes(ctx context.Context) error {
	runs, errRuns := b.observe(ctx, "sopruns", served)
	approvals, err := b.observe(ctx, "sopapprovals", served)
	if err := errors.Join(err, errRuns); err != nil {
		return err
	}
	defer runs.stop()
	defer approvals.stop()
	if _, err := b.one(ctx, runs, served, "ten", completed); err != nil {
		return err
	}
	time.Sleep(time.Second)
	plain := runs.written()
	_, approval, err := b.park(ctx, runs)
	err = cmp.Or(err, b.patch(ctx, approval, approve))
	time.Sleep(time.Second)
	row("a run of ten steps", "%d", plain)
	row("more for a gate, with the vote", "%d", runs.written()+approvals.written()-2*plain)
	return err
}

// votes times the last vote up to the run's end.
func (b *bench) votes(ctx context.Context) error {
	const samples = 41
	runs, errRuns := b.observe(ctx, "sopruns", served)
	bare, err := b.observe(ctx, "sopruns", floor)
	if err := errors.Join(err, errRuns); err != nil {
		return err
	}
	defer runs.stop()
	defer bare.stop()
	var ours, floors []time.Duration
	for range samples {
		run, approval, err := b.park(ctx, runs)
		if err != nil {
			return err
		}
		twin, err := imitate(ctx, b.api, run)
		asked := &v1alpha1.SOPApproval{ObjectMeta: metav1.ObjectMeta{Namespace: floor, Name: approval.Name}, Spec: *approval.Spec.DeepCopy()}
		if err := cmp.Or(err, b.api.Create(ctx, asked)); err != nil {
			return err
		}
		began := time.Now()
		if err = b.patch(ctx, approval, approve); err == nil {
			err = runs.reaches(ctx, run.Name, completed)
		}
		ours = append(ours, time.Since(began))
		if err := cmp.Or(err, b.api.Get(ctx, client.ObjectKeyFromObject(run), run)); err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)

		twin.Status, began = run.Status, time.Now()
		if err := cmp.Or(b.patch(ctx, asked, approve), b.api.Status().Update(ctx, twin)); err != nil {
			return err
		}
		err = bare.reaches(ctx, twin.Name, completed)
		if floors = append(floors, time.Since(began)); err != nil {
			return err
		}
	}
	row("the floor, median", "%s", milliseconds(median(floors)))
	row("the operator, median", "%s, %.2f times the floor", milliseconds(median(ours)), median(ours).Seconds()/median(floors).Seconds())
	return b.argo.each(ctx, b, func(name string, _ int) error {
		took, err := b.argo.resume(ctx, b)
		row(name+", median", "%s", milliseconds(took))
		return err
	})
}

func (b *bench) speed(ctx context.Context) (err error) {
	b.unloaded, err = b.race(ctx, b.argo)
	return err
}
