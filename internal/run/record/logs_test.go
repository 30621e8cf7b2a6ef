package record

import (
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
	"github.com/sop-operator/sop-operator/test/must"
)

func TestEachPodIsListedOnceWithItsSections(t *testing.T) {
	run := &v1alpha1.SOPRun{Status: v1alpha1.SOPRunStatus{
		Definition: &v1alpha1.SOPSpec{Steps: []v1alpha1.Step{
			{Kind: v1alpha1.KindCapability, Capability: v1alpha1.CapabilityShellExec},
			{Kind: v1alpha1.KindCapability, Capability: v1alpha1.CapabilityHTTPRequest},
		}},
		Steps: []v1alpha1.StepResult{
			{Number: 1, Trace: v1alpha1.Trace{Pod: "old"}, Carried: true},
			{Number: 1, Trace: v1alpha1.Trace{Pod: "a"}},
			{Number: 2, Trace: v1alpha1.Trace{Pod: "worker"}},
			{Number: 1, Items: []v1alpha1.ItemResult{{Index: 0, Pods: []string{"a", "a", "b"}}}},
		},
		Attempt: &v1alpha1.Attempt{Number: 5, FanOut: &v1alpha1.FanOut{
			Finished: []v1alpha1.ItemResult{{Index: 3, Pods: []string{"b"}}},
		}},
	}}
	must.Equal(t, LoggedPods(run), []*LoggedPod{
		{Name: "old", Carried: true},
		{Name: "a", Sections: []steplog.Section{"attempt 2", "attempt 4, item 0"}},
		{Name: "b", Sections: []steplog.Section{"attempt 4, item 0", "attempt 5, item 3"}},
	})
}
