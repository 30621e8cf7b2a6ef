package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/suggest"
)

type verdict string

const (
	completed verdict = "completed"
	failed    verdict = "failed"
	skipped   verdict = "skipped"
)

// report hands in the very attempt that the page showed.
func (s *scope) report(ctx context.Context, name string, values submission) (*outcome, error) {
	run, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	report, err := reportOf(run, values)
	if err != nil {
		return nil, err
	}
	isOpen := awaitsReport(run) && run.Status.Attempt.Number == report.Attempt
	if isOpen && verdict(values["verdict"]) == completed {
		if err := s.checkOutput(ctx, run, report); err != nil {
			return nil, err
		}
	}
	_, err = s.Cluster.Report(ctx, run, report)
	return reported(values), afterSending(err)
}

func (s *scope) findReport(ctx context.Context, name string, values submission) (*outcome, error) {
	run, err := s.shownRun(ctx, name, values)
	if err != nil {
		return nil, err
	}
	report, err := reportOf(run, values)
	if err != nil {
		return nil, err
	}
	author, found := authorOf(run, report)
	if !found {
		return nil, nil
	}
	return s.ifByUser(ctx, reported(values), author)
}

// authorOf returns who gave a report. A run keeps only its latest report, so for an earlier one the step's result tells.
func authorOf(run *v1alpha1.SOPRun, report v1alpha1.Report) (user string, found bool) {
	if latest := run.Spec.AcceptedReport; latest != nil && latest.Attempt == report.Attempt {
		return latest.By, jsonvalue.Same(latest.Report, report)
	}
	if int(report.Attempt) > len(run.Status.Steps) {
		return "", false
	}
	result := run.Status.Steps[report.Attempt-1]
	alike := result.Reason == report.Reason &&
		(result.Status == v1alpha1.StepSkipped) == report.Skipped &&
		(result.Status == v1alpha1.StepFailed) == (report.Error != "")
	return result.By, alike
}

func reportOf(run *v1alpha1.SOPRun, values submission) (v1alpha1.Report, error) {
	attempt, _ := strconv.ParseInt(values["attempt"], 10, 32) // What is no number names no attempt.
	report := v1alpha1.Report{Attempt: int32(attempt), Reason: values.reason()}
	step := stepOf(run, report.Attempt)
	if step == nil {
		return report, fmt.Errorf("the run %s is not waiting for this report", run.Name)
	}
	for i := range definition.Checklist(run.Status.Definition, step) {
		if values[fmt.Sprint("check:", i+1)] != "" {
			report.Checked = append(report.Checked, int32(i+1))
		}
	}
	switch how := verdict(values["verdict"]); how {
	case completed:
		text, err := formFor("Output", step.Output).read(values)
		if text != "" {
			report.Output = jsonvalue.ToField(text)
		}
		return report, err
	case failed:
		if report.Reason == "" {
			return report, errors.New("say in the remark why the step failed")
		}
		return v1alpha1.Report{Attempt: report.Attempt, Error: report.Reason, Checked: report.Checked}, nil
	case skipped:
		report.Skipped = true
		return report, nil
	default:
		return report, suggest.OneOf(how, []verdict{completed, failed, skipped})
	}
}

// stepOf returns the step of a finished or open attempt, or nil if the run has no such attempt.
func stepOf(run *v1alpha1.SOPRun, attempt int32) *v1alpha1.Step {
	status := &run.Status
	switch {
	case status.Definition == nil || attempt < 1:
		return nil
	case int(attempt) <= len(status.Steps):
		return &status.Definition.Steps[status.Steps[attempt-1].Number-1]
	case status.Attempt != nil && status.Attempt.Number == attempt:
		return &status.Definition.Steps[status.CurrentStep-1]
	default:
		return nil
	}
}

// checkOutput refuses an output that would fail the step, while the person can still correct it.
func (s *scope) checkOutput(ctx context.Context, run *v1alpha1.SOPRun, report v1alpha1.Report) error {
	value, errValue := engine.ReadReport(report)
	settings, errSettings := sopconfig.Settings(ctx, s.Cluster, run.Namespace)
	if err := cmp.Or(errValue, errSettings); err != nil {
		return err
	}
	_, err := assignment.CheckOutput(stepOf(run, report.Attempt), value, settings.EnforceSchemas)
	return err
}

func reported(values submission) *outcome {
	return &outcome{Message: fmt.Sprintf("The step is reported as %s.", values["verdict"])}
}
