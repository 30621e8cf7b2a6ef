package checker

import (
	"fmt"
	"strings"
)

// Repetitions says how much the checks of items, polls and resumes have had to look at.
func (r Record) Repetitions() string {
	retried := 0
	items := r.finalItems()
	for _, item := range items {
		if len(item.Status.Steps) > 1 {
			retried++
		}
	}
	interrupted := 0
	polls := r.completedPolls()
	for _, poll := range polls {
		if poll.interrupted {
			interrupted++
		}
	}
	beaten := 0
	for _, run := range r.Final() {
		if run.IsResume() && !run.Started() {
			beaten++
		}
	}
	return fmt.Sprintf("%d items, %d of them retried; %d polls, %d of them interrupted; %d resumes, and %d more that were let in and never started",
		len(items), retried, len(polls), interrupted, len(r.resumes()), beaten)
}

// Reuse says how much the checks of Pods have had to look at.
func (r Record) Reuse() string {
	visits := map[string]int{}
	for _, visit := range r.Visits {
		visits[visit.Pod]++
	}
	pods := map[string]bool{}
	for _, c := range r.claims() {
		pods[c.pod] = true
	}
	pooled := 0
	for pod := range pods {
		if strings.HasPrefix(pod, "sop-pool-") {
			pooled++
		}
	}
	return fmt.Sprintf("%d Pods, %d of them from a pool; %d commands in a Pod that had done another; %d lost nodes",
		len(pods), pooled, len(r.Visits)-len(visits), len(r.Losses))
}
