package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

var alertsInNotification = flag.Int("alerts", 1000, "the alerts of one notification in the part alerts")

const alertsPath = "/alerts"

// onAlertHeader has one slot, so that the first run waits at its gate and the others in the queue.
const onAlertHeader = `admission_policy = 'hold'
[[triggers]]
type = 'webhook'
path = '/alerts'
condition = '$.status == "firing"'`

func alertsAdapter(namespace string) adapterplan.Spec {
	channel := v1alpha1.Channel{Paths: []string{alertsPath}, Format: v1alpha1.FormatAlertmanager, CancelResolved: true}
	return adapterplan.Spec{
		Namespace: namespace,
		Key:       adapterplan.Webhook,
		Channels:  map[string]v1alpha1.Channel{"webhook.alerts": channel},
	}
}

func alertText(status adapterplan.AlertStatus, name string, number int) string {
	const format = `{"status": %q, "fingerprint": "%016x", "startsAt": "2030-01-01T00:00:00Z", ` +
		`"labels": {"alertname": %q, "pod": "shop-%[2]d"}, "annotations": {"summary": "The Pod does not answer"}}`
	return fmt.Sprintf(format, status, number, name)
}

func notificationOf(alerts ...string) string {
	return `{"alerts": [` + strings.Join(alerts, ",") + `]}`
}

// alerts sends one notification of many alerts while the manager works, then the same again, and then their end.
func (b *bench) alerts(ctx context.Context) error {
	const sop = "on-alert"
	if err := b.Define(ctx, beside, sop, onAlertHeader, "1. **Check**\n- kind: checkpoint\n"); err != nil {
		return err
	}
	adapter, err := b.startAdapter(ctx, alertsAdapter(beside))
	if err != nil {
		return err
	}
	defer adapter.Stop()
	runs, err := b.observe(ctx, "sopruns", beside)
	if err != nil {
		return err
	}
	defer runs.stop()

	names, errFirst := notifyUntilTaken(ctx, adapter, adapterplan.Firing, "firing alerts")
	_, errAgain := notifyUntilTaken(ctx, adapter, adapterplan.Firing, "firing alerts, sent again")
	if err := errors.Join(errFirst, errAgain, b.checkAlertRuns(ctx, sop, names)); err != nil {
		return err
	}
	if _, err := notifyUntilTaken(ctx, adapter, adapterplan.Resolved, "resolved alerts"); err != nil {
		return err
	}
	if err := runs.count(ctx, string(v1alpha1.RunCancelled), len(names)); err != nil {
		return err
	}
	ofSOP := client.MatchingLabels{v1alpha1.LabelSOP: sop}
	return errors.Join(
		b.api.Delete(ctx, &v1alpha1.SOP{ObjectMeta: metav1.ObjectMeta{Namespace: beside, Name: sop}}),
		b.api.DeleteAllOf(ctx, &v1alpha1.SOPRun{}, client.InNamespace(beside), ofSOP))
}

// notifyUntilTaken sends a notification again after each 503, as Alertmanager does. It returns the runs.
func notifyUntilTaken(
	ctx context.Context, adapter *adapterProcess, status adapterplan.AlertStatus, what string,
) ([]string, error) {
	var alerts []string
	for i := range *alertsInNotification {
		alerts = append(alerts, alertText(status, "PodDown", i))
	}
	began := time.Now()
	before := adapter.cpuTime()
	for try := 1; ; try++ {
		answer, runs, err := adapter.post(ctx, alertsPath, notificationOf(alerts...))
		switch {
		case err != nil:
			return nil, err
		case answer == http.StatusOK:
			row(fmt.Sprintf("%d %s", len(alerts), what), "taken at try %d, in %.1f s, with %s of the adapter's CPU",
				try, time.Since(began).Seconds(), milliseconds(adapter.cpuTime()-before))
			return runs, nil
		case answer != http.StatusServiceUnavailable:
			return nil, fmt.Errorf("the %s were answered with %d", what, answer)
		}
	}
}

// checkAlertRuns fails unless each alert has one run, and the queue has them in the order of the answer.
func (b *bench) checkAlertRuns(ctx context.Context, sop string, answered []string) error {
	var runs v1alpha1.SOPRunList
	err := b.api.List(ctx, &runs, client.InNamespace(beside), client.MatchingLabels{v1alpha1.LabelSOP: sop})
	if err != nil {
		return err
	}
	slices.SortFunc(runs.Items, func(x, y v1alpha1.SOPRun) int { return x.Spec.QueuedAt.Compare(y.Spec.QueuedAt.Time) })
	hasName := func(run v1alpha1.SOPRun, name string) bool { return run.Name == name }
	if !slices.EqualFunc(runs.Items, answered, hasName) || len(answered) != *alertsInNotification {
		return fmt.Errorf("%d alerts have %d runs, or these are out of order", *alertsInNotification, len(runs.Items))
	}
	return nil
}
