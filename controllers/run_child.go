package controllers

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// A step sop.run makes a child run. The child has no owner reference, since it
// must outlive a deleted parent for long enough to clean up. It watches its
// parent instead, and cancels itself when that no longer waits.

// relatives names the runs that this one waits for, and once it has settled or is frozen, the run that waits for it.
func relatives(_ context.Context, object client.Object) []string {
	run := object.(*v1alpha1.SOPRun)
	names := openItems(run)
	if attempt := engine.Delegated(&run.Status); attempt != nil {
		names = append(names, attempt.Child)
	}
	if run.Spec.Parent != nil && (engine.Settled(&run.Status) || engine.Frozen(&run.Status)) {
		names = append(names, run.Spec.Parent.Run)
	}
	return names
}

// wakeParent tells a run that its child was deleted.
func wakeParent(_ context.Context, e event.DeleteEvent, queue workQueue) {
	if parent := e.Object.(*v1alpha1.SOPRun).Spec.Parent; parent != nil {
		queue.Add(request(e.Object.GetNamespace(), parent.Run))
	}
}

// relative is cachedOrLive for a run beside this one.
func (t *turn) relative(ctx context.Context, name string, passes func(*v1alpha1.SOPRun) bool) (*v1alpha1.SOPRun, error) {
	return t.cachedOrLive(ctx, client.ObjectKey{Namespace: t.run.Namespace, Name: name}, passes)
}

// cachedOrLive returns the cache's own copy of a run. If that does not pass,
// it returns what the API server has, which is nil for no run.
func (s shared) cachedOrLive(
	ctx context.Context, key client.ObjectKey, passes func(*v1alpha1.SOPRun) bool, options ...client.GetOption,
) (*v1alpha1.SOPRun, error) {
	run := &v1alpha1.SOPRun{}
	options = append(options, client.UnsafeDisableDeepCopy)
	if s.Get(ctx, key, run, options...) == nil && passes(run) {
		return run, nil
	}
	run = &v1alpha1.SOPRun{}
	if err := s.live.Get(ctx, key, run); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return run, nil
}

// createOrGet returns the run that has a new run's name once that has been created, or found to exist.
func (t *turn) createOrGet(ctx context.Context, run *v1alpha1.SOPRun) (*v1alpha1.SOPRun, error) {
	err := t.Create(ctx, run)
	if !apierrors.IsAlreadyExists(err) {
		return run, err
	}
	found := &v1alpha1.SOPRun{}
	return found, t.live.Get(ctx, client.ObjectKeyFromObject(run), found)
}

func (t *turn) followParent(ctx context.Context) error {
	if t.run.Spec.Parent == nil || t.run.Status.Phase.Finished() {
		return nil
	}
	parent, err := t.relative(ctx, t.run.Spec.Parent.Run, func(parent *v1alpha1.SOPRun) bool {
		_, cancel := engine.Standing(t.run, parent)
		return cancel == nil
	})
	if err != nil {
		return err
	}
	adopted, cancel := engine.Standing(t.run, parent)
	t.parent = parent
	t.unadopted = !adopted && cancel == nil
	if cancel != nil {
		t.apply(*cancel)
	}
	return nil
}

// awaitChild ends a step sop.run whose child has come as far as it can.
func (t *turn) awaitChild(ctx context.Context) error {
	attempt := engine.Delegated(&t.run.Status)
	if attempt == nil || attempt.ChildUID == "" {
		return nil
	}
	child, err := t.relative(ctx, attempt.Child, func(child *v1alpha1.SOPRun) bool { return child.UID == attempt.ChildUID })
	switch {
	case err != nil:
	case child == nil || child.UID != attempt.ChildUID:
		t.apply(engine.Return{Attempt: attempt.Number, Cause: fmt.Sprintf("run %s was deleted, so its outcome is unknown", attempt.Child)})
	case engine.Settled(&child.Status):
		t.apply(engine.Return{Attempt: attempt.Number, Child: child})
	}
	return err
}

// startChild creates the run that a stored attempt names, and stores its UID.
func (t *turn) startChild(ctx context.Context) error {
	attempt := engine.Delegated(&t.run.Status)
	if attempt == nil || attempt.ChildUID != "" {
		return nil
	}
	child := engine.Child(t.run)
	link := child.Spec.Parent.DeepCopy()
	child, err := t.createOrGet(ctx, child)
	switch {
	case apierrors.IsTooManyRequests(err):
		t.recheck = t.clock.Now().Add(refusedRetry)
		return nil
	case apierrors.IsForbidden(err) || apiclient.Denied(err) || apiclient.TooLarge(err):
		t.apply(engine.Return{Attempt: attempt.Number, Cause: "the run was refused: " + apiclient.Refusal(err)})
	case err != nil:
		return err
	case !jsonvalue.Same(child.Spec.Parent, link):
		t.apply(engine.Return{Attempt: attempt.Number, Cause: "another run has taken the name " + child.Name})
	default:
		t.apply(engine.Adopt{Attempt: attempt.Number, UID: child.UID})
	}
	return t.store(ctx)
}
