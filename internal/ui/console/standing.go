package console

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// obstacle is what keeps a person from approving a gate, or from reporting a step.
type obstacle string

const (
	noObstacle   obstacle = "none"
	notChecked   obstacle = "not-checked"
	operatorDown obstacle = "operator-down"
	gateBlocked  obstacle = "blocked"
	hasVoted     obstacle = "has-voted"
	isRequester  obstacle = "requester"
	notYetAsked  obstacle = "not-yet-asked"
	notAMember   obstacle = "not-a-member"
	readOnly     obstacle = "read-only"
	otherRefusal obstacle = "refused"
)

var obstacleHeadings = map[obstacle]string{
	operatorDown: "Nobody can answer right now",
	gateBlocked:  "This gate is blocked",
	hasVoted:     "You have already approved this",
	isRequester:  "You started this run, so someone else must approve it",
	notYetAsked:  "You can answer only after this gate has timed out",
	notAMember:   "You are not among those who may answer this",
	readOnly:     "You may read this, but not answer it",
	otherRefusal: "You cannot answer this",
}

// refusalPhrases tell the operator's refusals apart. They all come with the same status code.
var refusalPhrases = []struct {
	phrase   string
	obstacle obstacle
}{
	{"the gate is blocked", gateBlocked},
	{"has already voted", hasVoted},
	{"cannot approve their own run", isRequester},
	{"may vote only once the gate has timed out", notYetAsked},
	{"is not a member of the group", notAMember},
}

// standing says which answers the cluster would take from one person.
type standing struct {
	Obstacle obstacle
	// Cause is the cluster's reason for the obstacle.
	Cause string
	// MayDeny also covers a request for a new draft, which the same rules allow.
	MayDeny bool
	// MayPassFreeze says that they may approve as an emergency.
	MayPassFreeze bool
}

// unchecked keeps every answer open. The cluster still judges the one that is sent.
var unchecked = standing{Obstacle: notChecked, MayDeny: true, MayPassFreeze: true}

// MayApprove is also true where that is not known.
func (s standing) MayApprove() bool { return s.Obstacle == noObstacle || s.Obstacle == notChecked }

// MayAmend is true after an approval too, since an edit makes a new revision.
func (s standing) MayAmend() bool { return s.MayApprove() || s.Obstacle == hasVoted }

// MayAnswer reports whether any answer would be taken.
func (s standing) MayAnswer() bool { return s.MayApprove() || s.MayDeny || s.MayPassFreeze }

// Heading names the obstacle in a sentence. It is empty if there is none.
func (s standing) Heading() string {
	if s.Obstacle == notAMember && s.MayPassFreeze {
		return "You can approve this only as an emergency"
	}
	return obstacleHeadings[s.Obstacle]
}

// Tone is the colour of the heading.
func (s standing) Tone() tone {
	switch s.Obstacle {
	case operatorDown, gateBlocked:
		return bad
	case hasVoted:
		return good
	default:
		return waiting
	}
}

// isTemporary reports whether the standing comes from an outage, and not from the rules.
func (s standing) isTemporary() bool { return s.Obstacle == notChecked || s.Obstacle == operatorDown }

// standingAfter reads the result of a dry run.
func standingAfter(err error) standing {
	switch {
	case err == nil:
		return standing{Obstacle: noObstacle}
	case isOperatorDown(err):
		return standing{Obstacle: operatorDown, Cause: Explain(err)}
	case !apierrors.IsForbidden(err):
		return unchecked
	case apiclient.Refusal(err) == err.Error():
		return standing{Obstacle: readOnly, Cause: Explain(err)}
	}
	cause := apiclient.Refusal(err)
	for _, known := range refusalPhrases {
		if strings.Contains(cause, known.phrase) {
			return standing{Obstacle: known.obstacle, Cause: strings.TrimPrefix(cause, known.phrase+": ")}
		}
	}
	return standing{Obstacle: otherRefusal, Cause: cause}
}

// tryAnswers finds a person's standing at a gate with dry runs, at most three.
func (s *scope) tryAnswers(ctx context.Context, a *v1alpha1.SOPApproval) standing {
	// Some policies need a reason, and so does every emergency.
	const reason = "a dry run"
	approve := userclient.Answer{Decision: v1alpha1.DecisionApprove, Reason: reason}
	deny := userclient.Answer{Decision: v1alpha1.DecisionDeny, Reason: reason}
	emergency := userclient.Answer{Decision: v1alpha1.DecisionApprove, Reason: reason, Emergency: true}
	isOpenToThem := func(answer userclient.Answer) bool {
		return standingAfter(s.Cluster.WouldAccept(ctx, a, answer)).MayApprove()
	}

	found := standingAfter(s.Cluster.WouldAccept(ctx, a, approve))
	if found.isTemporary() || found.Obstacle == readOnly {
		return found
	}
	found.MayDeny = found.MayAmend() || isOpenToThem(deny)
	found.MayPassFreeze = a.Status.EmergencyGroup != "" && isOpenToThem(emergency)
	return found
}

// tryReport finds a person's standing at the step that a run waits at.
func (s *scope) tryReport(ctx context.Context, name string) standing {
	run, err := s.Cluster.Run(ctx, name)
	if err != nil || !engine.AwaitsReport(&run.Status) {
		return unchecked
	}
	return standingAfter(s.Cluster.WouldAcceptReport(ctx, run))
}

func (s *scope) inquiryAtGate(a *v1alpha1.SOPApproval, result *standing) inquiry {
	try := func(ctx context.Context) standing { return s.tryAnswers(ctx, a) }
	return inquiry{namespace: s, object: a, try: try, result: result}
}

func (s *scope) inquiryAtStep(run *v1alpha1.SOPRun, result *standing) inquiry {
	try := func(ctx context.Context) standing { return s.tryReport(ctx, run.Name) }
	return inquiry{namespace: s, object: run, try: try, result: result}
}
