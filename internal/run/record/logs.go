package record

import (
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// Log names the end of one Pod's log, or of one section of it.
type Log struct {
	Pod string `json:"pod"`
	// Section is set if the Pod could do several attempts.
	Section steplog.Section `json:"section,omitempty"`
	SHA256  string          `json:"sha256"`
}

// LogName returns the name under which the archive keeps a log. The section is empty for a Pod's whole log.
func LogName(pod string, section steplog.Section) string {
	if section == "" {
		return pod
	}
	return pod + "/" + string(section)
}

// SectionOf returns the section of a run's attempt. All attempts of an item's own run have that of the item.
func SectionOf(run *v1alpha1.SOPRun, attempt int32) steplog.Section {
	if run.Spec.IsItem() {
		item := run.Spec.Parent.Item
		return steplog.OfItem(item.Attempt, item.Index)
	}
	return steplog.OfAttempt(attempt)
}

// LoggedPod is a Pod with the finished attempts and items that it has done for a run.
type LoggedPod struct {
	Name     string
	Sections []steplog.Section
	// Carried says that it has worked for a run that this one resumes. Its sections have the numbers of that run, so
	// they are not listed.
	Carried bool
}

// LoggedPods returns each Pod of a run's finished attempts and items once. The worker keeps no log for an attempt.
func LoggedPods(run *v1alpha1.SOPRun) []*LoggedPod {
	var pods []*LoggedPod
	byName := map[string]*LoggedPod{}
	add := func(name string, section steplog.Section, carried bool) {
		pod := byName[name]
		if pod == nil {
			pod = &LoggedPod{Name: name, Carried: carried}
			byName[name] = pod
			pods = append(pods, pod)
		}
		if !carried && !slices.Contains(pod.Sections, section) {
			pod.Sections = append(pod.Sections, section)
		}
	}
	addItems := func(attempt int32, items []v1alpha1.ItemResult, carried bool) {
		for _, item := range items {
			for _, name := range item.Pods {
				add(name, steplog.OfItem(attempt, item.Index), carried)
			}
		}
	}

	for i, result := range run.Status.Steps {
		attempt := int32(i + 1)
		if result.Pod != "" && !assignment.NeedsWorker(&run.Status.Definition.Steps[result.Number-1]) {
			add(result.Pod, SectionOf(run, attempt), result.Carried)
		}
		addItems(attempt, result.Items, result.Carried)
	}
	if open := run.Status.Attempt; open != nil && open.FanOut != nil {
		addItems(open.Number, open.FanOut.Finished, false)
	}
	return pods
}
