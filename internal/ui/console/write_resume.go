package console

import (
	"context"
	"errors"

	"github.com/sop-operator/sop-operator/internal/run/progress"
)

// resume creates the run that goes on from an old one, if the page has shown the warnings that hold now.
func (s *scope) resume(ctx context.Context, name string, values submission) (*outcome, error) {
	old, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	request := resumeRequest(old, values["from"], values["latest"])
	plan, err := s.Cluster.PlanResume(ctx, old, request)
	if err != nil {
		return nil, err
	}
	if values["confirmation"] != progress.Confirmation(old, plan) {
		return nil, errors.New("the step or the warnings have changed since this page showed them; read them, and try again")
	}
	run, err := s.Cluster.Resume(ctx, old, request)
	if err != nil {
		return nil, afterSending(err)
	}
	return s.admissionOf(ctx, run.Name), nil
}

func (s *scope) findResume(ctx context.Context, name string, values submission) (*outcome, error) {
	old, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	run, err := s.Cluster.FindResume(ctx, old)
	if run == nil {
		return nil, err
	}
	if made := run.Spec.Resume; made == nil || *made != resumeRequest(old, values["from"], values["latest"]) {
		return nil, nil
	}
	return s.ifByUser(ctx, s.admissionOf(ctx, run.Name), run.Spec.Requester)
}
