package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

func newestFirst(a, b *v1alpha1.SOPRun) int {
	if order := admission.QueuedAt(b).Compare(admission.QueuedAt(a)); order != 0 {
		return order
	}
	return cmp.Compare(a.Name, b.Name)
}

// tab is a part of the runs.
type tab struct {
	Name, Link string
	Count      int
	Selected   bool
	has        func(*v1alpha1.SOPRun) bool
	// phases are those of the runs that it has from the archive. None is all, unless isLive says that it has none.
	phases []v1alpha1.RunPhase
	isLive bool
}

func phaseTab(name string, phases ...v1alpha1.RunPhase) tab {
	has := func(run *v1alpha1.SOPRun) bool { return slices.Contains(phases, run.Status.Phase) }
	return tab{Name: name, phases: phases, has: has}
}

var tabs = []tab{
	{Name: "All", has: func(*v1alpha1.SOPRun) bool { return true }},
	{Name: "Active", isLive: true, has: func(run *v1alpha1.SOPRun) bool { return !run.Status.Phase.Finished() }},
	{Name: "Waiting", isLive: true, has: progress.WaitsForPerson},
	phaseTab("Completed", v1alpha1.RunCompleted),
	phaseTab("Failed", v1alpha1.RunFailed),
	phaseTab("Cancelled", v1alpha1.RunCancelled),
	phaseTab("Not run", v1alpha1.RunDropped, v1alpha1.RunCoalesced),
}

func isOf(run *v1alpha1.SOPRun, sop string) bool {
	return run.Spec.SOP == sop || run.Labels[v1alpha1.LabelSOP] == sop
}

type runList struct {
	Search, SOP string
	Filtered    bool
	Tabs        []tab
	Runs        listing[*v1alpha1.SOPRun]
	// Archived is set once the archive has been searched. Until then, ArchiveLink may offer that.
	Archived    *archivedRuns
	ArchiveLink string
}

func (s *scope) runs(r *http.Request) (page, error) {
	v := runList{Search: r.FormValue("q"), SOP: r.FormValue("sop")}
	if v.SOP != "" {
		v.SOP = definition.Referent(v.SOP)
	}
	runs, err := s.findRuns(r.Context(), v.SOP, v.Search)
	if err != nil {
		return page{}, err
	}
	var selected tab
	v.Tabs, selected = tabsFor(runs, r.URL)
	v.Filtered = v.Search != "" || v.SOP != "" || selected.Name != tabs[0].Name
	runs = slices.DeleteFunc(runs, func(run *v1alpha1.SOPRun) bool { return !selected.has(run) })
	slices.SortFunc(runs, newestFirst)
	v.Runs = paginate(runs, r.URL, "page")

	switch {
	case selected.isLive:
	case v.Search == "" && r.FormValue("archive") == "":
		// Each look costs a ticket, so the plain list, which is redrawn at every change, does without.
		v.ArchiveLink = linkWith(r.URL, "archive", "yes")
	default:
		v.Archived, err = s.archivedRuns(r, record.Filter{SOP: v.SOP, Search: v.Search}, selected.phases)
		if err != nil {
			return page{}, err
		}
		if v.Archived == nil && v.Search == "" {
			v.Archived = &archivedRuns{Problem: userclient.ErrNoArchive.Error()}
		}
	}
	return render("runs", "Runs", v)
}

// findRuns returns the listed runs that match a search, of one SOP or, if that is empty, of all.
func (s *scope) findRuns(ctx context.Context, sop, search string) ([]*v1alpha1.SOPRun, error) {
	return s.live.runs.items(ctx, func(run *v1alpha1.SOPRun) bool {
		if !progress.IsListed(run) || sop != "" && !isOf(run, sop) {
			return false
		}
		question := ""
		if gate := s.live.approvals.find(s.Cluster.Key(run.Status.Approval)); gate != nil {
			question = gate.Spec.Prompt
		}
		source := string(run.Spec.Trigger.Source)
		return matches(search, run.Name, run.Spec.SOP, run.Spec.Requester, source, run.Labels[searchLabel], question)
	})
}

// tabsFor counts the runs of each tab, and selects the one that an address names, or else the first.
func tabsFor(runs []*v1alpha1.SOPRun, at *url.URL) (all []tab, selected tab) {
	all = slices.Clone(tabs)
	for i := range all {
		all[i].Link = linkWith(at, "show", all[i].Name)
		for _, run := range runs {
			if all[i].has(run) {
				all[i].Count++
			}
		}
	}
	name := at.Query().Get("show")
	position := max(slices.IndexFunc(all, func(t tab) bool { return t.Name == name }), 0)
	all[position].Selected = true
	return all, all[position]
}
