package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/dev/launcher"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

// total is the namespace's limit. It is below the sum of the SOPs' own limits.
const total = 16

var (
	users   = []devcluster.User{{Name: "member-1"}, {Name: "member-2"}, {Name: "outsider"}}
	members = []string{"member-1", "member-2"}
)

const configSpec = `
maxConcurrentTotal: %d
maxFinishedRuns: 0
channels: {%s}
http: {allowedHosts: [{host: %q, plainHTTP: true}]}
agents: {deployer: {requiresPolicy: prod}, %s}
approval:
  timeoutSeconds: 0
  groups: {ops: {members: [%s]}}
  policies: {prod: {requiredGroup: ops, quorum: 2}}
`

// setUp returns once the namespace takes triggers in every way.
func (l *load) setUp(ctx context.Context) error {
	handler, err := newSite(l.actsFile())
	if err != nil {
		return err
	}
	site := httptest.NewServer(handler)
	var channels []string
	for _, b := range l.brokers {
		channels = append(channels, fmt.Sprintf("%s: %s", b.key, b.channel))
	}
	config := fmt.Sprintf(configSpec,
		total, strings.Join(channels, ", "), site.Listener.Addr(), pooledAgents, strings.Join(members, ", "))
	err = errors.Join(
		l.probe.install(),
		l.Namespace(ctx, namespace, config),
		l.defineAll(ctx, site.URL),
		l.signIn(ctx),
		l.StartLauncher(ctx, l.Program),
	)
	if err != nil {
		return err
	}
	// A broker keeps nothing for a topic before the adapter has subscribed to it.
	if err := await(ctx, "the subscriptions", func() bool { return l.allListen(ctx) }); err != nil {
		return err
	}
	return l.findWebhook(ctx)
}

func (l *load) defineAll(ctx context.Context, siteURL string) (err error) {
	places := strings.NewReplacer("ACTS", l.actsFile(), "SITE", siteURL, "PROBE", l.probe.path())
	for _, p := range slices.Concat(procedures, repeatingProcedures, pooledProcedures, []procedure{strandedProcedure}) {
		var steps strings.Builder
		for i, step := range p.steps {
			number := fmt.Sprint(i + 1)
			fmt.Fprintf(&steps, "%s. **Step**\n%s", number, places.Replace(strings.ReplaceAll(step, "STEP", number)))
		}
		header := []string{p.header, fmt.Sprintf("type = 'webhook'\npath = '/%s'", p.name)}
		for _, b := range l.brokers {
			header = append(header, fmt.Sprintf(b.trigger, p.name))
		}
		l.record.SOPs[p.name] = p.Rules
		manifest := strings.Join(header, "\n[[triggers]]\n")
		err = errors.Join(err, l.Define(ctx, namespace, p.name, manifest, steps.String()))
	}
	return err
}

// signIn gives each user a client, and the right to vote.
func (l *load) signIn(ctx context.Context) error {
	options := client.Options{Scheme: apiclient.NewScheme(), Mapper: l.Client.RESTMapper()}
	for _, user := range users {
		c, err := client.New(l.Config(user.Name), options)
		if err != nil {
			return err
		}
		l.clients[user.Name] = c
	}
	return l.Grant(ctx, namespace, "approver", slices.Concat(members, []string{"outsider"})...)
}

func (l *load) allListen(ctx context.Context) bool {
	var sops v1alpha1.SOPList
	if l.Client.List(ctx, &sops, client.InNamespace(namespace)) != nil {
		return false
	}
	isDeaf := func(sop v1alpha1.SOP) bool {
		return !meta.IsStatusConditionTrue(sop.Status.Conditions, v1alpha1.ConditionListening)
	}
	return len(l.brokers) == 0 || !slices.ContainsFunc(sops.Items, isDeaf)
}

// findWebhook notes the adapter's address and token.
func (l *load) findWebhook(ctx context.Context) error {
	var pods []corev1.Pod
	var secret corev1.Secret
	err := await(ctx, "the webhook adapter", func() bool {
		pods = podsOf(ctx, l.Rig, adapter(adapterplan.Webhook))
		err := l.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: adapterplan.Webhook.Name()}, &secret)
		return len(pods) > 0 && err == nil
	})
	if err != nil {
		return err
	}
	l.url = "http://" + launcher.Address(&pods[0], podspec.PortEvents)
	l.token = string(secret.Data["token"])
	return nil
}
