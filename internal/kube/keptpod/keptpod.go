// Package keptpod says whether a run still wants a Pod that serves it.
package keptpod

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// Runs are those that a serving Pod is bound to. Each is nil if it is gone. They must not be changed.
type Runs struct {
	// Run is the holder, or the run of one of the holder's items.
	Run, Holder *v1alpha1.SOPRun
	binding     podspec.Binding
}

// Read returns the runs of a binding. It reads an item before its parent, which is the way that a Pod takes when the
// item ends. So the two cannot both lack a Pod that is only on its way.
func Read(ctx context.Context, reader client.Reader, namespace string, binding podspec.Binding) (Runs, error) {
	get := func(name string) (*v1alpha1.SOPRun, error) {
		run := &v1alpha1.SOPRun{}
		err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, run, client.UnsafeDisableDeepCopy)
		if err != nil || !binding.Covers(run) {
			return nil, client.IgnoreNotFound(err)
		}
		return run, nil
	}
	run, err := get(binding.Run)
	runs := Runs{Run: run, Holder: run, binding: binding}
	if err == nil && binding.Holder != binding.Run {
		runs.Holder, err = get(binding.Holder)
	}
	return runs, err
}

// Want reports whether the runs have work for a Job's Pod, or keep it for some.
func (r Runs) Want(job string) bool {
	if r.Run != nil && engine.WantsJob(&r.Run.Status, job) {
		return true
	}
	if r.Holder == nil {
		return false
	}
	// Once the Pod is bound to the item that it was lent to, that item decides.
	borrower := engine.Borrower(&r.Holder.Status, job)
	return engine.WantsJob(&r.Holder.Status, job) || borrower != "" && borrower != r.binding.Run
}

// HaveLogsIn reports whether a Job's Pod may have the log of an attempt that is on record.
func (r Runs) HaveLogsIn(job metav1.Object) bool {
	first, _ := podspec.BindingOf(job)
	if r.Run == nil || first.Run != r.binding.Run {
		// It has worked for an item that is gone, or has changed hands.
		return r.Holder != nil
	}
	// The Pod's name is that of its Job with a suffix. The cache may not have the Pod yet.
	isItsPod := func(result v1alpha1.StepResult) bool { return strings.HasPrefix(result.Pod, job.GetName()) }
	return slices.ContainsFunc(r.Run.Status.Steps, isItsPod)
}
