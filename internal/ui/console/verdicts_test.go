package console

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
)

func TestAVerdictIsKeptForOnePersonAndOneVersion(t *testing.T) {
	shared, gate := &live{}, &v1alpha1.SOPApproval{}
	// ask returns what a person is shown if the cluster would now give this answer.
	ask := func(person string, answer obstacle) obstacle {
		var shown standing
		inquire(t.Context(), time.Hour, inquiry{
			namespace: &scope{live: shared, account: &Account{Name: person}},
			object:    gate,
			try:       func(context.Context) standing { return standing{Obstacle: answer} },
			result:    &shown,
		})
		return shown.Obstacle
	}
	must.Equal(t, ask("alice", noObstacle), noObstacle)
	must.Equal(t, ask("bob", notAMember), notAMember)
	must.Equal(t, ask("alice", hasVoted), noObstacle)
	gate.ResourceVersion = "2"
	must.Equal(t, ask("alice", hasVoted), hasVoted)
}

func TestVerdictsGrowOld(t *testing.T) {
	var known verdicts
	start, rule, outage := time.Now(), verdictKey{object: "a"}, verdictKey{object: "b"}
	isRecent := func(key verdictKey, age time.Duration) bool {
		_, recent := known.recall(key, longMemory, start.Add(age))
		return recent
	}
	known.keep(rule, standing{Obstacle: notAMember}, start)
	known.keep(outage, standing{Obstacle: operatorDown}, start)
	must.Equal(t, isRecent(rule, shortMemory), true)
	must.Equal(t, isRecent(rule, longMemory), false)
	must.Equal(t, isRecent(outage, shortMemory), false)

	known.keep(verdictKey{object: "c"}, unchecked, start.Add(2*forgetAfter))
	must.Equal(t, len(known.kept), 1)
}

func TestEachDrawingOfAPageSendsFewInquiries(t *testing.T) {
	var sent atomic.Int32
	try := func(context.Context) standing {
		sent.Add(1)
		return standing{Obstacle: noObstacle}
	}
	namespace := &scope{live: &live{}}
	var inquiries []inquiry
	for i := range mostInquiries + 1 {
		gate := &v1alpha1.SOPApproval{}
		gate.UID = types.UID(strconv.Itoa(i))
		inquiries = append(inquiries, inquiry{namespace: namespace, object: gate, try: try, result: &standing{}})
	}
	last := inquiries[mostInquiries].result

	inquire(t.Context(), time.Hour, inquiries...)
	must.Equal(t, sent.Load(), mostInquiries)
	must.Equal(t, last.Obstacle, notChecked)
	inquire(t.Context(), time.Hour, inquiries...)
	must.Equal(t, sent.Load(), mostInquiries+1)
	must.Equal(t, last.Obstacle, noObstacle)
}

func TestAnOldSignInKeepsTheFormAndSendsNoVote(t *testing.T) {
	tooOld := errors.New("your sign-in is too old for a vote")
	// The server has no cluster to send anything to.
	s := &scope{account: &Account{Name: "alice", VoteRefusal: tooOld}}
	_, err := s.vote(t.Context(), "job-0", submission{"decision": "approve"})
	must.Refuse(t, err, tooOld.Error())

	shown, err := render("approval", "", approvalView{
		SOPApproval: &v1alpha1.SOPApproval{},
		Open:        true,
		You:         standing{Obstacle: noObstacle, MayDeny: true},
		SignIn:      tooOld.Error(),
	})
	must.Succeed(t, err)
	must.Contain(t, string(shown.Body),
		tooOld.Error(),
		`<a data-sign-in href="/sign-in">Sign in again</a>`,
		`<textarea name="reason"`,
		"disabled>Approve<",
		"disabled>Deny<",
	)
}
