package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

type approvalView struct {
	*v1alpha1.SOPApproval
	Badge badge
	State string
	// Open says that an answer can still count. Else Successor names the run's open approval, if it has one.
	Open, Revisable bool
	Successor       string
	Editor          *editor
	// You is the viewer's standing at an open gate. SignIn says why they must sign in again before they answer.
	You    standing
	SignIn string
	// RedraftError says why the new draft that someone asked for could not be made.
	RedraftError string
	// Groups has the progress of a policy that needs several.
	Groups []groupProgress
	// Amended is set if an edit approved it. Spec then has what was approved, and Edited the difference.
	Amended *engine.Amended
	Edited  []differenceLine
	// Changes are those since the revision Earlier of the same step.
	Earlier *v1alpha1.SOPApproval
	Changes []differenceLine
	// Preview and PreviewChange have the lines of those fields of the spec.
	Preview, PreviewChange []differenceLine
}

// HasForm is also true while the operator is down, so that nothing that was typed is lost.
func (v approvalView) HasForm() bool {
	return v.Open && (v.You.MayAnswer() || v.You.Obstacle == operatorDown)
}

// IsPaused reports whether every button must wait, for the operator or for a new sign-in.
func (v approvalView) IsPaused() bool { return v.SignIn != "" || v.You.Obstacle == operatorDown }

func (s *scope) approval(r *http.Request) (page, error) {
	ctx, a := r.Context(), &v1alpha1.SOPApproval{}
	if err := s.Cluster.Get(ctx, s.Cluster.Key(r.PathValue("name")), a); err != nil {
		return page{}, err
	}
	run, errRun := s.Cluster.Run(ctx, a.Spec.Run)
	settings, errSettings := sopconfig.Settings(ctx, s.Cluster, a.Namespace)
	if err := cmp.Or(errRun, errSettings); err != nil {
		return page{}, err
	}
	v := approvalView{
		SOPApproval:   a,
		Badge:         approvalBadge(a),
		Open:          engine.Issued(run, a),
		Revisable:     engine.Revisable(run, settings),
		Successor:     run.Status.Approval,
		Earlier:       s.earlierRevision(ctx, run, a),
		Amended:       engine.AsAmended(run, a),
		Preview:       previewLines(a.Spec.Preview),
		PreviewChange: previewLines(a.Spec.PreviewChange),
	}
	if condition := meta.FindStatusCondition(a.Status.Conditions, v1alpha1.ConditionApproved); condition != nil {
		v.State = condition.Message
	}
	if v.Open {
		s.describeOpenGate(ctx, &v, run)
	}
	if v.Earlier != nil {
		v.Changes = difference(v.Earlier.Spec.Draft, a.Spec.Draft)
	}
	if v.Amended != nil {
		v.Edited = difference(a.Spec.Draft, v.Amended.Draft)
		a.Spec.Presentation = v.Amended.Presentation
	}
	return render("approval", a.Spec.Title, v)
}

// describeOpenGate adds what the viewer needs to answer.
func (s *scope) describeOpenGate(ctx context.Context, v *approvalView, run *v1alpha1.SOPRun) {
	inquire(ctx, shortMemory, s.inquiryAtGate(v.SOPApproval, &v.You))
	if err := s.voteRefusal(); err != nil && v.You.MayAnswer() {
		v.SignIn = err.Error() + "."
	}
	v.RedraftError = redraftError(run)
	v.Groups = progressOfGroups(run, v.SOPApproval)
	if v.Spec.Edit != "" {
		// The approval's own draft has its control characters spelt out.
		value, _ := jsonvalue.Lookup(engine.Draft(run), []string{v.Spec.Edit})
		v.Editor = editorFor(value)
	}
}

// earlierRevision returns the approval to compare a draft with, or nil.
func (s *scope) earlierRevision(
	ctx context.Context, run *v1alpha1.SOPRun, a *v1alpha1.SOPApproval,
) *v1alpha1.SOPApproval {
	if a.Spec.Preview != "" {
		return nil
	}
	for _, gate := range slices.Backward(run.Status.Gates) {
		if gate.Revision >= a.Spec.Revision || gate.Step != a.Spec.Step {
			continue
		}
		earlier := &v1alpha1.SOPApproval{}
		key := s.Cluster.Key(definition.ApprovalName(run.Name, gate.Revision))
		if err := s.Cluster.Get(ctx, key, earlier); err != nil {
			// One that was deleted leaves nothing to compare with.
			return nil
		}
		return earlier
	}
	return nil
}

func isBlocked(a *v1alpha1.SOPApproval) bool {
	condition := meta.FindStatusCondition(a.Status.Conditions, v1alpha1.ConditionApproved)
	return condition != nil && condition.Reason == string(v1alpha1.ReasonPolicyBlocked)
}

func approvalBadge(a *v1alpha1.SOPApproval) badge {
	if isBlocked(a) {
		return badge{bad, "Blocked"}
	}
	return badgeOf(string(a.Status.Phase))
}

// redraftError returns the error of the failed redraft from which a run has come back to its open gate, or nothing.
func redraftError(run *v1alpha1.SOPRun) string {
	gate, attempts := engine.OpenGate(&run.Status), run.Status.Steps
	wasSentBack := slices.ContainsFunc(run.Status.Ledger, func(entry v1alpha1.LedgerEntry) bool {
		return entry.Step == gate.Step && v1alpha1.Decision(entry.Decision) == v1alpha1.DecisionRevise
	})
	if !wasSentBack || gate.InputFrom == 0 || int(gate.InputFrom) >= len(attempts) {
		return ""
	}
	draft, latest := attempts[gate.InputFrom-1], attempts[len(attempts)-1]
	if latest.Status != v1alpha1.StepFailed || latest.Number != draft.Number {
		return ""
	}
	return latest.Error
}
