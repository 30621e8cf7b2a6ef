package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/run/audit"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/test/rig"
)

// bulky is the namespace of the large runs. Only the programs of this part watch it.
const bulky = "bulky"

// largeInFlight bounds the large runs that have not ended. Each of those is whole in memory.
const largeInFlight = 16

// streamedLists is the variable by which client-go asks for a list as a watch, or in pages.
const streamedLists = "KUBE_FEATURE_WatchListClient"

var (
	largeRuns = flag.Int("large-runs", 2000, "the finished runs of the parts memory and adapter-memory")
	largeSize = flag.Int("large-kib", 200, "the size of each one's payload")
)

func largePayload() *apiextensionsv1.JSON {
	return &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, "%q", strings.Repeat("x", *largeSize*int(limits.KiB)))}
}

func largeRunsEnded() string {
	return fmt.Sprintf("%d runs of %d KiB have ended", *largeRuns, *largeSize)
}

// watcher is a program that watches the runs in the namespace bulky.
type watcher struct {
	name  string
	start func() (*devcluster.Process, error)
	// process is nil while it is stopped.
	process *devcluster.Process
	// pid changes if the program ends by itself, and is started again.
	pid int
}

// window has an entry for each run in flight. It receives the sink's events, and takes one out at the end of a run.
type window chan struct{}

func (w window) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var event struct{ Data audit.Record }
	if json.NewDecoder(request.Body).Decode(&event) != nil || event.Data.Event != audit.RunEnded {
		return
	}
	select {
	case <-w:
	default:
	}
}

// memory measures the programs that watch runs: idle, while large runs finish, and after a restart.
func (b *bench) memory(ctx context.Context) (err error) {
	window := make(window, largeInFlight)
	receiver := httptest.NewServer(window)
	defer receiver.Close()
	if err := b.Namespace(ctx, bulky, "{maxFinishedRuns: 0}"); err != nil {
		return err
	}
	if err := b.Define(ctx, bulky, "large", "max_concurrent = 64", "1. **Pass**\n- capability: noop\n"); err != nil {
		return err
	}
	watchers := []*watcher{
		{name: "manager", start: func() (*devcluster.Process, error) { return b.startBulkyManager(ctx) }},
		{name: "audit sink", start: func() (*devcluster.Process, error) { return b.startSink(receiver.URL) }},
	}

	b.manager.Stop()
	err = b.measureWatchers(ctx, watchers, window)
	stopWatchers(watchers)
	if err != nil {
		return err
	}
	b.manager, err = b.startManager("manager")
	if err != nil {
		return err
	}
	return errors.Join(rig.Until(ctx, patience, "a leader", b.manager.Leads), b.AwaitWebhooks(ctx))
}

func (b *bench) measureWatchers(ctx context.Context, watchers []*watcher, window window) error {
	if err := restartWatchers(ctx, watchers, "without runs"); err != nil {
		return err
	}
	if err := b.finishLargeRuns(ctx, window); err != nil {
		return err
	}
	if err := reportMemory(ctx, watchers, largeRunsEnded()); err != nil {
		return err
	}
	if err := restartWatchers(ctx, watchers, "restarted"); err != nil {
		return err
	}
	if err := os.Setenv(streamedLists, "false"); err != nil {
		return err
	}
	err := restartWatchers(ctx, watchers, "restarted without streamed lists")
	return errors.Join(err, os.Unsetenv(streamedLists))
}

func (b *bench) startBulkyManager(ctx context.Context) (*devcluster.Process, error) {
	manager, err := b.StartManager("bulky-manager", b.Kubeconfig(), "--watch-namespaces="+bulky)
	if err != nil {
		return nil, err
	}
	return manager.Process, errors.Join(rig.Until(ctx, patience, "a leader", manager.Leads), b.AwaitWebhooks(ctx))
}

func (b *bench) startSink(url string) (*devcluster.Process, error) {
	kubeconfig := filepath.Join(b.Dir, "sink.kubeconfig")
	if err := b.writeSinkKubeconfig(kubeconfig); err != nil {
		return nil, err
	}
	return b.Run("audit-sink", "env", "KUBECONFIG="+kubeconfig, b.Program, "audit-sink",
		"--url="+url, "--watch-namespaces="+bulky, "--health-probe-bind-address=0")
}

// writeSinkKubeconfig has the admin act under the name of the sink's account, since only that may mark a run.
func (b *bench) writeSinkKubeconfig(path string) error {
	if err := b.WriteKubeconfig(path, devcluster.Admin.Name, bulky); err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return err
	}
	user := config.AuthInfos[devcluster.Admin.Name]
	user.Impersonate = "system:serviceaccount:" + devcluster.OperatorNamespace + ":sop-operator-audit"
	user.ImpersonateGroups = devcluster.Admin.Groups
	return clientcmd.WriteToFile(*config, path)
}

// finishLargeRuns returns once the runs have ended, and the sink has marked them all.
func (b *bench) finishLargeRuns(ctx context.Context, window window) error {
	payload := largePayload()
	// A busy API server may time out. The names are fixed, so another try makes no second run.
	isBusy := func(err error) bool { return apierrors.IsInternalError(err) || apierrors.IsTimeout(err) }
	err := burst(ctx, *largeRuns, func(i int) error {
		select {
		case window <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		run := &v1alpha1.SOPRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: bulky, Name: fmt.Sprint("large-", i)},
			Spec:       v1alpha1.SOPRunSpec{SOP: "large", Payload: payload},
		}
		return retry.OnError(wait.Backoff{Steps: 30, Duration: time.Second}, isBusy, func() error {
			return client.IgnoreAlreadyExists(b.api.Create(ctx, run))
		})
	})
	if err != nil {
		return err
	}
	return rig.Until(ctx, patience, "the sink's marks", func() bool {
		time.Sleep(time.Second)
		return b.markedRuns(ctx) == *largeRuns
	})
}

func (b *bench) markedRuns(ctx context.Context) (marked int) {
	runs := &metav1.PartialObjectMetadataList{}
	runs.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SOPRunList"))
	if err := b.api.List(ctx, runs, client.InNamespace(bulky)); err != nil {
		return 0
	}
	for _, run := range runs.Items {
		if audit.Delivered(&v1alpha1.SOPRun{ObjectMeta: run.ObjectMeta}) {
			marked++
		}
	}
	return marked
}

func stopWatchers(watchers []*watcher) {
	for _, w := range watchers {
		if w.process != nil {
			w.process.Stop()
			w.process = nil
		}
	}
}

func restartWatchers(ctx context.Context, watchers []*watcher, when string) (err error) {
	stopWatchers(watchers)
	for _, w := range watchers {
		w.process, err = w.start()
		if err != nil {
			return err
		}
		if err := rig.Until(ctx, patience, "the "+w.name, func() bool { return w.process.PID() != 0 }); err != nil {
			return err
		}
		w.pid = w.process.PID()
	}
	return reportMemory(ctx, watchers, when)
}

// reportMemory prints what each program has once it has come to rest, and the most that it has had since its start.
func reportMemory(ctx context.Context, watchers []*watcher, when string) error {
	for _, w := range watchers {
		err := rig.Until(ctx, patience, "an idle "+w.name, func() bool { return rests(w.process) })
		if err != nil {
			return err
		}
		if w.process.PID() != w.pid {
			row(w.name+", "+when, "no figure, since it has ended and been started again")
			continue
		}
		resident, _ := usage(w.process.PID())
		row(w.name+", "+when, "%.0f MiB resident, %.0f MiB at the peak", resident, peakMemory(w.process.PID()))
	}
	return nil
}

// rests reports whether a process uses next to no CPU time in the next two seconds.
func rests(process *devcluster.Process) bool {
	_, before := usage(process.PID())
	time.Sleep(2 * time.Second)
	_, after := usage(process.PID())
	return before > 0 && after-before <= 20*time.Millisecond
}

// peakMemory returns the most resident memory that a process has had, in MiB. It needs Linux.
func peakMemory(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // Elsewhere it is 0.
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}
