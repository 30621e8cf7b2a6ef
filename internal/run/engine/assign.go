package engine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// mostEarlier is how many of the latest outputs a model is shown beside its input.
const mostEarlier = 20

// Assign returns what a Job or the worker is given for a run's open attempt,
// under the configuration as it is now. An error fails the attempt.
func Assign(run *v1alpha1.SOPRun, config v1alpha1.SOPConfigSpec, now time.Time) (assignment.Assignment, error) {
	v := newView(run)
	step, attempt := v.podStep(), v.status.Attempt
	a := PodWork(run)
	a.TimeLeft = attempt.Deadline.Sub(now)
	a.Polling = PollingOf(run, settings.From(config))
	if attempt.Redraft != nil {
		a.Guidance = attempt.Redraft.Guidance
	}
	if attempt.Driver == v1alpha1.DriverJob || capability.Of(step).UsesAgent() {
		var err error
		a.AgentAlias = assignment.AgentOf(v.status.Definition, step)
		if a.Access.Agent, err = v.agent(a.AgentAlias, config.Agents); err != nil {
			return a, err
		}
	}
	if step.Kind == v1alpha1.KindExecute && len(step.Calls) == 0 {
		if a.Access.Agent.Model == nil {
			return a, fmt.Errorf("the agent %q has no model any more", a.AgentAlias)
		}
		a.Preamble, a.Earlier = v.status.Definition.Preamble, v.earlier(untrusted.MaxBytes(config.Untrusted))
	}
	gated := v.approvedByVoters()
	if attempt.Previewing {
		// A dry run is the operator's own code. A script runs before anyone has approved.
		gated = v.step().Preview == nil
	}
	err := a.Equip(config, gated)
	return a, err
}

// approvedByVoters reports whether the current attempt has passed its own gate by votes, and not by a timeout.
func (v *view) approvedByVoters() bool {
	if item := v.status.Item; item != nil {
		return item.Approved
	}
	revision := v.status.Attempt.Revision
	return revision != nil && v.status.Gates[*revision].Approvals > 0
}

// Marker returns that of a run's frames. Whoever wrote the event cannot know it.
func Marker(run *v1alpha1.SOPRun) string {
	sum := sha256.Sum256([]byte("frame " + run.UID))
	return fmt.Sprintf("%x", sum[:12])
}

// agent returns an agent's configuration with the run's pinned part in it, if the agent may work in the run.
func (v *view) agent(alias string, agents map[string]v1alpha1.Agent) (v1alpha1.Agent, error) {
	agent, configured := agents[alias]
	pinned, wasConfigured := v.status.Agents[alias]
	if !configured && (wasConfigured || alias != v1alpha1.DefaultAgent) {
		return agent, fmt.Errorf("the agent %q is not configured; add it to agents in the SOPConfig", alias)
	}
	check := v.checkReservation
	if v.status.Attempt.Previewing {
		check = v.checkPreviewAgent
	}
	if err := check(alias, agents); err != nil {
		return agent, err
	}
	if wasConfigured {
		agent.PinnedAgent = pinned
	}
	return agent, nil
}

// bindingsOf returns the bindings in a step's arguments and instructions.
func bindingsOf(step *v1alpha1.Step, syntax binding.Syntax) []binding.Binding {
	var written []any
	if syntax.FillsBody() {
		written = append(written, step.Body)
	}
	if step.Kind == v1alpha1.KindCapability {
		written = append(written, jsonvalue.FromField(step.With))
	} else {
		for _, call := range step.Calls {
			written = append(written, jsonvalue.FromField(call.Args))
		}
	}
	found, _ := syntax.Find(written)
	return found
}

// bound looks up a step's bindings. They resolve, or the attempt would not have started.
func (v *view) bound(step *v1alpha1.Step) map[string]*apiextensionsv1.JSON {
	values, scope := map[string]*apiextensionsv1.JSON{}, v.scope()
	for _, b := range bindingsOf(step, scope.Syntax) {
		if _, known := values[b.Text]; !known && !b.ReadsCalls() {
			value, _ := scope.Value(b)
			values[b.Text] = jsonvalue.ToField(value)
		}
	}
	return values
}

// dataForPod returns what is read by the expressions that depend on the step's own work.
func (v *view) dataForPod(step *v1alpha1.Step) map[expression.Name]*apiextensionsv1.JSON {
	var sources []binding.Source
	for _, b := range bindingsOf(step, v.syntax()) {
		if b.Expression != nil && b.ReadsCalls() {
			sources = append(sources, b.Sources()...)
		}
	}
	sources = append(sources, sourcesOf(step.Result)...)
	if definition.Polls(step) {
		sources = append(sources, sourcesOf(slices.Concat(step.Until, step.Assert)...)...)
	}
	if len(sources) == 0 {
		return nil
	}
	return dataFor(sources, v.scope().Data())
}

// sourcesOf returns what bare expressions read.
func sourcesOf(texts ...string) (sources []binding.Source) {
	for _, text := range texts {
		if compiled, err := expression.Compile(text); err == nil {
			sources = append(sources, binding.Binding{Expression: compiled}.Sources()...)
		}
	}
	return sources
}

// dataFor returns only the part of the data that the sources read, since a run's outputs can be large.
func dataFor(sources []binding.Source, all expression.Data) map[expression.Name]*apiextensionsv1.JSON {
	data := map[expression.Name]*apiextensionsv1.JSON{}
	for _, source := range sources {
		name := source.Name
		if _, done := data[name]; done || name == expression.Calls || name == expression.Output {
			continue
		}
		value := all[name]
		if fields, isObject := value.(map[string]any); isObject && !slices.Contains(sources, binding.Source{Name: name}) {
			fields = maps.Clone(fields)
			maps.DeleteFunc(fields, func(key string, _ any) bool {
				return !slices.Contains(sources, binding.Source{Name: name, Key: key})
			})
			value = fields
		}
		data[name] = jsonvalue.ToField(value)
	}
	return data
}

// PodWork returns the part of an Assignment that says what a run's open attempt is to do, and not with what access.
func PodWork(run *v1alpha1.SOPRun) assignment.Assignment {
	v := newView(run)
	step, attempt := v.podStep(), v.status.Attempt
	work := assignment.Assignment{
		Origin:   originOf(run),
		Attempt:  attempt.Number,
		Section:  sectionOf(run),
		Format:   v.status.Definition.Format,
		Step:     *step,
		Input:    jsonvalue.ToField(v.input(attempt.InputFrom)),
		Bound:    v.bound(step),
		Data:     v.dataForPod(step),
		Marker:   Marker(run),
		Approved: v.comparesInPod(),
	}
	if attempt.Previewing {
		work.Previewing, _ = v.previewing() // The preview has begun, so this succeeded then, on the same data.
	}
	return work
}

// sectionOf returns the part of a Pod's log that a run's open attempt writes.
func sectionOf(run *v1alpha1.SOPRun) steplog.Section {
	if run.Spec.IsItem() {
		return steplog.OfItem(run.Spec.Parent.Item.Attempt, run.Spec.Parent.Item.Index)
	}
	return steplog.OfAttempt(run.Status.Attempt.Number)
}

// originOf names, for an item, the run and the step that its author knows.
func originOf(run *v1alpha1.SOPRun) assignment.Origin {
	origin := assignment.Origin{
		Namespace: run.Namespace,
		SOP:       definition.Referent(run.Spec.SOP),
		Run:       run.Name,
		Step:      run.Status.CurrentStep,
	}
	if item := run.Status.Item; item != nil {
		origin.Run = run.Spec.Parent.Run
		origin.Step = item.Step
	}
	return origin
}

// earlier returns the payload and the latest outputs, oldest first, except for the one that is the step's input.
func (v *view) earlier(maxBytes int) (earlier []assignment.Earlier) {
	attempts := map[int32]bool{}
	for _, h := range v.allHistories() {
		attempts[h.latest] = true
	}
	latest := slices.Sorted(maps.Keys(attempts))
	for _, attempt := range slices.Compact(append([]int32{0}, latest[max(len(latest)-mostEarlier, 0):]...)) {
		label := "the payload of the event"
		if attempt > 0 {
			label = "the output of " + describe(v.completedStep(attempt))
		}
		if text := jsonvalue.Text(v.value(attempt)); text != "" && attempt != v.status.Attempt.InputFrom {
			// With more than the model may see, so that the Pod knows of the cut, and redacts before it.
			earlier = append(earlier, assignment.Earlier{Label: label, Text: untrusted.Clip(text, maxBytes+16<<10)})
		}
	}
	return earlier
}
