package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/audit"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// bulk makes a run too large to stay whole in a cache, and largePayload is the same as JSON.
var (
	bulk         = strings.Repeat("x", 40_000)
	largePayload = fmt.Sprintf("%q", bulk)
)

// trimmingClient returns a client with a cache like the manager's.
func trimmingClient(ns testenv.Namespace) client.Client {
	t, config, scheme := ns.T, testenv.Plane.Config(devcluster.Admin.Name), apiclient.NewScheme()
	informers, err := cache.New(config, cache.Options{
		Scheme:            scheme,
		DefaultNamespaces: apiclient.CacheNamespaces([]string{ns.Name}),
		NewInformer:       trim.NewInformer,
	})
	must.Succeed(t, err)
	stopped := make(chan error)
	go func() { stopped <- informers.Start(t.Context()) }()
	t.Cleanup(func() { must.Succeed(t, <-stopped) })
	informers.WaitForCacheSync(t.Context())
	c, err := trim.NewClient(config, client.Options{Scheme: scheme, Cache: &client.CacheOptions{Reader: informers}})
	must.Succeed(t, err)
	return c
}

func awaitTrimmed(ns testenv.Namespace, c client.Client, name string, object client.Object) {
	ns.T.Helper()
	must.Eventually(ns.T, func() error {
		err := c.Get(ns.T.Context(), ns.Key(name), object, trim.Accept, client.UnsafeDisableDeepCopy)
		if err == nil && !trim.Is(object) {
			return errors.New("the cache has all of it")
		}
		return err
	})
}

func TestATrimmedCopyIsNeverTakenForTheRun(t *testing.T) {
	t.Parallel()
	ns, ctx := testenv.NewNamespace(t), t.Context()
	ns.Define("job", "", testenv.NoopStep)
	ns.Define("gated", "", "1. **Check**\n- kind: checkpoint\n")
	listed := ns.AwaitPhase(ns.Start("job", largePayload), v1alpha1.RunCompleted)
	small := ns.AwaitPhase(ns.Start("job", "1"), v1alpha1.RunCompleted)
	c := trimmingClient(ns)
	run := &v1alpha1.SOPRun{}
	must.Succeed(t, c.Get(ctx, ns.Key(small.Name), run, trim.Accept))
	must.Equal(t, testenv.PayloadText(run), "1")

	name := ns.Start("gated", largePayload)
	approval := ns.AwaitGate(name).Name
	ns.Approve(name)
	watched := ns.AwaitPhase(name, v1alpha1.RunCompleted)
	awaitTrimmed(ns, c, approval, &v1alpha1.SOPApproval{})

	for _, whole := range []*v1alpha1.SOPRun{listed, watched} {
		awaitTrimmed(ns, c, whole.Name, run)
		must.Equal(t, strings.Contains(jsonvalue.Compact(run), bulk), false)
		for _, err := range []error{
			c.Create(ctx, run),
			c.Update(ctx, run),
			c.Patch(ctx, run, client.Merge),
			c.Status().Update(ctx, run),
			c.Status().Patch(ctx, run, client.Merge),
		} {
			must.Equal(t, errors.Is(err, trim.ErrTrimmed), true)
		}

		must.Succeed(t, c.Get(ctx, ns.Key(whole.Name), run, client.UnsafeDisableDeepCopy))
		must.Equal(t, trim.Is(run), false)
		must.Equal(t, jsonvalue.Compact(run.Status), jsonvalue.Compact(whole.Status))

		// That read has left the cache's own copy as it was.
		awaitTrimmed(ns, c, whole.Name, run)
		must.Equal(t, len(run.Status.Definition.Steps), 0)
		must.Succeed(t, ns.PatchRun(whole.Name, testenv.Cancel))
		must.Refuse(t, trim.Fill(ctx, ns, run), "the cache is behind")
	}
}

func TestACancelLeavesALargeFinishedRunWhole(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", "", testenv.NoopStep+testenv.NoopStep)
	before := ns.AwaitPhase(ns.Start("job", largePayload), v1alpha1.RunCompleted)
	must.Succeed(t, ns.PatchRun(before.Name, testenv.Cancel))
	after := testenv.Await(ns, before.Name, func(run *v1alpha1.SOPRun) bool {
		return run.Status.ObservedGeneration > before.Generation
	})
	must.Equal(t, after.Status.Phase, v1alpha1.RunCompleted)
	must.Equal(t, jsonvalue.Compact(after.Status.Steps), jsonvalue.Compact(before.Status.Steps))
	must.Equal(t, jsonvalue.Compact(after.Status.Definition), jsonvalue.Compact(before.Status.Definition))
}

func TestAParentGetsTheOutputOfALargeChild(t *testing.T) {
	t.Parallel()
	for name, steps := range map[string]string{
		"a child":        callStep("inner"),
		"an item's run":  "1. **Each**\n- for_each: trigger\n- capability: sop.run\n- with: {sop = 'inner'}\n",
		"an item itself": "1. **Each**\n- for_each: trigger\n- run: head -c 40000 /dev/zero | tr '\\0' x\n",
	} {
		t.Run(name, func(t *testing.T) {
			ns := testenv.NewNamespace(t)
			ns.Define("inner", testenv.Format2, "1. **Print**\n- run: head -c 40000 /dev/zero | tr '\\0' x\n")
			ns.Define("outer", testenv.Format2, steps)
			run := ns.AwaitPhase(ns.Start("outer", "[1]"), v1alpha1.RunCompleted)
			must.Equal(t, strings.Contains(jsonvalue.Compact(run.Status.Steps), bulk), true)
		})
	}
}

func TestALargeRunIsResumedAfterARestart(t *testing.T) {
	ns, b := testenv.NewNamespace(t), newBench(t)
	ns.Configure("agents: {default: {workspace: {}}}")
	ns.Define("job", testenv.Format2, "1. **First**\n- run: echo first\n2. **Second**\n"+b.script("a"))
	b.let(1, "a")
	old := ns.AwaitPhase(ns.Start("job", largePayload), v1alpha1.RunFailed)
	testenv.Manager.WhileDown(t, func() { b.let(0, "a") })
	run := ns.AwaitPhase(resume(ns, []string{old.Name}, "from step 2"), v1alpha1.RunCompleted)
	must.Equal(t, testenv.OutputText(run, 1), "first")
	must.Equal(t, testenv.PayloadText(run) == testenv.PayloadText(old), true)
	must.Equal(t, jsonvalue.Compact(ns.Run(old.Name).Status.Steps), jsonvalue.Compact(old.Status.Steps))
}

func TestTheStatusOfALargeClosedApprovalIsMended(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("gated", "", "1. **Check**\n- kind: checkpoint\n")
	name := ns.Start("gated", largePayload)
	open := ns.AwaitGate(name)
	ns.Approve(name)
	closed := ns.AwaitApproval(open.Name, v1alpha1.ApprovalApproved)
	closed.Status.Phase = v1alpha1.ApprovalDenied
	must.Succeed(t, ns.As(devcluster.Manager.Name).Status().Update(t.Context(), closed))
	mended := ns.AwaitApproval(open.Name, v1alpha1.ApprovalApproved)
	must.Equal(t, jsonvalue.Same(mended.Spec.Presentation, open.Spec.Presentation), true)
	must.Contain(t, jsonvalue.Compact(mended.Status.Conditions), "approved by")
}

// awaitLogged waits until the manager's log has each audit record of a run so many times.
func awaitLogged(t *testing.T, run *v1alpha1.SOPRun, times int) {
	t.Helper()
	must.Eventually(t, func() error {
		log, err := os.ReadFile(filepath.Join(testenv.Scratch, "manager.log"))
		for _, record := range audit.Timeline(run) {
			if n := strings.Count(string(log), `"id":"`+record.ID+`"`); n != times {
				return fmt.Errorf("the log has the record %s %d times, want %d", record.ID, n, times)
			}
		}
		return err
	})
}

func TestTheLogHasTheRecordsOfALargeRun(t *testing.T) {
	ns := testenv.NewNamespace(t)
	ns.Define("job", "", testenv.GatedStep+testenv.NoopStep)
	name := ns.Start("job", largePayload)
	ns.Approve(name)
	run := ns.AwaitPhase(name, v1alpha1.RunCompleted)
	awaitLogged(t, run, 1)

	// The log is in order, so with the next run's records it has all that the cancel has brought.
	must.Succeed(t, ns.PatchRun(name, testenv.Cancel))
	ns.Define("probe", "", testenv.NoopStep)
	awaitLogged(t, ns.AwaitPhase(ns.Start("probe", ""), v1alpha1.RunCompleted), 1)
	awaitLogged(t, run, 1)

	testenv.Manager.WhileDown(t, func() {})
	awaitLogged(t, run, 2)
}

func TestANewSinkSendsTheRecordsOfLargeRunsFromAllPages(t *testing.T) {
	t.Parallel()
	const count = 30
	ns := testenv.NewNamespace(t)
	ns.Define("job", "max_concurrent = 30", testenv.NoopStep)
	for range count {
		ns.Start("job", largePayload)
	}
	runs := ns.AwaitPhases(testenv.PhaseCounts{v1alpha1.RunCompleted: count})

	var received sync.Map
	url := scripted.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		var event struct{ ID string }
		if json.NewDecoder(r.Body).Decode(&event) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		received.Store(event.ID, true)
	})
	ns.Grant("runner", testenv.Auditor)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must.Succeed(t, testenv.Plane.WriteKubeconfig(kubeconfig, testenv.Auditor, ns.Name))
	sink := exec.Command("sop-operator", "audit-sink",
		"--url", url, "--watch-namespaces", ns.Name, "--health-probe-bind-address=0")
	sink.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBE_FEATURE_WatchListClient=false")
	must.Succeed(t, sink.Start())
	t.Cleanup(func() { must.Succeed(t, errors.Join(sink.Process.Signal(syscall.SIGTERM), sink.Wait())) })

	for _, run := range runs {
		testenv.Await(ns, run.Name, audit.Delivered)
		for _, record := range audit.Timeline(&run) {
			if _, ok := received.Load(record.ID); !ok {
				t.Errorf("the sink has not sent %s", record.ID)
			}
		}
	}
}
