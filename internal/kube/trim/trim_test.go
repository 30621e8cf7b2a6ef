package trim

import (
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
)

var (
	text  = strings.Repeat("x", 2*largestWhole)
	value = jsonvalue.ToField(text)
)

func finishedRun() *v1alpha1.SOPRun {
	step := v1alpha1.Step{Title: "Restart the service", Body: strings.Repeat("x", 200)}
	result := v1alpha1.StepResult{Output: &apiextensionsv1.JSON{Raw: []byte(`{"ok":true}`)}}
	return &v1alpha1.SOPRun{Status: v1alpha1.SOPRunStatus{
		Phase:      v1alpha1.RunCompleted,
		Definition: &v1alpha1.SOPSpec{CooldownSeconds: 5, Steps: slices.Repeat([]v1alpha1.Step{step}, 10)},
		Steps:      slices.Repeat([]v1alpha1.StepResult{result}, 10),
		KeptPods:   []v1alpha1.KeptPod{{Job: "kept"}},
	}}
}

// checkTrimmed returns the trimmed copy of an object, which must be small and leave the object as it was.
func checkTrimmed(t *testing.T, whole runtime.Object) runtime.Object {
	t.Helper()
	before := jsonvalue.Compact(whole)
	small := stored(whole)
	if size := len(jsonvalue.Compact(small)); size > 1000 {
		t.Errorf("the cache would hold %d bytes", size)
	}
	must.Equal(t, jsonvalue.Compact(whole) == before, true)
	return small
}

func TestARunLosesItsBulkWhereverItIs(t *testing.T) {
	type run = v1alpha1.SOPRun
	for name, enlarge := range map[string]func(*run){
		"payload":     func(r *run) { r.Spec.Payload = value },
		"params":      func(r *run) { r.Spec.Params, r.Status.Params = value, value },
		"report":      func(r *run) { r.Spec.Report = &v1alpha1.Report{Output: value} },
		"output":      func(r *run) { r.Status.Steps[3].Output = value },
		"items":       func(r *run) { r.Status.Steps[3].Items = make([]v1alpha1.ItemResult, 1000) },
		"instruction": func(r *run) { r.Status.Definition.Steps[3].Body = text },
		"preamble":    func(r *run) { r.Status.Definition.Preamble = text },
		"many steps":  func(r *run) { r.Status.Definition.Steps = make([]v1alpha1.Step, 500) },
		"reason":      func(r *run) { r.Status.Ledger = []v1alpha1.LedgerEntry{{Reason: text}} },
		"annotation":  func(r *run) { r.Annotations = map[string]string{"applied": text} },
		"pinned SOP": func(r *run) {
			r.Status.PinnedSOPs = []v1alpha1.PinnedSOP{{Definition: &v1alpha1.SOPSpec{Preamble: text}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			whole := finishedRun()
			enlarge(whole)
			small := checkTrimmed(t, whole).(*run)
			must.Equal(t, Is(small), true)
			must.Equal(t, small.Status.Definition.CooldownSeconds, 5)
			must.Equal(t, small.Status.KeptPods, whole.Status.KeptPods)
		})
	}
}

func TestAClosedApprovalLosesItsBulkWhereverItIs(t *testing.T) {
	for name, spec := range map[string]v1alpha1.SOPApprovalSpec{
		"draft":     {Presentation: v1alpha1.Presentation{Draft: value}},
		"plan":      {Presentation: v1alpha1.Presentation{Plan: []v1alpha1.PlannedStep{{With: value}}}},
		"preview":   {Presentation: v1alpha1.Presentation{Preview: text}},
		"amendment": {Votes: []v1alpha1.Vote{{Text: text}}},
	} {
		t.Run(name, func(t *testing.T) {
			approval := &v1alpha1.SOPApproval{Spec: spec}
			approval.Status.Phase = v1alpha1.ApprovalPending
			must.Equal(t, trimmed(approval), nil)
			approval.Status.Phase = v1alpha1.ApprovalDenied
			checkTrimmed(t, approval)
		})
	}
}

func TestWhatIsSmallOrInUseStaysWhole(t *testing.T) {
	running, item := finishedRun(), finishedRun()
	running.Spec.Payload = value
	running.Status.Phase = v1alpha1.RunRunning
	item.Spec.Payload = value
	item.Spec.Parent = &v1alpha1.Parent{UID: "parent", Item: &v1alpha1.ItemOf{UID: "parent"}}
	for _, run := range []*v1alpha1.SOPRun{finishedRun(), running, item} {
		must.Equal(t, trimmed(run), nil)
	}
}
