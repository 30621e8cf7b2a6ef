package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

type runView struct {
	*v1alpha1.SOPRun
	// Simulated runs have no approvals to link to.
	Simulated bool
	// Archived is set for a run that has left the cluster. Nothing can be done with it.
	Archived *record.Record
	Badge    badge
	// Remarks come first on the page.
	Remarks  []remark
	Drawing  *drawing
	Attempts []attemptView
	Task     *task
}

type attemptView struct {
	v1alpha1.StepResult
	Attempt int32
	Title   string
	Badge   badge
	// IsCleanup marks the attempts from the start of the clean-up on.
	IsCleanup bool
	HasLog    bool
	Log       *stepLog
	// ItemList is set for a step with for_each, and takes the place of its output.
	ItemList *itemsView
	// Retry and LastTry are those of the open attempt.
	Retry   int32
	LastTry string
}

// task is a step that waits for a person.
type task struct {
	engine.Work
	Form form
	// IsRefused says that the viewer cannot report it, and so gets no form.
	IsRefused bool
}

// Prose returns the step's instructions without its checklist. Its expressions are not filled yet.
func (t *task) Prose() string {
	if len(t.Checklist) == 0 {
		return t.Step.Body
	}
	return definition.WithoutTaskItems(t.Step.Body)
}

// CleansUp reports whether a cancel leads to a clean-up.
func (v runView) CleansUp() bool {
	return v.Status.Definition != nil && definition.CleanupStep(v.Status.Definition) != 0
}

// OffersCancel reports whether a plain cancel would change anything.
func (v runView) OffersCancel() bool { return v.isLive() && !isEnding(v.SOPRun) }

// OffersForce reports whether the run is on its way to its end, with a clean-up that force would skip or end.
func (v runView) OffersForce() bool {
	return v.isLive() && isEnding(v.SOPRun) && v.CleansUp() && !v.Spec.ForceCancel && !v.Spec.Abandon
}

// OffersEvidence reports whether the run's record is final.
func (v runView) OffersEvidence() bool { return !v.isLive() }

func (v runView) isLive() bool { return v.Archived == nil && !v.Status.Phase.Finished() }

// OffersResume reports whether the run can be resumed.
func (v runView) OffersResume() bool {
	return v.Archived == nil && progress.ResumeOffer(v.SOPRun) != progress.NoOffer
}

// viewOf shows the pages of items that an address names.
func viewOf(run *v1alpha1.SOPRun, at *url.URL) runView {
	v := runView{SOPRun: run, Badge: runBadge(run)}
	status := &run.Status
	if status.Definition == nil {
		return v
	}
	v.Drawing = new(draw(status.Definition, run))
	for i, result := range status.Steps {
		attempt := attemptViewOf(run, result, int32(i+1), at)
		attempt.Badge = badgeOf(string(result.Status))
		if progress.IsItemRecord(&result) {
			attempt.Badge = badge{quiet, "Partly done"}
		}
		v.Attempts = append(v.Attempts, attempt)
	}
	if open := status.Attempt; open != nil && !status.Phase.Finished() {
		soFar := v1alpha1.StepResult{Number: status.CurrentStep, At: open.StartedAt}
		soFar.Run = open.Child
		attempt := attemptViewOf(run, soFar, int32(len(status.Steps)+1), at)
		attempt.Badge = runBadge(run)
		attempt.Retry = open.Retry
		if open.Progress != nil {
			attempt.Tries = open.Progress.Tries
			attempt.LastTry = open.Progress.Last
		}
		v.Attempts = append(v.Attempts, attempt)
	}
	if awaitsReport(run) {
		work, _ := engine.CurrentWork(run) // Its bindings resolve, or the attempt would not have started.
		v.Task = &task{Work: work, Form: formFor("Output", work.Step.Output)}
	}
	return v
}

func attemptViewOf(run *v1alpha1.SOPRun, result v1alpha1.StepResult, number int32, at *url.URL) attemptView {
	step := &run.Status.Definition.Steps[result.Number-1]
	result.ID = step.ID
	return attemptView{
		StepResult: result,
		Attempt:    number,
		Title:      step.Title,
		IsCleanup:  run.Status.Cleanup != nil && number > run.Status.Cleanup.After,
		ItemList:   itemsViewOf(run, number, at),
	}
}

func (s *scope) run(r *http.Request) (page, error) {
	found, err := s.Cluster.Record(r.Context(), r.PathValue("name"))
	if err != nil {
		return page{}, err
	}
	run := found.Run
	v := viewOf(run, r.URL)
	if found.Archived {
		v.Archived = found
		v.Task = nil
	}
	s.addRemarks(r.Context(), &v)
	for _, attempt := range v.Attempts {
		if attempt.ItemList == nil {
			continue
		}
		for _, row := range attempt.ItemList.Rows.Items {
			s.fillItem(r, run, row)
		}
	}
	for _, attempt := range userclient.PodAttempts(run) {
		if int(attempt.Attempt) > len(v.Attempts) {
			continue
		}
		shown := &v.Attempts[attempt.Attempt-1]
		shown.HasLog = true
		if r.FormValue("log") == strconv.Itoa(int(attempt.Attempt)) {
			shown.Log = s.log(r.Context(), attempt)
		}
	}
	return render("run", run.Name, v)
}

// shownRun reads the very run that the page showed.
func (s *scope) shownRun(ctx context.Context, name string, values submission) (*v1alpha1.SOPRun, error) {
	run, err := s.Cluster.Run(ctx, name)
	if err == nil && string(run.UID) != values["uid"] {
		err = fmt.Errorf("the run %s was deleted, and this is another of its name", name)
	}
	return run, err
}
