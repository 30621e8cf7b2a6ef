package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/spec/freeze"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// A step with for_each is one attempt, and each of its items is a run with that one step. An item's run is made first,
// and starts only once AdoptItem has stored its UID. ReturnItem stores its result, and then the run is deleted.
// So the attempt alone says how many items are under way, and which may never start again.

// FanningOut returns a run's open attempt if it waits for items, and else nil.
func FanningOut(status *v1alpha1.SOPRunStatus) *v1alpha1.Attempt {
	if a := status.Attempt; a != nil && a.FanOut != nil && a.Driver == v1alpha1.DriverItems {
		return a
	}
	return nil
}

func (m *machine) fanningOut(number int32) *v1alpha1.Attempt {
	if a := FanningOut(m.status); a != nil && a.Number == number {
		return a
	}
	return nil
}

// listOf returns the items of a step.
func listOf(step *v1alpha1.Step, scope binding.Scope) ([]any, error) {
	source, err := expression.Compile(step.ForEach)
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	value, err := source.Value(scope.Data(), expression.Ordinary)
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	items, isList := value.([]any)
	if !isList {
		return nil, fmt.Errorf("for_each: `%.200s` must be a list, and is %.200s", source.Source, jsonvalue.Compact(value))
	}
	if len(items) > limits.Items {
		return nil, fmt.Errorf("for_each: the list has %d items, over the limit of %d", len(items), limits.Items)
	}
	return items, jsonvalue.Check("for_each: the list", items, limits.Payload)
}

// items returns those of the current step. Nothing that the list is made from changes while its attempt is open.
func (v *view) items() ([]any, error) {
	if earlier := v.partlyDone(); earlier != nil && v.doesOnlyItems() {
		return ItemsOf(earlier), nil
	}
	return listOf(v.step(), v.scope())
}

// Items returns those of a run's current step, which has for_each.
func Items(run *v1alpha1.SOPRun) ([]any, error) { return newView(run).items() }

func (m *machine) startItems() *move {
	step, attempt := m.step(), m.status.Attempt
	items, err := m.items()
	if err == nil && assignment.UsesAgent(m.status.Definition, step, m.settings.Agents) {
		err = m.checkReservation(assignment.AgentOf(m.status.Definition, step), m.settings.Agents)
	}
	if err != nil {
		return m.finish(nil, err)
	}
	room, err := m.roomForItems(items)
	if err != nil {
		return m.finish(nil, err)
	}
	if assignment.DriverOf(m.status.Definition, step, m.settings.Agents) != v1alpha1.DriverJob {
		m.status.KeptPods = nil
	}
	attempt.Driver = v1alpha1.DriverItems
	attempt.StartedAt = new(m.now)
	attempt.FanOut = &v1alpha1.FanOut{Total: int32(len(items)), Room: room}
	for _, result := range m.doneBefore(items) {
		m.keepItem(result)
	}
	m.showItems()
	m.settleItems()
	return nil
}

// settleItems ends the attempt if no item is under way and none may start. Otherwise it says how far they have come.
func (m *machine) settleItems() {
	attempt := m.status.Attempt
	if len(attempt.FanOut.Open) > 0 || len(m.startable(1)) > 0 {
		// A run that a freeze has queued goes on only through start.
		if m.status.Phase != v1alpha1.RunQueued {
			m.showItems()
		}
		return
	}
	if attempt.FanOut.Outdated != "" && attempt.Stop == nil && !m.overBudget() {
		m.follow(m.askForRest())
		return
	}
	completed := len(attempt.FanOut.Finished) - len(failedAmong(attempt.FanOut.Finished))
	var result v1alpha1.Result
	switch {
	case m.overBudget():
		result.Error = m.itemsFailure().Error()
	case attempt.Stop != nil && completed < int(attempt.FanOut.Total):
		// An item that the cancel has stopped is no failure to tolerate. A resume must do it.
		result.Error = Interruption
	default:
		result.Output = jsonvalue.ToField(m.itemsOutput())
	}
	m.conclude(result)
}

// showItems says how far the items have come, and whether a freeze keeps more from starting.
func (m *machine) showItems() {
	attempt := m.status.Attempt
	counts := describe(m.step()) + ": " + ItemCounts(attempt.FanOut)
	active := m.holdingFreeze()
	switch {
	case attempt.Stop != nil:
		m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonStopping, "%s", counts)
	case active == nil:
		m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonAwaitingItems, "%s", counts)
	case len(attempt.FanOut.Open) == 0:
		m.awaitThaw(active)
	default:
		m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonFrozen, "%s; the rest are held by %s", counts, freeze.Describe(active.FreezeWindow))
	}
}

// ItemCounts says how far the items have come, as in "7 of 12 done, 1 failed, 2 running".
func ItemCounts(fanOut *v1alpha1.FanOut) string {
	failed := len(failedAmong(fanOut.Finished))
	text := fmt.Sprintf("%d of %d done", len(fanOut.Finished)-failed, fanOut.Total)
	if failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	if len(fanOut.Open) > 0 {
		text += fmt.Sprintf(", %d running", len(fanOut.Open))
	}
	return text
}

func failedAmong(results []v1alpha1.ItemResult) (failed []v1alpha1.ItemResult) {
	for _, result := range results {
		if result.Status == v1alpha1.StepFailed {
			failed = append(failed, result)
		}
	}
	return failed
}

func (v *view) overBudget() bool {
	fanOut := v.status.Attempt.FanOut
	tolerated, _ := definition.MaxFailures(v.step(), int(fanOut.Total)) // The SOP is valid.
	return len(failedAmong(fanOut.Finished)) > tolerated
}

// itemsFailure names the failed items, and gives the first one's error.
func (v *view) itemsFailure() error {
	const mostNamed = 20
	fanOut := v.status.Attempt.FanOut
	items, _ := v.items()
	failed := failedAmong(fanOut.Finished)
	var names []string
	for _, result := range failed[:min(len(failed), mostNamed)] {
		names = append(names, ItemName(items[result.Index]))
	}
	if len(failed) > mostNamed {
		names = append(names, "…")
	}
	text := fmt.Sprintf("%d of %d items failed (%s)", len(failed), fanOut.Total, strings.Join(names, ", "))
	if left := int(fanOut.Total) - len(fanOut.Finished); left > 0 {
		text += fmt.Sprintf(", and %d did not start", left)
	}
	return errors.New(text + "; " + names[0] + ": " + failed[0].Error)
}

// ItemName returns a short text for an item. An object goes by its name, if it has one.
func ItemName(item any) string {
	const longest = 80
	for _, path := range [][]string{{"name"}, {"metadata", "name"}} {
		if name, found := jsonvalue.Lookup(item, path); found && name != nil {
			return untrusted.Line(jsonvalue.Text(name), longest)
		}
	}
	if text, isText := item.(string); isText && text != "" {
		return untrusted.Line(text, longest)
	}
	return untrusted.Line(jsonvalue.Compact(item), longest)
}

// startable returns the indexes of the items that may start now, in order, up to a number.
func (v *view) startable(most int) (indexes []int32) {
	attempt := v.status.Attempt
	fanOut := attempt.FanOut
	if attempt.Stop != nil || fanOut.Outdated != "" || v.overBudget() {
		return nil
	}
	// Items are finished before their turn in a run that resumes another, and after a gate for the rest.
	ahead := map[int32]bool{}
	for _, result := range fanOut.Finished {
		if result.Index >= fanOut.Next {
			ahead[result.Index] = true
		}
	}
	free := min(most, definition.Parallel(v.step())-len(fanOut.Open))
	for index := fanOut.Next; index < fanOut.Total && len(indexes) < free; index++ {
		if !ahead[index] {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// AdoptItem records the run that was made for the next item, which lets that one start.
type AdoptItem struct {
	Attempt, Index int32
	Run            string
	UID            types.UID
	// Workspace is the claim that was made for the items to share, if they need one.
	Workspace string
}

func (e AdoptItem) apply(m *machine) {
	attempt := m.fanningOut(e.Attempt)
	if attempt == nil || !slices.Equal(m.startable(1), []int32{e.Index}) {
		return
	}
	if e.Workspace != "" {
		m.status.Workspace = e.Workspace
	}
	attempt.FanOut.Next = e.Index + 1
	item := v1alpha1.OpenItem{Index: e.Index, Run: e.Run, UID: e.UID}
	item.Pod = m.lendPod()
	attempt.FanOut.Open = append(attempt.FanOut.Open, item)
	m.settleItems()
}

// ReturnItem ends an item that is under way.
type ReturnItem struct {
	Attempt, Index int32
	// Run is the item's, at its end. Without one, Cause says why there is none.
	Run   *v1alpha1.SOPRun
	Cause string
}

func (e ReturnItem) apply(m *machine) {
	attempt := m.fanningOut(e.Attempt)
	if attempt == nil {
		return
	}
	position := slices.IndexFunc(attempt.FanOut.Open, func(open v1alpha1.OpenItem) bool { return open.Index == e.Index })
	if position < 0 {
		return
	}
	attempt.FanOut.Open = slices.Delete(attempt.FanOut.Open, position, position+1)
	if e.Run != nil && e.Run.Status.Reason == v1alpha1.ReasonPreviewChanged {
		m.noteOutdatedItem(e.Index, e.Run)
		m.settleItems()
		return
	}
	if attempt.FanOut.Outdated == "" {
		attempt.PreviewChanges = 0
	}
	result := v1alpha1.ItemResult{Status: v1alpha1.StepFailed, Error: e.Cause}
	if e.Run != nil {
		result = resultOfItem(e.Run)
		m.status.KeptPods = append(m.status.KeptPods, e.Run.Status.KeptPods...)
		m.dropPodsIfIdle()
	}
	result.Index = e.Index
	result.At = new(m.now)
	m.keepItem(result)
	if result.Status == v1alpha1.StepFailed && attempt.Stop == nil {
		items, _ := m.items()
		m.emit(StepFailed, "%s failed for %s: %s", describe(m.step()), ItemName(items[e.Index]), result.Error)
	}
	m.settleItems()
}

// abandonItems records the items that are under way as failed, without waiting for them.
func (m *machine) abandonItems() {
	fanOut := m.status.Attempt.FanOut
	for _, open := range fanOut.Open {
		m.keepItem(v1alpha1.ItemResult{
			Index:  open.Index,
			Status: v1alpha1.StepFailed,
			Error:  "the run was abandoned during the item, so the outcome is unknown",
			At:     new(m.now),
		})
	}
	fanOut.Open = nil
}

// ItemsDelayed says why the runs of further items cannot be made yet.
type ItemsDelayed struct {
	Attempt int32
	Cause   string
}

func (e ItemsDelayed) apply(m *machine) {
	if attempt := m.fanningOut(e.Attempt); attempt != nil {
		m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonQuotaExceeded, "%s: %s; no more can start yet: %s",
			describe(m.step()), ItemCounts(attempt.FanOut), e.Cause)
	}
}
