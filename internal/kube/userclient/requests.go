package userclient

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/params"
)

// Start creates a run of the SOP of that name, as an object or as SOP.toml has it.
func (c *Client) Start(ctx context.Context, sop string, request params.Request) (*v1alpha1.SOPRun, error) {
	object := definition.Referent(sop)
	// Whoever may create runs but not read SOPs learns of a wrong name from the run.
	if _, err := c.SOP(ctx, object); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the SOP %.300q was not found in the namespace %s", sop, c.Namespace)
	}
	run := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, GenerateName: object + "-"},
		Spec:       request.RunOf(object),
	}
	return run, c.createRun(ctx, run)
}

// Cancellation is the part of a run's spec that goes with a cancel.
type Cancellation struct {
	Reason  string `json:"cancelReason,omitempty"`
	Force   bool   `json:"forceCancel,omitempty"`
	Abandon bool   `json:"abandon,omitempty"`
}

// Cancel returns the state in which the run has acted on it.
func (c *Client) Cancel(ctx context.Context, run *v1alpha1.SOPRun, how Cancellation) (Until, error) {
	err := patchSpec(ctx, c, run, struct {
		Cancel bool `json:"cancel"`
		Cancellation
	}{true, how})
	return func(run *v1alpha1.SOPRun) bool {
		stopsAChild := engine.Delegated(&run.Status) != nil && run.Status.Cancellation != nil
		// Each item may have a clean-up of its own, or a Pod that is slow to stop.
		stopsItems := engine.FanningOut(&run.Status) != nil && run.Status.Attempt.Stop != nil && !how.Abandon
		forced := how.Force || how.Abandon
		return run.Status.Phase.Finished() || stopsItems || !forced && (run.Status.Cleanup != nil || stopsAChild)
	}, err
}

// Report hands one in, and returns the state in which the run has recorded it. An output
// should be given as text, because a merge patch would drop the nulls in a JSON value.
func (c *Client) Report(ctx context.Context, run *v1alpha1.SOPRun, report v1alpha1.Report) (Until, error) {
	err := patchSpec(ctx, c, run, map[string]v1alpha1.Report{"report": report})
	return func(run *v1alpha1.SOPRun) bool {
		return len(run.Status.Steps) >= int(report.Attempt) || run.Status.Phase.Finished()
	}, err
}

// Answer is the part of an approval's spec that an approver patches.
type Answer struct {
	Decision  v1alpha1.Decision `json:"decision"`
	Emergency bool              `json:"emergency,omitempty"`
	Reason    string            `json:"reason,omitempty"`
	Text      string            `json:"text,omitempty"`
	AsAgent   bool              `json:"asAgent,omitempty"`
}

// Latest is the revision that stands for a run's last one. If that is closed, the refusal will say what became of it.
const Latest = -1

// Approval reads that of one of a run's presentations.
func (c *Client) Approval(ctx context.Context, run *v1alpha1.SOPRun, revision int32) (*v1alpha1.SOPApproval, error) {
	switch presented := int32(len(run.Status.Gates)); {
	case presented == 0:
		return nil, fmt.Errorf("run %s is not at a gate: it is %s", run.Name, cmp.Or(run.Status.Phase, "new"))
	case revision == Latest:
		revision = presented - 1
	case revision >= presented:
		return nil, fmt.Errorf("run %s has no revision %d; its latest is %d", run.Name, revision, presented-1)
	}
	approval := &v1alpha1.SOPApproval{}
	return approval, apiclient.RetryNotFound(func() error { return c.Get(ctx, c.Key(definition.ApprovalName(run.Name, revision)), approval) })
}

// Vote casts one, and returns the state in which the run has counted it.
func (c *Client) Vote(ctx context.Context, approval *v1alpha1.SOPApproval, a Answer) (Until, error) {
	err := patchSpec(ctx, c, approval, a)
	return func(run *v1alpha1.SOPRun) bool { return engine.Counted(run, approval) }, err
}

// WouldAccept tries an answer without storing it. Only the cluster knows the
// caller's groups, their rights and the shared policies.
func (c *Client) WouldAccept(ctx context.Context, approval *v1alpha1.SOPApproval, a Answer) error {
	return patchSpec(ctx, c, approval.DeepCopy(), a, client.DryRunAll)
}

// WouldAcceptReport is WouldAccept for the step that a run waits at. It tries a failure, which no output contract refuses.
func (c *Client) WouldAcceptReport(ctx context.Context, run *v1alpha1.SOPRun) error {
	report := v1alpha1.Report{Attempt: run.Status.Attempt.Number, Error: "a dry run"}
	return patchSpec(ctx, c, run.DeepCopy(), map[string]v1alpha1.Report{"report": report}, client.DryRunAll)
}
