package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// ending groups the phases of runs for the charts.
type ending string

const (
	endedBadly ending = "failed"
	endedWell  ending = "completed"
	endedEarly ending = "stopped"
	notEnded   ending = "active"
)

// endingLook is how the charts show an ending.
type endingLook struct {
	ending ending
	Words  string
	Tone   tone
}

// endingLooks is in the order of a bar's segments, from the bottom.
var endingLooks = []endingLook{
	{endedBadly, "failed", bad},
	{endedWell, "completed", good},
	{endedEarly, "cancelled or not run", quiet},
	{notEnded, "not finished", busy},
}

func endingOf(run *v1alpha1.SOPRun) ending {
	switch phase := run.Status.Phase; {
	case phase == v1alpha1.RunFailed:
		return endedBadly
	case phase == v1alpha1.RunCompleted:
		return endedWell
	case phase.Finished():
		return endedEarly
	default:
		return notEnded
	}
}

// ranAt returns when a run started. For one that has not, it returns when it was asked for.
func ranAt(run *v1alpha1.SOPRun) time.Time {
	if run.Status.StartedAt != nil {
		return run.Status.StartedAt.Time
	}
	return admission.QueuedAt(run)
}

// runSelection describes the runs behind a part of a chart. An empty field selects all.
type runSelection struct {
	namespace, sop string
	ending         ending
	from, until    time.Time
	// isHeld selects the runs that a freeze holds.
	isHeld bool
}

func selectionOf(query url.Values) runSelection {
	selection := runSelection{
		namespace: query.Get("namespace"),
		sop:       query.Get("sop"),
		ending:    ending(query.Get("ending")),
		isHeld:    query.Has("held"),
	}
	// A bound that cannot be read is none. The list says which it has.
	selection.from, _ = time.Parse(time.RFC3339, query.Get("from"))
	selection.until, _ = time.Parse(time.RFC3339, query.Get("until"))
	return selection
}

// address returns that of the list of the selected runs.
func (s runSelection) address() string {
	query := url.Values{"namespace": {s.namespace}, "sop": {s.sop}, "ending": {string(s.ending)}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	if !s.from.IsZero() {
		query.Set("from", s.from.Format(time.RFC3339))
	}
	if !s.until.IsZero() {
		query.Set("until", s.until.Format(time.RFC3339))
	}
	if s.isHeld {
		query.Set("held", "yes")
	}
	return "#/overview/runs?" + query.Encode()
}

func (s runSelection) has(run *v1alpha1.SOPRun) bool {
	switch {
	case s.namespace != "" && run.Namespace != s.namespace:
		return false
	case s.sop != "" && definition.Referent(run.Spec.SOP) != s.sop:
		return false
	case s.ending != "" && endingOf(run) != s.ending:
		return false
	case s.isHeld && run.Status.Reason != v1alpha1.ReasonFrozen:
		return false
	}
	at := ranAt(run)
	return !at.Before(s.from) && (s.until.IsZero() || at.Before(s.until))
}

// pick returns the selected runs, the newest first.
func (s runSelection) pick(runs []listedRun) (picked []listedRun) {
	for _, run := range runs {
		if s.has(run.SOPRun) {
			picked = append(picked, run)
		}
	}
	slices.SortFunc(picked, func(a, b listedRun) int {
		return cmp.Or(b.RanAt().Compare(a.RanAt()), cmp.Compare(a.UID, b.UID))
	})
	return picked
}

// RanAt is the time by which the charts place the run.
func (r listedRun) RanAt() time.Time { return ranAt(r.SOPRun) }

// terms describes the selection in a few words for each of its fields.
func (s runSelection) terms() (terms []string) {
	const layout = "Mon 2 Jan, 15:04 MST"
	if s.sop != "" {
		terms = append(terms, "of "+s.sop)
	}
	if s.namespace != "" {
		terms = append(terms, "in "+s.namespace)
	}
	for _, look := range endingLooks {
		if look.ending == s.ending {
			terms = append(terms, look.Words)
		}
	}
	if s.isHeld {
		terms = append(terms, "held by a freeze")
	}
	if !s.from.IsZero() {
		terms = append(terms, "from "+s.from.Format(layout))
	}
	if !s.until.IsZero() {
		terms = append(terms, "until "+s.until.Format(layout))
	}
	return terms
}

type selectedRunsView struct {
	Terms  []string
	Runs   listing[listedRun]
	Unread []unreadNamespace
}

// selectedRuns lists the runs behind a part of a chart.
func (s *scope) selectedRuns(r *http.Request) (page, error) {
	all, err := s.gather(r.Context(), isCounted)
	if err != nil {
		return page{}, err
	}
	selection := selectionOf(r.URL.Query())
	return render("selected runs", "Runs", selectedRunsView{
		Terms:  selection.terms(),
		Runs:   paginate(selection.pick(all.runs), r.URL, "page"),
		Unread: all.unread,
	})
}
