package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

const (
	// budget leaves room in a run's object for what is added unmeasured: a
	// report, votes, and the status that says the run is too large.
	budget = limits.Run - 128*limits.KiB

	// An input of this size is not stored again by a step that passes it on.
	// Smaller ones are, because a plain output is easier to read, until the
	// run is crowded.
	largeValue   = 16 * limits.KiB
	crowded      = budget / 4
	crowdedValue = 128
)

// storedSize measures as the API server encodes, with < and & escaped.
func storedSize(object any) int {
	data, _ := json.Marshal(object) // API types always encode.
	return len(data) + len(",")
}

// CheckNew returns an error unless a new run leaves room for its status.
func CheckNew(run *v1alpha1.SOPRun) error {
	if size := storedSize(run); size > int(budget-limits.SOP) {
		return fmt.Errorf("the run is %d bytes as it is stored, which leaves no room for its steps within the limit of %s", size, limits.Run)
	}
	return nil
}

// record ends the current attempt. It reports false if the run cannot hold
// the result, and has failed for that.
func (m *machine) record(result v1alpha1.StepResult, output any) bool {
	attempt := m.status.Attempt
	result.Number, result.InputFrom, result.At = m.status.CurrentStep, attempt.InputFrom, new(m.now)
	result.Error, result.Revision = untrusted.Clip(result.Error, int(limits.Output)), attempt.Revision
	result.ID = m.step().ID
	result.Redraft = attempt.Redraft != nil
	if m.report != nil {
		result.Checked = m.ticked(m.report)
		result.By, result.Reason, m.report = m.report.By, m.report.Reason, nil
	}
	result.Trace, m.trace = m.trace, v1alpha1.Trace{}
	if attempt.FanOut != nil {
		// A step that has failed keeps the list too, so that a resume knows which items are done.
		result.Items, result.Output = m.itemRecords(), jsonvalue.ToField(m.itemsOutput())
		attempt.FanOut = nil
		m.forgetSize()
	} else {
		m.storeOutput(&result, output)
	}
	m.status.Steps = append(m.status.Steps, result)

	if m.fits(storedSize(result)) {
		m.status.Attempt = nil
		return true
	}
	m.tooLarge()
	m.status.Steps[attempt.Number-1] = v1alpha1.StepResult{
		Number: result.Number, Status: v1alpha1.StepFailed, Error: m.status.Message, By: result.By, Revision: result.Revision, At: result.At,
	}
	return false
}

func (m *machine) tooLarge() {
	m.end(v1alpha1.RunFailed, v1alpha1.ReasonTooLarge, "the run's data does not fit in the limit of %s", limits.Run)
}

// storeOutput points at the input wherever a large one is repeated, as the
// whole output or as one of its fields.
func (m *machine) storeOutput(result *v1alpha1.StepResult, output any) {
	from := m.origin(result.InputFrom)
	threshold := largeValue
	if m.measure() > int(crowded) {
		threshold = crowdedValue
	}
	if output != nil && m.atLeast(from, int(threshold)) {
		input := m.value(from)
		if isInput(output, input) {
			result.PassedOn = &v1alpha1.PassedOn{From: from}
			return
		}
		fields, _ := output.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if key != "" && isInput(fields[key], input) {
				rest := maps.Clone(fields)
				delete(rest, key)
				result.PassedOn, output = &v1alpha1.PassedOn{From: from, Field: key}, rest
				break
			}
		}
	}
	result.Output = jsonvalue.ToField(output)
}

// isInput reports whether a value is the step's input, passed on unchanged.
func isInput(value, input any) bool {
	object, isObject := value.(map[string]any)
	if !isObject {
		return reflect.DeepEqual(value, input)
	}
	inputObject, inputIsObject := input.(map[string]any)
	return inputIsObject && sameMap(object, inputObject)
}

// sameMap compares two maps by identity. That is enough, because the engine
// shares an object that it passes on. A comparison by content would be slow: a
// loop that wraps its input makes objects that are thousands of levels deep,
// and that differ only at the last level.
func sameMap(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// origin skips an attempt that only passed its value on, so pointers do not chain.
func (m *machine) origin(attempt int32) int32 {
	if attempt > 0 {
		if passed := m.status.Steps[attempt-1].PassedOn; passed != nil && passed.Field == "" {
			return passed.From
		}
	}
	return attempt
}

// atLeast reports whether the payload or an output is that large when stored.
func (m *machine) atLeast(attempt int32, size int) bool {
	field := m.run.Spec.Payload
	if attempt > 0 {
		result := &m.status.Steps[attempt-1]
		if result.PassedOn != nil {
			return true
		}
		field = result.Output
	}
	return field != nil && (len(field.Raw) > size || storedSize(field) > size)
}

// forgetSize makes the next measure count the whole run again.
func (m *machine) forgetSize() { m.size = 0 }

func (m *machine) measure() int {
	if m.size == 0 {
		m.size = storedSize(m.run)
	}
	return m.size
}

// fits accounts for bytes that were just added to the status, makes room if
// it must, and reports whether the run is within its budget.
func (m *machine) fits(added int) bool {
	if m.size != 0 {
		m.size += added
	}
	if m.measure() > int(budget) {
		m.dropSuperseded()
	}
	return m.size <= int(budget)
}

// dropSuperseded removes the outputs that nothing can read any more.
func (m *machine) dropSuperseded() {
	needed := make([]bool, len(m.status.Steps)+1)
	needed[len(m.status.Steps)] = true
	for _, h := range m.allHistories() {
		needed[h.latest] = true
	}
	newestFanOut := map[int32]int{}
	for i := range m.status.Steps {
		if result := &m.status.Steps[i]; result.Items != nil {
			newestFanOut[result.Number] = i + 1
		}
	}
	for _, attempt := range newestFanOut {
		needed[attempt] = true
	}
	// A retry reads the attempt's input again, and a new draft the input behind it.
	if attempt := m.status.Attempt; attempt != nil && attempt.InputFrom > 0 {
		needed[attempt.InputFrom] = true
		needed[m.status.Steps[attempt.InputFrom-1].InputFrom] = true
	}
	for i := range slices.Backward(m.status.Steps) {
		result := &m.status.Steps[i]
		switch {
		case needed[i+1] && result.PassedOn != nil:
			needed[result.PassedOn.From] = true
		case needed[i+1]:
		case result.Output != nil || result.PassedOn != nil || len(result.Error) > messageLength || result.ToolCalls != nil:
			m.size -= storedSize(result)
			result.Output, result.PassedOn, result.ToolCalls, result.OutputDropped = nil, nil, nil, true
			result.Error = untrusted.Clip(result.Error, messageLength)
			m.size += storedSize(result)
		}
	}
}

// Abort fails a run at once, because the API server will not store something that the run needs.
type Abort struct {
	Reason  v1alpha1.Reason
	Message string
}

func (e Abort) apply(m *machine) { m.end(v1alpha1.RunFailed, e.Reason, "%s", e.Message) }
