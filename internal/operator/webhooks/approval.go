package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// +kubebuilder:webhook:name=mutate-sopapproval.sop-operator.io,path=/mutate-sopapproval,mutating=true,groups=sop-operator.io,versions=v1alpha1,resources=sopapprovals,verbs=update,failurePolicy=fail,sideEffects=None,serviceName=sop-operator,serviceNamespace=sop-operator-system,admissionReviewVersions=v1

// castVote turns a patched decision into a vote in the caller's name. When two
// patches meet, the API server runs the later one through here again.
func (w *Webhooks) castVote(ctx context.Context, r *review[v1alpha1.SOPApproval]) error {
	old, spec := &r.old.Spec, &r.object.Spec
	if !jsonvalue.Same(old.Presentation, spec.Presentation) {
		return errors.New("what the operator wrote in the spec is immutable; an approver patches only decision, reason and text")
	}
	if !jsonvalue.Same(old.Votes, spec.Votes) {
		return errors.New("spec.votes cannot be written by hand; patch spec.decision instead")
	}
	if spec.Decision == "" {
		if spec.Reason != "" || spec.Text != "" || spec.Voter != "" || spec.AsAgent || spec.Emergency {
			return errors.New("spec.emergency, spec.reason and spec.text go with a spec.decision, in the same patch")
		}
		return nil
	}
	vote := v1alpha1.Vote{
		User:      r.user.Username,
		Groups:    r.user.Groups,
		Via:       r.via,
		AsAgent:   spec.AsAgent,
		Decision:  spec.Decision,
		Emergency: spec.Emergency,
		Reason:    spec.Reason,
		Text:      spec.Text,
		At:        w.now(),
	}
	if spec.Voter != "" || adapterplan.IsAdapter(vote.User, r.namespace) {
		if voucher, ok := adapterplan.Voucher(spec.Voter); !ok || vote.User != voucher.User(r.namespace) {
			return fmt.Errorf("%s cannot speak for %q: spec.voter is for the adapter of that voter's own channel", vote.User, spec.Voter)
		}
		vote.User, vote.Via, vote.Groups = spec.Voter, vote.User, nil
	}
	if err := w.checkVote(ctx, r.old, vote); err != nil {
		return err
	}
	// Appended, since the admission policy wants the earlier votes to the letter.
	if len(spec.Votes) == 0 {
		r.set("/spec/votes", []v1alpha1.Vote{})
	}
	r.set("/spec/votes/-", vote)
	r.unset("/spec/decision")
	r.unset("/spec/reason")
	r.unset("/spec/text")
	r.unset("/spec/voter")
	r.unset("/spec/asAgent")
	r.unset("/spec/emergency")
	return nil
}

// checkVote reads the API server, because the answer to a voter must not lag.
func (w *Webhooks) checkVote(ctx context.Context, at *v1alpha1.SOPApproval, vote v1alpha1.Vote) error {
	run := &v1alpha1.SOPRun{}
	var errRun error
	var other sync.WaitGroup
	other.Go(func() { errRun = w.Live.Get(ctx, client.ObjectKey{Namespace: at.Namespace, Name: at.Spec.Run}, run) })
	directory, err := sopconfig.Directory(ctx, w.Live, at.Namespace, w.Namespace)
	other.Wait()
	if err := cmp.Or(err, client.IgnoreNotFound(errRun)); err != nil {
		return err
	}
	gate := engine.OpenGate(&run.Status)
	switch open := gate != nil && gate.Revision == at.Spec.Revision; {
	case run.UID == "" || run.UID != at.Spec.RunUID || open && !engine.Issued(run, at):
		return errors.New("no run is waiting for this approval: its run is gone, or did not ask for it")
	case open && engine.Cancelling(run):
		return errors.New("the run is being cancelled")
	case vote.Text != "" && (vote.Decision == v1alpha1.DecisionApprove || vote.Decision == v1alpha1.DecisionDeny):
		return fmt.Errorf("%s takes no text, and would ignore it; use reason, or the decision amend", vote.Decision)
	}
	earlier := engine.Votes{Revision: at.Spec.Revision, Votes: at.Spec.Votes}
	if gate != nil {
		earlier.Rules = directory.RulesAt(run, gate)
	}
	return engine.CheckVote(run, settings.From(directory.Config()), earlier, vote)
}

// +kubebuilder:webhook:name=validate-sopapproval.sop-operator.io,path=/validate-sopapproval,mutating=false,groups=sop-operator.io,versions=v1alpha1,resources=sopapprovals,verbs=create,failurePolicy=fail,sideEffects=None,serviceName=sop-operator,serviceNamespace=sop-operator-system,admissionReviewVersions=v1

func (w *Webhooks) validateApproval(_ context.Context, r *review[v1alpha1.SOPApproval]) error {
	if r.user.Username != w.Operator {
		return errors.New("only the operator creates approvals, when a run comes to a gate")
	}
	return nil
}
