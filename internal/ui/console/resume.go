package console

import (
	"fmt"
	"net/http"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// resumeView shows what a resume would do. The choices are in its address, so its warnings are always theirs.
type resumeView struct {
	Run             *v1alpha1.SOPRun
	Request         v1alpha1.Resume
	Steps, Versions []option
	// Refusal says why the run cannot be resumed in this way. Otherwise the other fields are set.
	Refusal      string
	Plan         *engine.Continuation
	From         *v1alpha1.Step
	Confirmation string
}

// option is a link that changes one choice.
type option struct {
	Text, Link string
	Selected   bool
}

func (s *scope) resumeForm(r *http.Request) (page, error) {
	run, err := s.Cluster.Run(r.Context(), r.PathValue("name"))
	if err != nil {
		return page{}, err
	}
	v := resumeView{Run: run, Request: resumeRequest(run, r.FormValue("from"), r.FormValue("latest"))}
	if engine.Resumable(run) == nil {
		v.offerChoices(r)
	}
	v.Plan, err = s.Cluster.PlanResume(r.Context(), run, v.Request)
	if err != nil {
		v.Refusal = Explain(err)
	} else {
		v.From = &v.Plan.SOP.Steps[v.Plan.Step-1]
		v.Confirmation = progress.Confirmation(run, v.Plan)
	}
	return render("resume", "Resume "+run.Name, v)
}

func (v *resumeView) offerChoices(r *http.Request) {
	optionFor := func(text, key, value string) option {
		return option{Text: text, Link: linkWith(r.URL, key, value), Selected: r.FormValue(key) == value}
	}
	v.Steps = []option{optionFor("Where it stopped", "from", "")}
	for _, step := range engine.EarlierSteps(v.Run) {
		v.Steps = append(v.Steps, optionFor(fmt.Sprintf("%d. %s", step.Number, step.Title), "from", definition.OutputKey(step)))
	}
	if v.Run.Status.Definition.Format == v1alpha1.Format2 {
		v.Versions = []option{optionFor("As the run had it", "latest", ""), optionFor("As it is now", "latest", "true")}
	}
}

func resumeRequest(old *v1alpha1.SOPRun, from, latest string) v1alpha1.Resume {
	return v1alpha1.Resume{Run: old.Name, From: from, Latest: latest == "true"}
}
