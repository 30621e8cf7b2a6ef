package userclient

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// PodAttempt is an attempt that the Pod of a Job has made.
type PodAttempt struct {
	Step    int32  `json:"step"`
	Attempt int32  `json:"attempt"`
	Pod     string `json:"pod"`
	// Item is the index of the item of for_each that the Pod has worked on.
	Item *int32 `json:"item,omitempty"`
	// Run is the run that the item has started with sop.run, and RunStep the step of that run which had the Pod.
	Run     string `json:"run,omitempty"`
	RunStep string `json:"runStep,omitempty"`

	// Part is its part of the Pod's log, if that log has sections.
	Part steplog.Selection `json:"-"`

	source logSource
}

// logSource is the attempt as the run that lists it knows it.
type logSource struct {
	run     *v1alpha1.SOPRun
	attempt int32
	item    *int32
	isOpen  bool
}

// PodAttempts returns those of a run that have begun, in order. Those of its items are not among them.
func PodAttempts(run *v1alpha1.SOPRun) (begun []PodAttempt) {
	// An item's retries have the same section, which is then several times in a Pod's log.
	times := map[string]int{}
	add := func(step int32, pod string, source logSource) {
		if pod == "" || assignment.NeedsWorker(&run.Status.Definition.Steps[step-1]) {
			return
		}
		section := record.SectionOf(run, source.attempt)
		name := record.LogName(pod, section)
		times[name]++
		begun = append(begun, PodAttempt{
			Step:    step,
			Attempt: source.attempt,
			Pod:     pod,
			Part:    steplog.Selection{Section: section, After: times[name] - 1, Through: times[name]},
			source:  source,
		})
	}
	for i, result := range run.Status.Steps {
		add(result.Number, result.Pod, logSource{run: run, attempt: int32(i + 1)})
	}
	if open := run.Status.Attempt; open != nil && open.Claim != nil {
		add(run.Status.CurrentStep, open.Claim.Pod, logSource{run: run, attempt: open.Number, isOpen: true})
	}
	return begun
}

// ItemPods returns the attempts at one of a run's items that have begun, in order. Once the item has ended, those in
// the same Pod count as one. For sop.run, they are the attempts of the run that the item has started.
func (c *Client) ItemPods(ctx context.Context, run *v1alpha1.SOPRun, item progress.Item) ([]PodAttempt, error) {
	if assignment.NeedsWorker(&run.Status.Definition.Steps[item.Step-1]) {
		return nil, nil
	}
	begun, childName, err := c.workOn(ctx, run, item)
	if err != nil {
		return nil, err
	}
	if childName != "" {
		inChild, err := c.attemptsOfChild(ctx, childName)
		if err != nil {
			return nil, err
		}
		begun = append(begun, inChild...)
	}
	for i := range begun {
		begun[i].Step = item.Step
		begun[i].Attempt = item.Attempt
		begun[i].Item = &item.Index
	}
	return begun, nil
}

// workOn returns the attempts that Pods have made at an item, and the run that it has started.
func (c *Client) workOn(
	ctx context.Context, run *v1alpha1.SOPRun, item progress.Item,
) (begun []PodAttempt, child string, err error) {
	if item.State != progress.Running {
		return attemptsInRecord(run, item), item.Record.Run, nil
	}
	own, err := c.Run(ctx, item.OwnRun)
	if err != nil {
		// The item has just ended, and a later version of its parent has its record.
		return nil, "", client.IgnoreNotFound(err)
	}
	if open := own.Status.Attempt; open != nil {
		child = open.Child
	}
	return PodAttempts(own), child, nil
}

// attemptsInRecord returns one for each Pod of an item that has ended. The record does not list every retry.
func attemptsInRecord(run *v1alpha1.SOPRun, item progress.Item) (attempts []PodAttempt) {
	for i, pod := range item.Record.Pods {
		if slices.Contains(item.Record.Pods[:i], pod) {
			continue
		}
		attempts = append(attempts, PodAttempt{
			Pod:    pod,
			Part:   steplog.Selection{Section: steplog.OfItem(item.Attempt, item.Index)},
			source: logSource{run: run, attempt: item.Attempt, item: &item.Index},
		})
	}
	return attempts
}

func (c *Client) attemptsOfChild(ctx context.Context, name string) ([]PodAttempt, error) {
	found, err := c.Record(ctx, name)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	child := found.Run
	attempts := PodAttempts(child)
	for i := range attempts {
		attempts[i].Run = child.Name
		attempts[i].RunStep = definition.OutputKey(&child.Status.Definition.Steps[attempts[i].Step-1])
	}
	return attempts, nil
}
