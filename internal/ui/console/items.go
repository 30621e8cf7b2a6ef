package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
)

// itemsView is the items of one attempt.
type itemsView struct {
	Counts string
	Ended  int
	Rows   listing[*itemView]
}

type itemView struct {
	progress.Item
	Badge badge
	// Activity is what the item does now, and Child the run that it has started.
	Activity, Child string
	// LogLink shows the item's logs, or hides them if they are shown. It is empty if the item can have none.
	LogLink string
	Logs    []*stepLog
}

// byUrgency is the order of a list that needs several pages.
var byUrgency = []progress.State{progress.Running, progress.Failed, progress.Completed, progress.NotStarted}

// itemsViewOf returns nil for an attempt without items. The address says which page to show.
func itemsViewOf(run *v1alpha1.SOPRun, attempt int32, at *url.URL) *itemsView {
	items := progress.ItemsOf(run, attempt)
	if len(items) == 0 {
		return nil
	}
	v := &itemsView{Counts: items.Counts()}
	var rows []*itemView
	for _, item := range items {
		row := &itemView{Item: item, Badge: badgeOf(string(item.State)), Child: item.Record.Run}
		if item.State == progress.NotStarted {
			row.Badge.Text = "Not started"
		}
		if item.Ended() {
			v.Ended++
		}
		rows = append(rows, row)
	}
	if len(rows) > pageLength {
		slices.SortStableFunc(rows, func(a, b *itemView) int {
			return cmp.Compare(slices.Index(byUrgency, a.State), slices.Index(byUrgency, b.State))
		})
	}
	v.Rows = paginate(rows, at, fmt.Sprint("items", attempt))
	return v
}

// fillItem adds what only the cluster knows about an item.
func (s *scope) fillItem(r *http.Request, run *v1alpha1.SOPRun, row *itemView) {
	if row.State == progress.Running {
		activity := progress.ActivityOf(row.Item, s.knownRun)
		if !activity.Routine || activity.Child != nil {
			row.Activity = activity.Text
		}
		if activity.Child != nil {
			row.Child = activity.Child.Name
			row.Badge = runBadge(activity.Child)
		}
	}
	if row.State == progress.NotStarted || row.Carried() || assignment.NeedsWorker(&run.Status.Definition.Steps[row.Step-1]) {
		return
	}
	key := fmt.Sprintf("%d.%d", row.Attempt, row.Index)
	if r.FormValue("log") != key {
		row.LogLink = linkWith(r.URL, "log", key)
		return
	}
	row.LogLink = linkWith(r.URL, "log", "")
	row.Logs = s.itemLogs(r, run, row.Item)
}

func (s *scope) itemLogs(r *http.Request, run *v1alpha1.SOPRun, item progress.Item) (logs []*stepLog) {
	attempts, err := s.Cluster.ItemPods(r.Context(), run, item)
	if err != nil {
		return []*stepLog{{Problem: Explain(err)}}
	}
	if len(attempts) == 0 {
		return []*stepLog{{Problem: "The item has had no Pod."}}
	}
	for _, attempt := range attempts {
		log := s.log(r.Context(), attempt)
		if attempt.RunStep != "" {
			log.Heading = "Step " + attempt.RunStep
		} else if len(attempts) > 1 {
			log.Heading = "In Pod " + attempt.Pod
		}
		logs = append(logs, log)
	}
	return logs
}

// knownRun returns a run as the lists have it, or nil.
func (s *scope) knownRun(name string) *v1alpha1.SOPRun {
	return s.live.runs.find(s.Cluster.Key(name))
}
