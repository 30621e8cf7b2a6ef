package checker

import (
	"fmt"
	"slices"
)

// ItemLink says which item a run was made for.
type ItemLink struct {
	Run   string
	Index int
}

// ItemRecord is what a run keeps of an item that has ended.
type ItemRecord struct {
	Index  int
	Status string
	// At is empty where the run that this one resumes has completed the item.
	At   string
	Pods []string
}

// FanOut are the rules of an SOP's one step with for_each.
type FanOut struct {
	Parallel, Retries int
}

var itemProperties = []Property{
	{"no attempt at an item acted twice", itemsActedOnce, func(r *Record) {
		r.Acts = slices.Concat(r.Acts, r.Acts)
	}},
	{"no item was started twice", itemsStartedOnce, func(r *Record) {
		twin := r.Items[slices.IndexFunc(r.Items, Write.Started)]
		twin.Metadata.UID += "-twin"
		r.Items = append(r.Items, twin)
	}},
	{"every completed item has acted", completedItemsActed, func(r *Record) {
		r.Acts = slices.DeleteFunc(r.Acts, func(a Act) bool { return a.isItem() && a.Index == 1 })
	}},
	{"no more items were under way than parallel", parallelHeld, func(r *Record) {
		// Each run's first item is never seen to end.
		r.Items = slices.DeleteFunc(r.Items, func(w Write) bool { return w.Spec.Parent.Item.Index == 0 && w.Ended() })
	}},
	{"no more items reached the server at once than parallel", requestsWithinParallel, func(r *Record) {
		act := &r.Acts[slices.IndexFunc(r.Acts, Act.isItem)]
		act.AtOnce = r.SOPs[r.Final()[act.Run].Spec.SOP].FanOut.Parallel + 1
	}},
	{"no run of an item was left behind", NoItemLeft, func(r *Record) {
		uid := r.Items[0].Metadata.UID
		r.Items = slices.DeleteFunc(r.Items, func(w Write) bool { return w.Metadata.UID == uid && w.Deleted })
	}},
}

func (a Act) isItem() bool { return a.Item != "" }

// finalItems returns the last version of each item's run. They are by UID, since a name can come again.
func (r Record) finalItems() map[string]Write {
	runs := map[string]Write{}
	for _, w := range r.Items {
		runs[w.Metadata.UID] = w
	}
	return runs
}

func (r Record) actsOfItems() map[ItemLink]int {
	acts := map[ItemLink]int{}
	for _, act := range r.Acts {
		if act.isItem() {
			acts[ItemLink{act.Run, act.Index}]++
		}
	}
	return acts
}

// itemsActedOnce allows an item a trace for each attempt on its record, of which only the last may have completed.
func itemsActedOnce(r Record) (err error) {
	attempts := map[ItemLink]int{}
	for _, run := range r.finalItems() {
		link := run.Spec.Parent.Item
		results := run.Status.Steps
		attempts[link] += len(results)
		if allowed := 1 + r.SOPs[run.Spec.SOP].FanOut.Retries; attempts[link] > allowed {
			err = also(err, "item %d of %s had %d attempts, and may have %d", link.Index, link.Run, attempts[link], allowed)
		}
		if first := slices.IndexFunc(results, StepResult.completed); first >= 0 && first < len(results)-1 {
			err = also(err, "item %d of %s was tried again after it had completed", link.Index, link.Run)
		}
	}
	for link, n := range r.actsOfItems() {
		if n > attempts[link] {
			err = also(err, "item %d of %s acted %d times in %d attempts", link.Index, link.Run, n, attempts[link])
		}
	}
	return err
}

func itemsStartedOnce(r Record) (err error) {
	started := map[ItemLink]bool{}
	for _, run := range r.finalItems() {
		link := run.Spec.Parent.Item
		if !run.Started() {
			continue
		}
		if started[link] {
			err = also(err, "item %d of %s has a second run that started", link.Index, link.Run)
		}
		started[link] = true
	}
	return err
}

// completedItemsActed wants a trace of each item that is on record as done, in its run or in the one which that resumes.
func completedItemsActed(r Record) (err error) {
	acts := r.actsOfItems()
	for name, run := range r.Final() {
		for _, result := range run.Status.Steps {
			for _, item := range result.Items {
				actor := name
				if result.Carried || item.At == "" {
					actor = run.Spec.Resume.Run
				}
				if item.Status == completed && acts[ItemLink{actor, item.Index}] == 0 {
					err = also(err, "item %d of %s has completed without a trace", item.Index, name)
				}
			}
		}
	}
	return err
}

func parallelHeld(r Record) error {
	underWay := map[string]map[string]bool{}
	for _, w := range r.Items {
		parent := w.Spec.Parent.Item.Run
		if underWay[parent] == nil {
			underWay[parent] = map[string]bool{}
		}
		if w.Started() && !w.Ended() {
			underWay[parent][w.Metadata.UID] = true
		} else {
			delete(underWay[parent], w.Metadata.UID)
		}
		if limit := r.SOPs[w.Spec.SOP].FanOut.Parallel; len(underWay[parent]) > limit {
			return fmt.Errorf("%s has %d items under way, and parallel is %d", parent, len(underWay[parent]), limit)
		}
	}
	return nil
}

// requestsWithinParallel is parallelHeld as the server has seen it.
func requestsWithinParallel(r Record) error {
	runs := r.Final()
	for _, act := range r.Acts {
		if limit := r.SOPs[runs[act.Run].Spec.SOP].FanOut.Parallel; act.isItem() && act.AtOnce > limit {
			return fmt.Errorf("%s had %d requests open at once, and parallel is %d", act.Run, act.AtOnce, limit)
		}
	}
	return nil
}

// NoItemLeft names the runs of items that still exist.
func NoItemLeft(r Record) (err error) {
	for _, run := range r.finalItems() {
		if !run.Deleted {
			err = also(err, "%s is still there, and is %q", run.Metadata.Name, run.Status.Phase)
		}
	}
	return err
}
