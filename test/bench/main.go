// Command bench measures the operator beside the floor, which is the same writes made by a bare client, and beside Argo Workflows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/test/postgres"
	"github.com/sop-operator/sop-operator/test/rig"
)

// The manager serves all but the last. The floor has the same CRDs, and neither webhooks nor policies.
const served, beside, fanned, kept, floor = "served", "beside", "fanned", "kept", "floor"

type bench struct {
	*rig.Rig
	api client.WithWatch
	// schemaless writes runs to a CRD that has no schema.
	schemaless client.Client
	manager    *rig.Manager
	argo       argo
	// runs is the size of one burst, and many that of the large states.
	runs, many, rounds int
	// items is the length of the long list of a fan-out, and parallel how many of them are under way at once.
	items, parallel int
	// waiting is the most keys or SOPs that wait beside a small run, and heavy the number of heavy runs beside one.
	waiting, heavy int
	// profiles is the folder for CPU profiles, if any are wanted.
	profiles string
	// unloaded is the operator's share of the floor's speed, with nothing else in the cluster.
	unloaded float64
	// archived is the size of the large archive, and databases names the engines that it is measured on.
	archived          int
	databases, initdb string
	postgres          *postgres.Server
}

func main() {
	b := &bench{}
	flag.IntVar(&b.runs, "runs", 500, "the runs of one burst")
	flag.IntVar(&b.many, "many", 10_000, "the parked runs, and the length of the long queue")
	flag.IntVar(&b.waiting, "waiting", 10_000, "the most keys or SOPs that wait; a tenth and a hundredth are measured too")
	flag.IntVar(&b.heavy, "heavy", 40, "the heavy runs beside a small one")
	flag.StringVar(&b.profiles, "profiles", "", "a folder for CPU profiles of the manager and the API server")
	flag.IntVar(&b.rounds, "rounds", 3, "how often the contenders take turns")
	flag.IntVar(&b.items, "items", 1000, "the items of the large fan-out; the small one has a tenth")
	flag.IntVar(&b.parallel, "parallel", 10, "the items that are under way at once")
	flag.IntVar(&b.archived, "archived", 1_000_000, "the runs of the large archive; the small one has 10,000")
	flag.StringVar(&b.databases, "databases", "sqlite,postgres", "the archive's databases, by commas")
	flag.StringVar(&b.initdb, "initdb", "bin/services/initdb", "PostgreSQL's initdb; without it, only SQLite is measured")
	flag.StringVar(&b.argo.controller, "argo", "", "the path of Argo's workflow-controller")
	flag.StringVar(&b.argo.crds, "argo-crds", "", "the folder of its minimal CRDs")
	only := flag.String("only", "", "the parts to measure, by commas (default: all)")
	program := flag.String("program", "bin/static/sop-operator", "the operator")
	flag.Parse()
	if b.argo.controller != "" && os.Getenv("SOP_BENCH_ALONE") == "" {
		log.Fatal(leaveTheNetwork())
	}
	rig.Main(*program, nil, func(ctx context.Context, r *rig.Rig) error {
		b.Rig = r
		err := b.setUp(ctx)
		for _, part := range []struct {
			name    string
			measure func(context.Context) error
		}{
			{"idle", b.idle}, {"writes", b.writes}, {"votes", b.votes}, {"speed", b.speed}, {"handover", b.handover},
			{"flood", b.flood}, {"huge", b.huge}, {"queue", b.queue}, {"parked", b.parked}, {"console", b.console},
			{"heavy", b.besideHeavy}, {"keys", b.waitingKeys}, {"sops", b.waitingSOPs},
			{"events", b.events}, {"alerts", b.alerts}, {"adapter-memory", b.adapterMemory},
			// These are last, since the worker and the archive's webhooks stay.
			{"items", b.fanOut}, {"archive", b.archive}, {"intake", b.intake},
			{"memory", b.memory},
		} {
			if err == nil && (*only == "" || slices.Contains(strings.Split(*only, ","), part.name)) {
				fmt.Printf("\n%s\n", part.name)
				err = part.measure(ctx)
			}
		}
		return err
	})
}

// leaveTheNetwork starts this program again with a loopback of its own, since Argo's controller opens ports on every address.
func leaveTheNetwork() error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	return syscall.Exec(unshare, append([]string{"unshare", "--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, os.Args...), append(os.Environ(), "SOP_BENCH_ALONE=1"))
}

func (b *bench) startManager(name string) (*rig.Manager, error) {
	return b.StartManager(name, b.Kubeconfig(), "--watch-namespaces="+served+","+beside+","+fanned+","+kept+","+manyKeys+","+manySOPs)
}

func (b *bench) setUp(ctx context.Context) (err error) {
	b.api, err = client.NewWithWatch(b.Config(devcluster.Admin.Name), client.Options{Scheme: apiclient.NewScheme()})
	if err := errors.Join(err, b.Namespace(ctx, served, ""), b.Namespace(ctx, beside, ""), b.Namespace(ctx, fanned, ""), b.Namespace(ctx, floor, ""), b.spareTheFloor(ctx), b.argo.install(ctx, b)); err != nil {
		return err
	}
	if err := b.Namespace(ctx, kept, "{maxFinishedRuns: 0}"); err != nil {
		return err
	}
	err = errors.Join(b.Namespace(ctx, manyKeys, ""), b.Namespace(ctx, manySOPs, ""), b.installSchemaless(ctx))
	if err != nil {
		return err
	}
	if b.manager, err = b.startManager("manager"); err != nil {
		return err
	}
	if err := errors.Join(b.AwaitWebhooks(ctx), rig.Until(ctx, patience, "a leader", b.manager.Leads)); err != nil {
		return err
	}
	ten := tenSteps()
	return errors.Join(
		b.Define(ctx, served, "ten", "max_concurrent = 64", ten), b.Define(ctx, beside, "ten", "", ten),
		b.Define(ctx, served, "gated", "max_concurrent = 64", "1. **Check**\n- kind: checkpoint\n"),
		b.Define(ctx, served, "keyed", `concurrency_key = "{{trigger}}"`, pass),
		b.Define(ctx, served, "held", `admission_policy = "hold"`, pass))
}

// pass is one step that does nothing.
const pass = "1. **Pass**\n- capability: noop\n"

func tenSteps() (steps string) {
	for i := range 10 {
		steps += fmt.Sprintf("%d. **Pass**\n- capability: noop\n", i+1)
	}
	return steps
}

func (b *bench) spareTheFloor(ctx context.Context) error {
	others := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{floor}}}}
	var mutating admissionv1.MutatingWebhookConfiguration
	var validating admissionv1.ValidatingWebhookConfiguration
	var bindings admissionv1.ValidatingAdmissionPolicyBindingList
	key := client.ObjectKey{Name: "sop-operator"}
	err := errors.Join(b.api.Get(ctx, key, &mutating), b.api.Get(ctx, key, &validating), b.api.List(ctx, &bindings))
	for i := range mutating.Webhooks {
		mutating.Webhooks[i].NamespaceSelector = others
	}
	for i := range validating.Webhooks {
		validating.Webhooks[i].NamespaceSelector = others
	}
	for _, binding := range bindings.Items {
		binding.Spec.MatchResources = &admissionv1.MatchResources{NamespaceSelector: others}
		err = errors.Join(err, b.api.Update(ctx, &binding))
	}
	return errors.Join(err, b.api.Update(ctx, &mutating), b.api.Update(ctx, &validating))
}
