package console

import (
	"context"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/suggest"
)

// vote answers the very approval that the page showed.
func (s *scope) vote(ctx context.Context, name string, values submission) (*outcome, error) {
	if err := s.voteRefusal(); err != nil {
		return nil, err
	}
	answer, err := answerOf(values)
	if err != nil {
		return nil, err
	}
	a := &v1alpha1.SOPApproval{}
	a.Namespace, a.Name, a.UID = s.Cluster.Namespace, name, types.UID(values["uid"])
	_, err = s.Cluster.Vote(ctx, a, answer)
	return voted(a, answer, values), afterSending(err)
}

// voteRefusal says why the person must sign in again before they vote, or is nil.
func (s *scope) voteRefusal() error {
	if s.account == nil {
		return nil
	}
	return s.account.VoteRefusal
}

// findVote looks among the votes that have come since the page showed the approval.
func (s *scope) findVote(ctx context.Context, name string, values submission) (*outcome, error) {
	answer, err := answerOf(values)
	if err != nil {
		return nil, err
	}
	a := &v1alpha1.SOPApproval{}
	if err := s.Cluster.Get(ctx, s.Cluster.Key(name), a); err != nil {
		return nil, err
	}
	if uid := values["uid"]; uid != "" && uid != string(a.UID) {
		return nil, fmt.Errorf("the approval %s was deleted, and this is another of its name", name)
	}
	shown, _ := strconv.Atoi(values["votes"]) // Without the number, every vote is looked at.
	var voters []string
	for i, vote := range a.Spec.Votes {
		given := userclient.Answer{
			Decision:  vote.Decision,
			Emergency: vote.Emergency,
			Reason:    vote.Reason,
			Text:      vote.Text,
			AsAgent:   vote.AsAgent,
		}
		if i >= shown && given == answer {
			voters = append(voters, vote.User)
		}
	}
	return s.ifByUser(ctx, voted(a, answer, values), voters...)
}

// emergencyAnswer is the value of the button that approves as an emergency.
const emergencyAnswer = "emergency"

func answerOf(values submission) (userclient.Answer, error) {
	answer := userclient.Answer{Decision: v1alpha1.Decision(values["decision"]), Reason: values.reason()}
	original, hasOriginal := values["original"]
	guidance, hasGuidance := values["guidance"]
	switch {
	case answer.Decision == emergencyAnswer:
		answer.Decision = v1alpha1.DecisionApprove
		answer.Emergency = true
		return answer, nil
	case answer.Decision == v1alpha1.DecisionAmend && hasOriginal:
		text, changed, err := readEdit(original, values["text"])
		if changed {
			answer.Text = text
		} else {
			// An amendment would discard the votes of the others.
			answer.Decision = v1alpha1.DecisionApprove
		}
		return answer, err
	case answer.Decision == v1alpha1.DecisionRevise && hasGuidance:
		answer.Text = guidance
		return answer, nil
	case answer.Decision == v1alpha1.DecisionAmend || answer.Decision == v1alpha1.DecisionRevise:
		// A script sends only the text, and means it exactly as it is.
		answer.Text = values["text"]
		return answer, nil
	default:
		return answer, suggest.OneOf(answer.Decision, definition.Decisions)
	}
}

func voted(a *v1alpha1.SOPApproval, answer userclient.Answer, values submission) *outcome {
	message := fmt.Sprintf("Your answer, %s, is recorded.", answer.Decision)
	if answer.Emergency {
		message = "Your emergency approval is recorded."
	} else if string(answer.Decision) != values["decision"] {
		message = "You changed nothing. " + message
	}
	return &outcome{Message: message, Location: "#/runs/" + a.Spec.Run}
}
