package console

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/spec/params"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// start creates a run. Its name comes from the form's key, so one form starts one run.
func (s *scope) start(ctx context.Context, sop string, values submission) (*outcome, error) {
	request, err := s.startRequest(ctx, sop, values)
	if err != nil {
		return nil, err
	}
	key := values["key"]
	if key == "" {
		key = rand.Text()
	}
	if err := s.Cluster.StartOnce(ctx, sop, key, request); err != nil {
		return nil, afterSending(err)
	}
	return s.admissionOf(ctx, userclient.RunName(sop, key)), nil
}

func (s *scope) findStart(ctx context.Context, sop string, values submission) (*outcome, error) {
	run, err := s.Cluster.Run(ctx, userclient.RunName(sop, values["key"]))
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// If the SOP has changed or gone since, there is nothing to compare with, and the name is proof enough.
	request, err := s.startRequest(ctx, sop, values)
	asked := request.RunOf(sop)
	isSame := jsonvalue.Same(asked.Payload, run.Spec.Payload) && jsonvalue.Same(asked.Params, run.Spec.Params)
	if err == nil && !isSame {
		const advice = "reload the page to start another"
		return nil, fmt.Errorf("this form has already created the run %s, with other values; %s", run.Name, advice)
	}
	return s.admissionOf(ctx, run.Name), nil
}

func (s *scope) startRequest(ctx context.Context, name string, values submission) (params.Request, error) {
	sop, err := s.Cluster.SOP(ctx, name)
	if err != nil {
		return params.Request{}, err
	}
	return startFormOf(&sop.Spec).request(values)
}

// admissionOf gives the operator a moment to look at a new run, and says what it made of it.
func (s *scope) admissionOf(ctx context.Context, name string) *outcome {
	var status v1alpha1.SOPRunStatus
	isSeen := func(context.Context) (bool, error) {
		if run := s.knownRun(name); run != nil {
			status = run.Status
		}
		return status.Phase != "", nil
	}
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 3*time.Second, true, isSeen) // The message covers that.
	return &outcome{Message: admissionMessage(&status), Location: "#/runs/" + name}
}

func admissionMessage(status *v1alpha1.SOPRunStatus) string {
	switch {
	case status.Phase == v1alpha1.RunDropped:
		return "The run was dropped, and will not start."
	case status.Phase == v1alpha1.RunCoalesced:
		return "The run was folded into another run."
	case status.StartedAt != nil:
		return "The run is started."
	case status.Phase.Finished():
		return "The run has ended before it could start."
	case status.Phase == v1alpha1.RunQueued:
		return "The run is queued."
	default:
		return "The run is requested. The operator has not looked at it yet."
	}
}
