package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/health"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// approvalReconciler shows on an approval what its run has made of it, and which
// notices it owes. The run never reads that status, so it cannot open a gate.
type approvalReconciler struct{ shared }

func (r *approvalReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("approval").
		For(&v1alpha1.SOPApproval{}).
		Watches(&v1alpha1.SOPRun{}, byName(approvalsOfRun)).
		Watches(&v1alpha1.SOPConfig{}, r.underConfig(&v1alpha1.SOPApprovalList{}, isPending), specChanged).
		WithOptions(controller.Options{MaxConcurrentReconciles: runWorkers / 4}).
		Complete(steady(r))
}

func isPending(object client.Object) bool {
	approval, ok := object.(*v1alpha1.SOPApproval)
	return ok && approval.Status.Phase == v1alpha1.ApprovalPending
}

func approvalsOfRun(_ context.Context, object client.Object) (names []string) {
	if run, ok := object.(*v1alpha1.SOPRun); ok {
		for _, gate := range run.Status.Gates {
			names = append(names, definition.ApprovalName(run.Name, gate.Revision))
		}
	}
	return names
}

func (r *approvalReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	approval := &v1alpha1.SOPApproval{}
	if err := r.Get(ctx, req.NamespacedName, approval, trim.Accept); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	run, err := r.runOf(ctx, approval, r.Client)
	if run == nil && err == nil {
		run, err = r.runOf(ctx, approval, r.live)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if owner := metav1.GetControllerOf(approval); run == nil && owner != nil && owner.UID == approval.Spec.RunUID {
		// The garbage collector would do the same, but not every control plane has one.
		return ctrl.Result{}, client.IgnoreNotFound(r.Delete(ctx, approval, client.Preconditions{UID: &approval.UID}))
	}
	if run != nil && !engine.Counted(run, approval) {
		return ctrl.Result{}, nil // The run's next write brings this back.
	}

	directory, err := sopconfig.Directory(ctx, r, approval.Namespace, r.central)
	if err != nil {
		return ctrl.Result{}, err
	}
	before := approval.Status.DeepCopy()
	status := v1alpha1.SOPApprovalStatus{
		ObservedGeneration: approval.Generation,
		Quorum:             before.Quorum,
		Notices:            before.Notices,
		Conditions:         before.Conditions,
	}
	health.Set(&status.Conditions, describeApproval(run, approval.Spec.Revision, directory, &status), approval.Generation, r.clock.Now())
	var reminder time.Time
	if run != nil && mayOweNotices(&run.Status.Gates[approval.Spec.Revision], status.Notices) {
		// The routes depend on the gate's step.
		if err := trim.Fill(ctx, r.live, run); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		gate := run.Status.Gates[approval.Spec.Revision]
		rules := directory.RulesAt(run, &gate)
		status.Notices = notice.Plan(status.Notices, gate, rules, directory.Config().Channels, r.clock.Now())
		reminder = notice.NextReminder(status.Notices, gate, rules)
	}
	if equality.Semantic.DeepEqual(status, approval.Status) {
		return r.wakeAt(reminder), nil
	}
	if err := trim.Fill(ctx, r.live, approval); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// The write brings this back, for the next reminder.
	approval.Status = status
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, approval))
}

// mayOweNotices reports false for a gate that has closed without a notice, and without an emergency to tell of.
func mayOweNotices(gate *v1alpha1.Gate, notices []v1alpha1.Notice) bool {
	return gate.Phase == v1alpha1.ApprovalPending || gate.EmergencyAt != nil || len(notices) > 0
}

// runOf returns the run that has asked for an approval, or nil. It may be a trimmed copy.
func (*approvalReconciler) runOf(ctx context.Context, approval *v1alpha1.SOPApproval, reader client.Reader) (*v1alpha1.SOPRun, error) {
	spec, run := approval.Spec, &v1alpha1.SOPRun{}
	if approval.Name != definition.ApprovalName(spec.Run, spec.Revision) || spec.Run == "" {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: approval.Namespace, Name: spec.Run}
	if err := reader.Get(ctx, key, run, client.UnsafeDisableDeepCopy, trim.Accept); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if run.UID != spec.RunUID || spec.Revision < 0 || int(spec.Revision) >= len(run.Status.Gates) {
		return nil, nil
	}
	return run, nil
}

// describeApproval fills in status from the run, and returns the conditions to go with it.
func describeApproval(run *v1alpha1.SOPRun, revision int32, directory approval.Directory, status *v1alpha1.SOPApprovalStatus) health.Report {
	report := health.Report{Type: v1alpha1.ConditionApproved, Status: metav1.ConditionFalse, State: health.Failed}
	if run == nil {
		status.Phase, status.Approvals = v1alpha1.ApprovalCancelled, 0
		report.Reason, report.Message = "NotIssued", "no run has asked for this approval, so it counts for nothing"
		return report
	}
	gate := run.Status.Gates[revision]
	if gate.Phase == v1alpha1.ApprovalPending && gate.Deadline != nil {
		status.Deadline, status.OnTimeout = gate.Deadline, directory.RulesAt(run, &gate).OnTimeout
	}
	status.Phase, status.Approvals, status.Quorum = gate.Phase, gate.Approvals, gate.Quorum
	report.Reason, report.Message = string(gate.Phase), engine.Outcome(run, gate.Revision)
	status.Freezes = slices.Clone(gate.Freezes)
	switch {
	case gate.Phase == v1alpha1.ApprovalApproved:
		report.Status, report.State = metav1.ConditionTrue, health.Current
	case gate.Phase == v1alpha1.ApprovalSuperseded:
		report.State = health.Current
	case gate.Phase != v1alpha1.ApprovalPending:
	case run.Status.Reason == v1alpha1.ReasonPolicyBlocked:
		report.Reason, report.Message = string(run.Status.Reason), run.Status.Message
	default:
		report.Status, report.State = metav1.ConditionUnknown, health.InProgress
		report.Message = describeOpenGate(&gate, directory.RulesAt(run, &gate), status)
	}
	return report
}

// describeOpenGate fills in what approvers need to know of the rules, and says how far the votes have come.
func describeOpenGate(gate *v1alpha1.Gate, rules approval.Rules, status *v1alpha1.SOPApprovalStatus) string {
	tally := engine.TallyOf(gate, rules)
	status.Eligible = tally.Eligible()
	status.Missing = tally.Missing()
	status.RequireReason = rules.RequireReason
	status.ValidSeconds = int32(rules.Valid / time.Second)
	for _, shown := range gate.Freezes {
		if !shown.Passed && rules.MayPass(shown.FreezeWindow) {
			status.EmergencyGroup = rules.EmergencyGroup()
		}
	}

	message := fmt.Sprintf("%d of %d approvals", gate.Approvals, gate.Quorum)
	for _, seen := range gate.Votes {
		if seen.Expired && !tally.Has(seen.Vote) {
			message += fmt.Sprintf("; that of %s has expired", seen.User)
		}
	}
	if engine.TallyOf(gate, rules.AfterTimeout()).Reachable() < gate.Quorum {
		message += "; without the requester, too few are left to reach the quorum"
	}
	return untrusted.Line(message, 1000)
}
