package checker

import (
	"cmp"
	"slices"
)

// Visit is what a command says about the Pod that it ran in.
type Visit struct {
	Pod, Run string
	Step     int
	// Found names what an earlier attempt had left there. It is empty if there was nothing.
	Found string
}

// Workload is a step's Job, its Pod, or a process that a command has left in that Pod.
type Workload struct {
	Kind, Name string
	// Job is empty for a process.
	Job string
	// Waiting says that the Job is in a pool.
	Waiting bool
}

var podProperties = []Property{
	{"no Pod served two runs", oneRunForEachPod, func(r *Record) {
		// Only the item's claim tells of it.
		item := slices.IndexFunc(r.Items, Write.isClaimedByPod)
		run := slices.IndexFunc(r.History, func(w Write) bool {
			return w.isClaimedByPod() && w.Metadata.Name != r.Items[item].owner()
		})
		r.Items[item].Status.Attempt.Claim = r.History[run].Status.Attempt.Claim
	}},
	{"no Pod was kept across a gate", noPodPassedGate, func(r *Record) {
		// Each step keeps its own Pod, except the gated one.
		first := map[string]Attempt{}
		for i, w := range r.History {
			earlier, hasEarlier := first[w.Metadata.Name]
			switch {
			case !w.isClaimedByPod():
			case !hasEarlier:
				first[w.Metadata.Name] = w.Status.Attempt
			case w.Status.CurrentStep == r.SOPs[w.Spec.SOP].Gated:
				r.History[i].Status.Attempt.Claim = earlier.Claim
			}
		}
	}},
	{"no Pod was kept across a change of agent or tools", oneTrustForEachPod, func(r *Record) {
		for i, visit := range r.Visits {
			r.Visits[i].Pod = "only-pod-of-" + visit.Run
		}
	}},
	{"no attempt found a file or a process of an earlier one", nothingFound, func(r *Record) {
		r.Visits[len(r.Visits)-1].Found = "process"
	}},
	{"no Job, Pod or process of a run was left alive", NothingAlive, func(r *Record) {
		// It has gone back to its pool.
		job := r.History[slices.IndexFunc(r.History, Write.isClaimedByPod)].Status.Attempt.Job
		r.Alive = append(r.Alive, Workload{Kind: "Job", Name: job, Job: job, Waiting: true})
	}},
}

// isClaimedByPod leaves out the claims of the worker, which serves all runs.
func (w Write) isClaimedByPod() bool {
	return w.Status.Attempt.Job != "" && w.Status.Attempt.Claim.Pod != ""
}

// owner names a run, or the parent of an item's run.
func (w Write) owner() string { return cmp.Or(w.Spec.Parent.Item.Run, w.Metadata.Name) }

// claim is a write that shows a Pod at work for a run or for one of its items.
type claim struct {
	job, pod, run string
	revision      int64
}

// claims are in etcd's order.
func (r Record) claims() (claims []claim) {
	for _, writes := range [][]Write{r.History, r.Items} {
		for _, w := range writes {
			if w.isClaimedByPod() && !w.Deleted {
				attempt := w.Status.Attempt
				c := claim{job: attempt.Job, pod: attempt.Claim.Pod, run: w.owner(), revision: w.Revision}
				claims = append(claims, c)
			}
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.revision, b.revision) })
	return claims
}

// recordedVisits returns what the runs say about the Pods of the steps that have a Trust.
func (r Record) recordedVisits() (visits []Visit) {
	for name, run := range r.Final() {
		for _, result := range run.Status.Steps {
			if result.Carried || r.SOPs[run.Spec.SOP].Trust[result.Number] == "" {
				continue
			}
			for _, pod := range result.ownPods() {
				visits = append(visits, Visit{Pod: pod, Run: name, Step: result.Number})
			}
		}
	}
	return visits
}

// ownPods leaves out the items that the resumed run had completed.
func (s StepResult) ownPods() (pods []string) {
	if s.Pod != "" {
		pods = append(pods, s.Pod)
	}
	for _, item := range s.Items {
		if item.At != "" {
			pods = append(pods, item.Pods...)
		}
	}
	return pods
}

// oneRunForEachPod has three witnesses: the claims, the records of the runs, and the commands.
func oneRunForEachPod(r Record) (err error) {
	visits := slices.Concat(r.Visits, r.recordedVisits())
	for _, c := range r.claims() {
		visits = append(visits, Visit{Pod: c.pod, Run: c.run})
	}
	served := map[string]string{}
	for _, visit := range visits {
		if other := served[visit.Pod]; other != "" && other != visit.Run {
			err = also(err, "%s served %s and %s", visit.Pod, other, visit.Run)
		}
		served[visit.Pod] = visit.Run
	}
	return err
}

// noPodPassedGate wants a run not to wait at a gate between two claims of one Pod.
func noPodPassedGate(r Record) (err error) {
	asked := map[string][]int64{}
	for _, w := range r.History {
		if w.isRun() && w.Status.Phase == "WaitingApproval" {
			asked[w.Metadata.Name] = append(asked[w.Metadata.Name], w.Revision)
		}
	}
	firstClaim := map[string]int64{}
	for _, c := range r.claims() {
		first := cmp.Or(firstClaim[c.pod], c.revision)
		firstClaim[c.pod] = first
		if slices.ContainsFunc(asked[c.run], func(gate int64) bool { return first < gate && gate < c.revision }) {
			err = also(err, "%s worked for %s before and after a gate", c.pod, c.run)
		}
	}
	return err
}

func oneTrustForEachPod(r Record) (err error) {
	runs := r.Final()
	trustOf := map[string]string{}
	for _, visit := range slices.Concat(r.Visits, r.recordedVisits()) {
		trust := r.SOPs[runs[visit.Run].Spec.SOP].Trust[visit.Step]
		if other := trustOf[visit.Pod]; other != "" && other != trust {
			err = also(err, "%s worked for %s as %q and as %q", visit.Pod, visit.Run, other, trust)
		}
		trustOf[visit.Pod] = trust
	}
	return err
}

// nothingFound also wants each completed command to have looked, in the Pod that its run names.
func nothingFound(r Record) (err error) {
	looked := map[Visit]bool{}
	for _, visit := range r.Visits {
		if visit.Found != "" {
			err = also(err, "step %d of %s found in %s: %s", visit.Step, visit.Run, visit.Pod, visit.Found)
		}
		looked[Visit{Pod: visit.Pod, Run: visit.Run, Step: visit.Step}] = true
	}
	for name, run := range r.Final() {
		for step := range r.SOPs[run.Spec.SOP].Trust {
			for _, result := range run.attemptsAt(step) {
				if result.completed() && result.Items == nil && !looked[Visit{Pod: result.Pod, Run: name, Step: step}] {
					err = also(err, "step %d of %s completed without a visit to %q", step, name, result.Pod)
				}
			}
		}
	}
	return err
}

// NothingAlive names what is alive, unless it waits in a pool and has never worked.
// By then each run has ended or waits at a gate, so none may have a Pod.
func NothingAlive(r Record) (err error) {
	served := map[string]string{}
	for _, c := range r.claims() {
		served[c.job] = c.run
	}
	for _, workload := range r.Alive {
		if run := served[workload.Job]; run != "" {
			err = also(err, "the %s %s has served %s, and is alive", workload.Kind, workload.Name, run)
		} else if !workload.Waiting {
			err = also(err, "the %s %s is alive, and is in no pool", workload.Kind, workload.Name)
		}
	}
	return err
}
