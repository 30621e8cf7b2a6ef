package runs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// Each of these is let in by the schema, and is more than Go's decoder takes.
func TestAMalformedObjectStopsNoList(t *testing.T) {
	ns := testenv.NewNamespace(t)
	for _, spec := range []string{`{"worker": {"resources": {"limits": {"cpu": "1e1.5"}}}}`, `{"agents": {"a": {"workspace": {"size": "1e1.5"}}}}`} {
		testenv.Manager.WhileDown(t, func() {
			output, _ := ns.Kubectl(`{"apiVersion": "sop-operator.io/v1alpha1", "kind": "SOPConfig", "metadata": {"name": "default"}, "spec": `+spec+`}`, "create", "-f", "-")
			must.Contain(t, output, "is not a quantity")
		})
	}
	ns.Configure(`{worker: {resources: {limits: {cpu: 1, memory: 1Gi}}}, agents: {a: {workspace: {size: 1Gi}}, b: {}}}`)
	ns.Define("job", "", testenv.NoopStep)
	restore := testenv.DeleteWebhooks(ns)
	output, code := ns.Kubectl(`{"apiVersion": "sop-operator.io/v1alpha1", "kind": "SOPRun", "metadata": {"name": "odd"}, "spec": {"sop": "job", "queuedAt": "2099-01-01t00:00:00z"}}`, "create", "-f", "-")
	restore()
	must.Equal(t, fmt.Sprint(code, strings.Contains(output, "created")), "0 true")
	testenv.Manager.WhileDown(t, func() {})
	ns.AwaitPhase("odd", v1alpha1.RunCompleted)
	ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
}

// The large parts of a run's status have no schema, and whoever may restore a run writes them.
func TestAMalformedStatusStopsNoList(t *testing.T) {
	ns := testenv.NewNamespace(t)
	ns.Define("job", "", testenv.NoopStep)
	run := &v1alpha1.SOPRun{Spec: v1alpha1.SOPRunSpec{SOP: "job", QueuedAt: v1alpha1.NewTimestamp(time.Now())}}
	ns.CreateNamed(run, "odd")
	ns.AwaitReason(run.Name, v1alpha1.RunDropped, v1alpha1.ReasonRestored)

	status := `{"status": {"phase": "Completed", "steps": "none", "gates": [7], "definition": {"steps": {}}}}`
	must.Succeed(t, ns.Status().Patch(t.Context(), run, client.RawPatch(types.MergePatchType, []byte(status))))
	testenv.Manager.WhileDown(t, func() {})
	ns.AwaitPhase(run.Name, v1alpha1.RunCompleted)
	ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
}
