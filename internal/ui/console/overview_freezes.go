package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/freeze"
)

// freezeSummary has the freezes that hold now or will, and the runs that they hold.
type freezeSummary struct {
	Rows []freezeRow
	// Held has a few of the runs that a freeze holds. HeldCount counts them all, and HeldAddress lists them.
	Held        []listedRun
	HeldCount   int
	HeldAddress string
	// Unread has the namespaces whose freezes cannot be read.
	Unread []unreadNamespace
}

type freezeRow struct {
	// Namespace is empty on the pages of one namespace, and for a freeze that is known only from a gate.
	Namespace, Name, Reason string
	IsShared, IsActive      bool
	// Change is when an active freeze ends, or another begins. It is zero for one that lasts until it is lifted.
	Change time.Time
}

// summarizeFreezes knows a shared freeze of a namespace that the page does not cover only from the gates that show it.
func (s *scope) summarizeFreezes(approvals []listedApproval, runs []listedRun, now time.Time) freezeSummary {
	summary := freezeSummary{HeldAddress: runSelection{isHeld: true}.address()}
	rows := map[types.UID]freezeRow{}
	for _, namespace := range s.namespaces() {
		if err := namespace.live.freezes.problem(); err != nil {
			summary.Unread = append(summary.Unread, unreadNamespace{namespace.Cluster.Namespace, Explain(err)})
		}
		for _, object := range namespace.live.freezes.known(func(*v1alpha1.SOPFreeze) bool { return true }) {
			phase, change := freeze.PhaseAt(object.Spec, now)
			if phase == v1alpha1.FreezeEnded {
				continue
			}
			rows[object.UID] = freezeRow{
				Namespace: listedIn{namespace}.shownNamespace(),
				Name:      object.Name,
				Reason:    object.Spec.Reason,
				IsActive:  phase == v1alpha1.FreezeActive,
				Change:    change.In(now.Location()),
			}
		}
	}
	for _, a := range approvals {
		for _, shown := range a.Status.Freezes {
			if shown.Shared {
				rows[shown.UID] = rowOfSharedFreeze(shown.FreezeWindow, now.Location())
			}
		}
	}
	summary.Rows = slices.SortedFunc(maps.Values(rows), activeFirst)

	held := runSelection{isHeld: true}.pick(runs)
	summary.Held, summary.HeldCount = topRows(held), len(held)
	return summary
}

func rowOfSharedFreeze(window v1alpha1.FreezeWindow, zone *time.Location) freezeRow {
	row := freezeRow{Name: window.Name, Reason: window.Reason, IsShared: true, IsActive: true}
	if window.Until != nil {
		row.Change = window.Until.In(zone)
	}
	return row
}

func activeFirst(a, b freezeRow) int {
	switch {
	case a.IsActive == b.IsActive:
		return cmp.Or(a.Change.Compare(b.Change), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	case a.IsActive:
		return -1
	default:
		return 1
	}
}
