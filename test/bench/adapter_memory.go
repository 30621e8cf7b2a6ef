package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/test/rig"
)

var runsBesideAdapter = flag.Int("adapter-runs", 2000, "the finished runs of 200 KiB in the part adapter-memory")

// adapterMemory measures an adapter while large runs finish in its namespace, and when it starts among them.
// All adapters watch runs with the same code. The benchmark ends the runs itself, so no manager takes part.
func (b *bench) adapterMemory(ctx context.Context) error {
	spec := adapterplan.Spec{Namespace: floor, Key: adapterplan.Webhook}
	adapter, err := b.startAdapter(ctx, spec)
	if err != nil {
		return err
	}
	adapter.reportMemory("without runs")
	labels := client.MatchingLabels{v1alpha1.LabelSOP: "large"}
	err = burst(ctx, *runsBesideAdapter, func(int) error { return b.storeFinishedRun(ctx, labels) })
	if err != nil {
		return err
	}
	adapter.reportMemory(fmt.Sprintf("%d runs of 200 KiB have ended", *runsBesideAdapter))
	adapter.Stop()
	for _, streamed := range []bool{true, false} {
		adapter, err := b.startAdapter(ctx, spec, fmt.Sprint("KUBE_FEATURE_WatchListClient=", streamed))
		if err != nil {
			return err
		}
		adapter.reportMemory(fmt.Sprint("restarted, with streamed lists: ", streamed))
		adapter.Stop()
	}
	return rig.Until(ctx, patience, "the deletion of the runs", func() bool {
		return b.api.DeleteAllOf(ctx, &v1alpha1.SOPRun{}, client.InNamespace(floor), labels) == nil
	})
}

func (b *bench) storeFinishedRun(ctx context.Context, labels map[string]string) error {
	payload := fmt.Appendf(nil, "%q", strings.Repeat("x", int(200*limits.KiB)))
	run := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: floor, GenerateName: "large-", Labels: labels},
		Spec:       v1alpha1.SOPRunSpec{SOP: "large", Payload: &apiextensionsv1.JSON{Raw: payload}},
	}
	if err := b.api.Create(ctx, run); err != nil {
		return err
	}
	run.Status.Phase = v1alpha1.RunCompleted
	return b.api.Status().Update(ctx, run)
}

// reportMemory prints what the adapter has now, and the most that it has had. It needs Linux.
func (a *adapterProcess) reportMemory(when string) {
	resident, _ := usage(a.PID())
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.PID())) // Elsewhere the peak is 0.
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB float64
	_, _ = fmt.Sscan(rest, &peakKiB)
	row(when, "%.0f MiB resident, %.0f MiB at the peak", resident, peakKiB/1024)
}
