package main

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/test/rig"
)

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
	err = burst(ctx, *largeRuns, func(int) error { return b.storeFinishedRun(ctx, labels) })
	if err != nil {
		return err
	}
	adapter.reportMemory(largeRunsEnded())
	adapter.Stop()
	for _, streamed := range []bool{true, false} {
		adapter, err := b.startAdapter(ctx, spec, fmt.Sprint(streamedLists, "=", streamed))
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
	run := &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: floor, GenerateName: "large-", Labels: labels},
		Spec:       v1alpha1.SOPRunSpec{SOP: "large", Payload: largePayload()},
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
	row(when, "%.0f MiB resident, %.0f MiB at the peak", resident, peakMemory(a.PID()))
}
