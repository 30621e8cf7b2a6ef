package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// ItemsToStart returns the runs to make for the items that may start now, in order, up to a number.
func ItemsToStart(run *v1alpha1.SOPRun, most int) (runs []*v1alpha1.SOPRun) {
	isHeld := run.Status.Phase != v1alpha1.RunRunning || run.Status.Reason == v1alpha1.ReasonFrozen
	if FanningOut(&run.Status) == nil || isHeld {
		return nil
	}
	for _, index := range newView(run).startable(most) {
		runs = append(runs, itemRun(run, index))
	}
	return runs
}

func itemRun(run *v1alpha1.SOPRun, index int32) *v1alpha1.SOPRun {
	const longestPrefix = 28
	attempt := run.Status.Attempt.Number
	link := v1alpha1.Parent{
		Run:     run.Name,
		UID:     run.UID,
		Attempt: attempt,
		// An item is no level of its own: it has the same SOP, and the same runs above it.
		SOPs: []string{},
		Item: &v1alpha1.ItemOf{Run: run.Name, UID: run.UID, Attempt: attempt, Index: index},
	}
	if above := run.Spec.Parent; above != nil {
		link.SOPs = slices.Clone(above.SOPs)
	}
	prefix := strings.TrimRight(run.Name[:min(len(run.Name), longestPrefix)], ".-")
	identity := fmt.Sprintf("%s/%d", run.UID, attempt)
	if round := run.Status.Attempt.Round; round > 0 {
		identity += fmt.Sprint("/", round)
	}
	sum := sha256.Sum256([]byte(identity))
	return runBelow(run, fmt.Sprintf("%s-item-%d-%x", prefix, index, sum[:6]), run.Spec.SOP, link)
}

// runBelow returns a run that another one starts, for the same requester.
func runBelow(run *v1alpha1.SOPRun, name, sop string, link v1alpha1.Parent) *v1alpha1.SOPRun {
	link.EarlierRequesters = run.Requesters()[1:]
	below := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: run.Namespace, Name: name},
		Spec: v1alpha1.SOPRunSpec{
			SOP:             sop,
			Parent:          &link,
			Trigger:         v1alpha1.RunTrigger{Source: cmp.Or(run.Spec.Trigger.Source, v1alpha1.SourceManual)},
			Requester:       run.Spec.Requester,
			RequesterGroups: run.Spec.RequesterGroups,
		},
	}
	if link.Item != nil {
		below.Labels = map[string]string{v1alpha1.LabelItemOf: definition.ObjectName(link.Item.Run)}
	}
	return below
}

// ItemStanding says what an item's parent makes of the item's run.
type ItemStanding string

// The standings.
const (
	// ItemUnadopted may yet be adopted.
	ItemUnadopted ItemStanding = "Unadopted"
	// ItemOpen is under way.
	ItemOpen ItemStanding = "Open"
	// ItemRecorded has had its turn, so the parent needs this run no more.
	ItemRecorded ItemStanding = "Recorded"
	// ItemOrphaned has no parent that is at its attempt. A cache that lags can show this wrongly.
	ItemOrphaned ItemStanding = "Orphaned"
)

// StandingOfItem returns the standing of an item's run. parent is nil if it is gone.
func StandingOfItem(item, parent *v1alpha1.SOPRun) ItemStanding {
	link := item.Spec.Parent.Item
	if parent == nil || parent.UID != link.UID {
		return ItemOrphaned
	}
	attempt := FanningOut(&parent.Status)
	switch {
	case attempt == nil || attempt.Number != link.Attempt:
		return ItemOrphaned
	case link.Index >= attempt.FanOut.Next:
		return ItemUnadopted
	case slices.ContainsFunc(attempt.FanOut.Open, func(open v1alpha1.OpenItem) bool { return open.UID == item.UID }):
		return ItemOpen
	default:
		return ItemRecorded
	}
}

// AdmitItem starts the run of an item that its parent has adopted. It needs no slot, because parallel bounds the items.
type AdmitItem struct {
	Parent *v1alpha1.SOPRun
}

func (e AdmitItem) apply(m *machine) {
	if m.status.StartedAt != nil || StandingOfItem(m.run, e.Parent) != ItemOpen {
		return
	}
	parent := newView(e.Parent)
	m.slot = true
	m.status.StartedAt = new(m.now)
	m.status.Definition = parent.definitionForItem()
	m.status.Item = &v1alpha1.ItemData{
		Step:          parent.status.CurrentStep,
		Values:        parent.valuesForItem(m.run.Spec.Parent.Item.Index),
		Unlocked:      parent.unlockedPolicies(),
		Approved:      parent.approvedByVoters(),
		PreviewDigest: parent.previewOfItem(m.run.Spec.Parent.Item.Index),
	}
	m.status.Agents = maps.Clone(parent.status.Agents)
	m.status.ConcurrencyKey = parent.status.ConcurrencyKey
	m.status.Workspace = parent.status.Workspace
	m.status.KeptPods = podsLentTo(m.run, e.Parent)
	m.status.Commit = parent.status.Commit
	m.status.Mandate = MandateBelow(e.Parent, m.settings.Agents)
	if definition.Callee(parent.step()) != "" {
		m.status.PinnedSOPs = slices.Clone(parent.status.PinnedSOPs)
		m.status.Inherited = parent.approvalsForItems()
	}
	if !m.fits(0) {
		m.status.Definition, m.status.Item, m.status.PinnedSOPs = nil, nil, nil
		m.tooLarge()
		return
	}
	m.follow(&move{step: 1})
}

// definitionForItem returns an SOP with the work of the current step, and without all that applies to the step as a whole.
func (v *view) definitionForItem() *v1alpha1.SOPSpec {
	sop, whole := v.status.Definition, v.step()
	step := v1alpha1.Step{
		Number:     1,
		ID:         whole.ID,
		Title:      whole.Title,
		Body:       whole.Body,
		Kind:       whole.Kind,
		Capability: whole.Capability,
		With:       whole.With,
		Agent:      whole.Agent,
		Result:     whole.Result,
		Output:     whole.Output,
		Assert:     whole.Assert,
		Timeout:    whole.Timeout,
		Preview:    whole.Preview,
		Repeating:  whole.Repeating,
	}
	step.ForEach, step.Parallel, step.MaxFailures = "", 0, nil
	spec := v1alpha1.SOPSpec{
		Format:           sop.Format,
		Description:      "one item of " + describe(whole),
		ExecutionMode:    v1alpha1.ModeAuto,
		Agent:            sop.Agent,
		ConcurrencyGroup: sop.ConcurrencyGroup,
		Steps:            []v1alpha1.Step{step},
	}
	return spec.DeepCopy()
}

// scopeOfItem adds an item to a scope.
func scopeOfItem(scope binding.Scope, item any, index int) binding.Scope {
	return scope.With(expression.Item, item).With(expression.Index, jsonvalue.FromText(fmt.Sprint(index)))
}

// valuesForItem returns, as JSON, what the current step reads for one item.
func (v *view) valuesForItem(index int32) string {
	step := v.step()
	items, _ := v.items() // The attempt started, so this succeeded then, on the same data.
	sources := []binding.Source{{Name: expression.Item}}
	if takesInput(step) {
		sources = append(sources, binding.Source{Name: expression.Input})
	}
	bindings := bindingsOf(step, v.syntax())
	if step.Preview != nil {
		bindings = append(bindings, bindingsOf(v.previewStep(), v.syntax())...)
	}
	for _, b := range bindings {
		sources = append(sources, b.Sources()...)
	}
	sources = append(sources, sourcesOf(slices.Concat([]string{step.Result}, step.Until, step.Assert)...)...)
	return jsonvalue.Compact(dataFor(sources, scopeOfItem(v.scope(), items[index], int(index)).Data()))
}

// takesInput reports whether a step's work is given the input even where no expression reads it.
// The input is often the whole list, so a copy in every item would make the cost of n items grow as n².
func takesInput(step *v1alpha1.Step) bool {
	if definition.Does(step, v1alpha1.CapabilitySOPRun) {
		_, hasPayload := jsonvalue.Lookup(jsonvalue.FromField(step.With), []string{"payload"})
		return !hasPayload || step.Preview != nil
	}
	// A command reads it from standard input, and a model in its prompt.
	uses := capability.Of(step).Uses
	return step.With == nil || step.Preview != nil || uses == capability.Shell || uses == capability.Model
}

// dataOfItem returns what the expressions in an item's run read.
func (v *view) dataOfItem() expression.Data {
	if v.itemData == nil {
		var fields map[expression.Name]*apiextensionsv1.JSON
		_ = json.Unmarshal([]byte(v.status.Item.Values), &fields) // valuesForItem has written it.
		v.itemData = expression.Data{}
		for name, field := range fields {
			v.itemData[name] = jsonvalue.FromField(field)
		}
	}
	return v.itemData
}

// ItemOf returns the item that a started item's run is for.
func ItemOf(run *v1alpha1.SOPRun) any { return newView(run).dataOfItem()[expression.Item] }
