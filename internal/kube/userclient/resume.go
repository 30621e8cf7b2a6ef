package userclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/resumed"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
)

// PlanResume says how a run would go on, so that the caller can be told before it does. It changes nothing.
func (c *Client) PlanResume(ctx context.Context, old *v1alpha1.SOPRun, request v1alpha1.Resume) (*engine.Continuation, error) {
	refusal, err := resumed.CheckFree(ctx, c, old, &v1alpha1.SOPRun{})
	if err != nil {
		return nil, err
	}
	sop := &v1alpha1.SOP{}
	if request.Latest {
		sop, err = c.SOP(ctx, definition.Referent(old.Spec.SOP))
		if err != nil {
			return nil, fmt.Errorf("reading the latest SOP: %w", err)
		}
	}
	var continuation *engine.Continuation
	if refusal == nil {
		// The caller may not be allowed to read the SOPConfig. The operator works the plan out again with it.
		continuation, refusal = engine.PlanResume(old, request, &sop.Spec, settings.Defaults())
	}
	if refusal != nil {
		return nil, resumed.Refusal(request, refusal)
	}
	return continuation, nil
}

// Resume creates the run that goes on from an old one. Its name comes from the old run,
// so a request that is repeated, or made by two people at once, creates only one run.
func (c *Client) Resume(ctx context.Context, old *v1alpha1.SOPRun, request v1alpha1.Resume) (*v1alpha1.SOPRun, error) {
	sop := definition.Referent(old.Spec.SOP)
	for key := string(old.UID); ; {
		run := &v1alpha1.SOPRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: RunName(sop, key)},
			Spec:       v1alpha1.SOPRunSpec{SOP: old.Spec.SOP, Payload: old.Spec.Payload, Params: old.Spec.Params, Resume: &request},
		}
		err := c.createRun(ctx, run)
		if !apierrors.IsAlreadyExists(err) {
			return run, err
		}
		other := &v1alpha1.SOPRun{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(run), other); err != nil {
			return nil, err
		}
		if !resumed.NeverStarts(other) {
			return nil, ownRefusal{resumed.Refusal(request, resumed.Taken(other.Name))}
		}
		// That one was dropped or cancelled in the queue. The next name comes from it.
		key = string(other.UID)
	}
}

// FindResume returns the run that Resume has created for an old one, or nil. One that never starts does not count.
func (c *Client) FindResume(ctx context.Context, old *v1alpha1.SOPRun) (*v1alpha1.SOPRun, error) {
	for key := old.UID; ; {
		run, err := c.Run(ctx, RunName(definition.Referent(old.Spec.SOP), string(key)))
		if err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		if !resumed.NeverStarts(run) {
			return run, nil
		}
		key = run.UID
	}
}
