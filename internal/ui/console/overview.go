package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

const (
	// overviewRows is the length of each ranking on the overview.
	overviewRows = 5
	// failureMemory is how far back failures are counted.
	failureMemory = 7 * 24 * time.Hour
)

type overviewView struct {
	Night   nightChart
	Failing []failingSOP
	Waits   []longWait
	// MoreWaits counts those that the ranking leaves out.
	MoreWaits int
	Freezes   freezeSummary
	Unread    []unreadNamespace
}

// overview sums up the namespaces that the page covers.
func (s *scope) overview(r *http.Request) (page, error) {
	all, err := s.gather(r.Context(), progress.IsListed)
	if err != nil {
		return page{}, err
	}
	zone := zoneOf(r)
	now := time.Now().In(cmp.Or(zone, time.UTC))
	waits := longestWaits(all, now)
	shownWaits := topRows(waits)
	counted := slices.DeleteFunc(all.runs, func(run listedRun) bool { return !isCounted(run.SOPRun) })
	return render("overview", "Overview", overviewView{
		Night:     chartOfNight(counted, lastNight(now, zone)),
		Failing:   topRows(mostFailing(counted, now)),
		Waits:     shownWaits,
		MoreWaits: len(waits) - len(shownWaits),
		Freezes:   s.summarizeFreezes(all.approvals, counted, now),
		Unread:    all.unread,
	})
}

// isCounted leaves out the runs that are made for items, which are part of another run.
func isCounted(run *v1alpha1.SOPRun) bool { return !run.Spec.IsUnderItem() }

func topRows[Row any](rows []Row) []Row { return rows[:min(len(rows), overviewRows)] }

// percentOf returns the length of a bar. The shortest can still be seen.
func percentOf(part, whole int) int {
	if part <= 0 {
		return 0
	}
	return max(100*part/whole, 2)
}

// failingSOP counts the recent runs of one SOP that have completed or failed.
type failingSOP struct {
	// Latest is the most recent of them that has failed.
	Latest        listedRun
	Failed, Ended int
	Address       string
}

// Percent is the share of the runs that have failed.
func (f failingSOP) Percent() int { return percentOf(f.Failed, f.Ended) }

func mostFailing(runs []listedRun, now time.Time) (ranking []failingSOP) {
	// The hour keeps the links the same from one drawing to the next.
	since := now.Add(-failureMemory).Truncate(time.Hour)
	bySOP := map[runSelection]failingSOP{}
	for _, run := range runs {
		ending := endingOf(run.SOPRun)
		if ranAt(run.SOPRun).Before(since) || ending != endedWell && ending != endedBadly {
			continue
		}
		failures := runSelection{
			namespace: run.shownNamespace(),
			sop:       definition.Referent(run.Spec.SOP),
			ending:    endedBadly,
			from:      since,
		}
		counts := bySOP[failures]
		counts.add(run)
		bySOP[failures] = counts
	}
	for failures, counts := range bySOP {
		if counts.Failed > 0 {
			counts.Address = failures.address()
			ranking = append(ranking, counts)
		}
	}
	slices.SortFunc(ranking, func(a, b failingSOP) int {
		return cmp.Or(cmp.Compare(b.Failed, a.Failed), cmp.Compare(a.Ended, b.Ended), cmp.Compare(a.Address, b.Address))
	})
	return ranking
}

func (f *failingSOP) add(run listedRun) {
	f.Ended++
	if endingOf(run.SOPRun) != endedBadly {
		return
	}
	f.Failed++
	if f.Latest.SOPRun == nil || newestFirst(run.SOPRun, f.Latest.SOPRun) < 0 {
		f.Latest = run
	}
}

// longWait is a gate or a step that waits for a person.
type longWait struct {
	listedIn
	Namespace, Title, Detail, Address string
	Since                             time.Time
	// Percent compares it with the longest wait.
	Percent int
}

func longestWaits(all *gathered, now time.Time) (waits []longWait) {
	for _, a := range all.approvals {
		waits = append(waits, longWait{
			listedIn:  a.listedIn,
			Namespace: a.Namespace,
			Title:     a.Spec.Title,
			Detail:    a.Spec.Run + " waits for an approval",
			Address:   a.Link() + "#/approvals/" + a.Name,
			Since:     a.CreationTimestamp.Time,
		})
	}
	for _, run := range all.runs {
		if !awaitsReport(run.SOPRun) || run.Status.Attempt.StartedAt == nil {
			continue
		}
		waits = append(waits, longWait{
			listedIn:  run.listedIn,
			Namespace: run.Namespace,
			Title:     run.Spec.SOP,
			Detail:    run.Name + " waits for a step by hand",
			Address:   run.Link() + "#/runs/" + run.Name,
			Since:     run.Status.Attempt.StartedAt.Time,
		})
	}
	slices.SortFunc(waits, func(a, b longWait) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Address, b.Address))
	})
	seconds := func(w longWait) int { return max(int(now.Sub(w.Since).Seconds()), 1) }
	for i := range waits {
		waits[i].Percent = percentOf(seconds(waits[i]), seconds(waits[0]))
	}
	return waits
}
