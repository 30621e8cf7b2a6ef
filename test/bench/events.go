package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

var (
	listeningSOPs = flag.Int("event-sops", 1000, "the SOPs that the part events compares with 10")
	eventsInRound = flag.Int("events", 100, "the events of each kind in one round of the part events")
)

const forgeKey adapterplan.Key = "git.forge"

const fewSOPs = 10

// listenerHeader gives an SOP a trigger for each kind of event. All SOPs share the topics but the first.
const listenerHeader = `format = 2
[[triggers]]
type = 'webhook'
path = '/%[1]s'
[[triggers]]
type = 'webhook'
path = '/alerts'
condition = 'trigger.status == "firing" && trigger.labels.alertname == "%[1]s"'
[[triggers]]
type = 'channel'
channel = 'git'
condition = 'trigger.event_type == "issues.opened" && trigger.repo == "shop/%[1]s"'
[[triggers]]
type = 'kubernetes'
api_version = 'v1'
kind = 'ConfigMap'
label_selector = 'app=%[1]s'`

// listeners is a namespace of SOPs with its adapters. No manager serves it, so its runs stay queued.
type listeners struct {
	namespace string
	adapters  map[adapterplan.Key]*adapterProcess
	runs      *observer
	// sent counts the events that start a run.
	sent int
}

// eventKind is one row of the part.
type eventKind struct {
	name    string
	adapter adapterplan.Key
	count   int
	// send sends one event. It starts a run of the SOP if startsRun is set.
	send      func(ctx context.Context, to *listeners, sop string) error
	startsRun bool
}

func (b *bench) eventKinds() []eventKind {
	notFound := func(ctx context.Context, to *listeners, _ string) error {
		return to.adapters[adapterplan.Webhook].expect(ctx, http.StatusNotFound, "/unknown", "{}")
	}
	notFoundAfterWrite := func(ctx context.Context, to *listeners, sop string) error {
		other := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: floor, GenerateName: "other-"}}
		return errors.Join(b.api.Create(ctx, other), notFound(ctx, to, sop))
	}
	// Each of these may wait for a second.
	const slowEvents = 3
	n := *eventsInRound
	return []eventKind{
		{name: "a webhook", adapter: adapterplan.Webhook, count: n, send: sendWebhook, startsRun: true},
		{name: "an alert", adapter: adapterplan.Webhook, count: n, send: sendAlert, startsRun: true},
		{name: "a forge's event", adapter: forgeKey, count: n, send: sendIssue, startsRun: true},
		{name: "a new ConfigMap", adapter: adapterplan.Kubernetes, count: n, send: b.sendConfigMap, startsRun: true},
		{name: "a 404", adapter: adapterplan.Webhook, count: n, send: notFound},
		{name: "a 404 after a write", adapter: adapterplan.Webhook, count: slowEvents, send: notFoundAfterWrite},
	}
}

func sendWebhook(ctx context.Context, to *listeners, sop string) error {
	return to.adapters[adapterplan.Webhook].expect(ctx, http.StatusOK, "/"+sop, `{"version": "1.2.3"}`)
}

func sendAlert(ctx context.Context, to *listeners, sop string) error {
	body := notificationOf(alertText(adapterplan.Firing, sop, to.sent))
	return to.adapters[adapterplan.Webhook].expect(ctx, http.StatusOK, alertsPath, body)
}

func sendIssue(ctx context.Context, to *listeners, sop string) error {
	const format = `{"action": "opened", "repository": {"full_name": "shop/%s"}, "issue": {"number": %d}}`
	return to.adapters[forgeKey].expect(ctx, http.StatusOK, "/", fmt.Sprintf(format, sop, to.sent))
}

func (b *bench) sendConfigMap(ctx context.Context, to *listeners, sop string) error {
	meta := metav1.ObjectMeta{Namespace: to.namespace, GenerateName: "app-", Labels: map[string]string{"app": sop}}
	return b.api.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta})
}

// events compares an adapter's CPU time for an event in a namespace of many SOPs with that in one of few.
func (b *bench) events(ctx context.Context) error {
	few := &listeners{namespace: "few-listeners"}
	many := &listeners{namespace: "many-listeners"}
	defer few.stop()
	defer many.stop()
	if err := errors.Join(b.listen(ctx, few, fewSOPs), b.listen(ctx, many, *listeningSOPs)); err != nil {
		return err
	}
	for _, kind := range b.eventKinds() {
		var withFew, withMany []time.Duration
		var ratios []float64
		for range b.rounds {
			small, errSmall := few.cost(ctx, kind)
			large, errLarge := many.cost(ctx, kind)
			if err := errors.Join(errSmall, errLarge); err != nil {
				return fmt.Errorf("%s: %w", kind.name, err)
			}
			withFew = append(withFew, small)
			withMany = append(withMany, large)
			ratios = append(ratios, large.Seconds()/small.Seconds())
		}
		what := fmt.Sprintf("%s, %d and %d SOPs", kind.name, fewSOPs, *listeningSOPs)
		row(what, "%.2f and %.2f ms of CPU, %.2f times, of %.2f",
			median(withFew).Seconds()*1000, median(withMany).Seconds()*1000, median(ratios), ratios)
	}
	return nil
}

func listenerName(i int) string { return fmt.Sprint("listener-", i) }

// listen makes the namespace and its SOPs, and starts the adapters.
func (b *bench) listen(ctx context.Context, l *listeners, sops int) (err error) {
	if err := errors.Join(b.Namespace(ctx, l.namespace, ""), b.allowConfigMaps(ctx, l.namespace)); err != nil {
		return err
	}
	err = burst(ctx, sops, func(i int) error {
		return b.Define(ctx, l.namespace, listenerName(i), fmt.Sprintf(listenerHeader, listenerName(i)), tenSteps())
	})
	if err != nil {
		return err
	}
	forge := v1alpha1.Channel{SigningSecretRef: &v1alpha1.SecretKeyRef{Name: "forge", Key: "key"}}
	l.adapters = map[adapterplan.Key]*adapterProcess{}
	for _, spec := range []adapterplan.Spec{
		{Namespace: l.namespace, Key: adapterplan.Kubernetes},
		{Namespace: l.namespace, Key: forgeKey, Channels: map[string]v1alpha1.Channel{string(forgeKey): forge}},
		alertsAdapter(l.namespace),
	} {
		adapter, err := b.startAdapter(ctx, spec)
		if err != nil {
			return err
		}
		l.adapters[spec.Key] = adapter
	}
	l.runs, err = b.observe(ctx, "sopruns", l.namespace)
	return err
}

func (b *bench) allowConfigMaps(ctx context.Context, namespace string) error {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "watch-configmaps"}
	rule := rbacv1.PolicyRule{
		APIGroups: []string{""},
		Resources: []string{"configmaps"},
		Verbs:     []string{"list", "watch"},
	}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: adapterplan.Kubernetes.User(namespace)}},
	}
	role := &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}}
	return errors.Join(b.api.Create(ctx, role), b.api.Create(ctx, binding))
}

// cost sends one round of events, one at a time. It returns the adapter's CPU time for each.
// Both namespaces get the same events, which go to the first SOPs in turn.
func (l *listeners) cost(ctx context.Context, kind eventKind) (time.Duration, error) {
	adapter := l.adapters[kind.adapter]
	before := adapter.cpuTime()
	for range kind.count {
		if kind.startsRun {
			l.sent++
		}
		if err := kind.send(ctx, l, listenerName(l.sent%fewSOPs)); err != nil {
			return 0, err
		}
		if err := l.runs.await(ctx, func() bool { return len(l.runs.phases) >= l.sent }); err != nil {
			return 0, err
		}
	}
	used := adapter.cpuTime() - before
	if runs := l.runs.written(); runs != l.sent {
		return 0, fmt.Errorf("%d events made %d runs", l.sent, runs)
	}
	return used / time.Duration(kind.count), nil
}

func (l *listeners) stop() {
	for _, adapter := range l.adapters {
		adapter.Stop()
	}
	if l.runs != nil {
		l.runs.stop()
	}
}
