package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/source/host"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// voter returns the member that a request's token is.
func (s *server) voter(r *http.Request) (string, error) {
	token := httpapi.Bearer(r)
	if token == "" {
		return "", httpapi.Failf(http.StatusUnauthorized, "the request has no bearer token")
	}
	// A stranger's token costs a read of the API server, and must not use up the events' share.
	if err := s.adminLimiter.Admit(); err != nil {
		return "", err
	}
	voter := fmt.Sprintf("http:%x", sha256.Sum256([]byte(token)))
	known, err := s.Knows(r.Context(), voter)
	if err == nil && !known {
		err = httpapi.Failf(http.StatusForbidden, "not_authorized: no group has the token's SHA-256 as an http: member")
	}
	return voter, err
}

type pendingGate struct {
	// RunID is what to answer with. Past revision 0 it ends in #<rev>.
	RunID        string             `json:"run_id"`
	Revision     int32              `json:"revision"`
	SOPName      string             `json:"sop_name"`
	Step         int32              `json:"step"`
	TotalSteps   int                `json:"total_steps"`
	WaitingSince v1alpha1.Timestamp `json:"waiting_since"`
	Kind         string             `json:"kind"`
}

type pendingGates struct {
	Pending []pendingGate `json:"pending"`
}

func (s *server) pending(r *http.Request) (int, pendingGates, error) {
	answer := pendingGates{Pending: []pendingGate{}}
	if _, err := s.voter(r); err != nil {
		return 0, answer, err
	}
	err := s.VisitLiveRuns(r.Context(), func(run *v1alpha1.SOPRun) {
		gate := engine.OpenGate(&run.Status)
		if gate == nil {
			return
		}
		entry := pendingGate{
			RunID: strings.TrimSuffix(definition.GateName(run.Name, gate.Revision), "#0"), Revision: gate.Revision, SOPName: cmp.Or(run.Status.Definition.Name, run.Spec.SOP),
			Step: gate.Step, TotalSteps: len(run.Status.Definition.Steps), WaitingSince: gate.OpenedAt, Kind: "approval",
		}
		if run.Status.Phase == v1alpha1.RunPausedCheckpoint {
			entry.Kind = "checkpoint"
		}
		answer.Pending = append(answer.Pending, entry)
	})
	slices.SortStableFunc(answer.Pending, func(a, b pendingGate) int { return a.WaitingSince.Compare(b.WaitingSince.Time) })
	return http.StatusOK, answer, err
}

type decided struct {
	Outcome string `json:"outcome"`
	RunID   string `json:"run_id"`
	Error   string `json:"error,omitempty"`
}

func (s *server) decide(decision v1alpha1.Decision) func(*http.Request) (int, decided, error) {
	return func(r *http.Request) (int, decided, error) {
		ballot, id, err := s.ballot(r)
		if err != nil {
			return 0, decided{}, err
		}
		ballot.Decision = decision
		switch gate, err := s.Vote(r.Context(), ballot); {
		case errors.As(err, new(host.NotWaiting)):
			return http.StatusNotFound, decided{"not_waiting", id, err.Error()}, nil
		case errors.As(err, new(host.NotCounted)):
			return http.StatusForbidden, decided{"not_authorized", id, err.Error()}, nil
		case err != nil:
			return 0, decided{}, err
		case gate.Phase == v1alpha1.ApprovalPending:
			return http.StatusAccepted, decided{Outcome: fmt.Sprintf("pending_quorum (%d/%d)", gate.Approvals, gate.Quorum), RunID: id}, nil
		case gate.Phase == v1alpha1.ApprovalApproved && decision == v1alpha1.DecisionApprove:
			return http.StatusOK, decided{Outcome: "resumed", RunID: id}, nil
		case gate.Phase == v1alpha1.ApprovalDenied && decision == v1alpha1.DecisionDeny:
			return http.StatusOK, decided{Outcome: "denied", RunID: id}, nil
		default:
			return http.StatusNotFound, decided{"not_waiting", id, "the gate closed in another way first: it is " + string(gate.Phase)}, nil
		}
	}
}

// ballot takes a bare id for revision 0, so that a request which is sent again cannot answer the next gate.
func (s *server) ballot(r *http.Request) (b host.Ballot, id string, err error) {
	var request struct {
		RunID     string `json:"run_id"`
		Reason    string `json:"reason"`
		Emergency bool   `json:"emergency"`
	}
	if b.Voter, err = s.voter(r); err != nil {
		return b, "", err
	}
	body, err := httpapi.Body(r, limits.Output)
	if err != nil {
		return b, "", err
	}
	body = []byte(jsonvalue.WithoutBOM(string(body)))
	if json.Unmarshal(body, &request) != nil || request.RunID == "" {
		return b, "", httpapi.Failf(http.StatusBadRequest, `the body must be JSON, such as {"run_id": "RUN#REV", "reason": "why"}`)
	}
	b.Reason = request.Reason
	b.Emergency = request.Emergency
	b.Run, b.Revision, _, err = definition.ParseGateName(request.RunID)
	if err := cmp.Or(err, limits.Reason.Check("the reason", len(b.Reason))); err != nil {
		return b, "", httpapi.Failf(http.StatusBadRequest, "%v", err)
	}
	return b, request.RunID, nil
}
