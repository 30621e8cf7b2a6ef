package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
)

func TestATrimmedRunKeepsABoundedSearchText(t *testing.T) {
	many := func(prefix string) string {
		var words strings.Builder
		for i := range 10000 {
			fmt.Fprintf(&words, "%s%d ", prefix, i)
		}
		return words.String()
	}
	run := &v1alpha1.SOPRun{}
	run.Spec.Payload = jsonvalue.ToField([]string{strings.Repeat("x", 100000), many("value")})
	run.Status.Params = jsonvalue.ToField(map[string]any{"count": 4711})
	run.Status.Ledger = []v1alpha1.LedgerEntry{{By: "alice", Reason: many("reason")}}
	run.Status.Steps = []v1alpha1.StepResult{
		{Error: many("error")},
		{Items: []v1alpha1.ItemResult{{Error: "Disk full"}}},
	}
	trimRun(run)
	text := run.Labels[searchLabel]
	must.Contain(t, text, "disk", "error9999 ", "alice", "reason1 ", "4711", "value1 ")
	if len(text) > 4000 {
		t.Errorf("the search text has %d bytes", len(text))
	}

	once := run.DeepCopy()
	trimRun(run)
	must.Equal(t, run, once)
}
