package checker

import (
	"slices"
)

var resumeProperties = []Property{
	{"no run was resumed twice", resumedAtMostOnce, func(r *Record) {
		twin := r.resumes()[0]
		twin.Metadata.Name += "-twin"
		r.History = append(r.History, twin)
	}},
	{"every failure whose resume was asked for was resumed", failuresResumed, func(r *Record) {
		r.History = slices.DeleteFunc(r.History, Write.IsResume)
	}},
	{"no resume did a completed step again", noStepDoneAgain, func(r *Record) {
		for _, run := range r.resumes() {
			r.Acts = append(r.Acts, Act{Run: run.Metadata.Name, Step: 1})
		}
	}},
	{"no resume did a completed item again", noItemDoneAgain, func(r *Record) {
		for _, run := range r.resumes() {
			r.Acts = append(r.Acts, Act{Run: run.Metadata.Name, Item: "again"})
		}
	}},
}

// IsResume reports whether a run resumes another.
func (w Write) IsResume() bool { return w.Spec.Resume.Run != "" }

// HasFailure reports whether a run has failed, or has completed with failed items.
func (w Write) HasFailure() bool {
	hasFailedItem := func(result StepResult) bool {
		return slices.ContainsFunc(result.Items, func(item ItemRecord) bool { return item.Status != completed })
	}
	return w.Status.Phase == "Failed" || w.Status.Phase == completed && slices.ContainsFunc(w.Status.Steps, hasFailedItem)
}

// resumes returns the runs that resume another and have started.
func (r Record) resumes() (runs []Write) {
	for _, run := range r.Final() {
		if run.IsResume() && run.Started() {
			runs = append(runs, run)
		}
	}
	return runs
}

func (r Record) resumesByOldRun() map[string][]string {
	names := map[string][]string{}
	for _, run := range r.resumes() {
		old := run.Spec.Resume.Run
		names[old] = append(names[old], run.Metadata.Name)
	}
	return names
}

func resumedAtMostOnce(r Record) (err error) {
	for old, names := range r.resumesByOldRun() {
		if len(names) > 1 {
			err = also(err, "%s was resumed by %v", old, names)
		}
	}
	return err
}

// failuresResumed leaves out the cancelled runs: one may have done its last step, and is then refused.
func failuresResumed(r Record) (err error) {
	runs := r.Final()
	resumes := r.resumesByOldRun()
	for _, name := range r.AskedToResume {
		if runs[name].HasFailure() && len(resumes[name]) == 0 {
			err = also(err, "no resume of %s has started", name)
		}
	}
	return err
}

// noStepDoneAgain leaves a step with items to noItemDoneAgain, since it can complete with some of them failed.
func noStepDoneAgain(r Record) (err error) {
	runs := r.Final()
	acts := r.actsOfSteps()
	for _, run := range r.resumes() {
		name, old := run.Metadata.Name, run.Spec.Resume.Run
		for _, result := range runs[old].Status.Steps {
			if result.completed() && result.Items == nil && acts[stepOfRun{name, result.Number}] > 0 {
				err = also(err, "%s has done step %d, which %s had completed", name, result.Number, old)
			}
		}
	}
	return err
}

// noItemDoneAgain goes by the items' own runs, so it also notices a result that the old run has failed to keep.
func noItemDoneAgain(r Record) (err error) {
	resumes := r.resumesByOldRun()
	acts := r.actsOfItems()
	for _, item := range r.finalItems() {
		if !slices.ContainsFunc(item.Status.Steps, StepResult.completed) {
			continue
		}
		link := item.Spec.Parent.Item
		for _, name := range resumes[link.Run] {
			if acts[ItemLink{name, link.Index}] > 0 {
				err = also(err, "%s has done item %d, which %s had completed", name, link.Index, link.Run)
			}
		}
	}
	return err
}
