//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/yaml"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
)

const (
	pooledAgent, plainAgent = "pooled", "plain"
	// poolSize is also how many items of a fan-out run at the same time.
	poolSize = 4
	// settleTime lets the kubelet finish with the Pods that have just ended or started.
	settleTime = 2 * time.Second
)

const bareJobSpec = `
template:
  spec:
    restartPolicy: Never
    securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
    containers:
    - name: step
      image: "busybox:1.37"
      command: [sh, -c, "` + benchCommand + `"]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`

// benchNode is an installation with one agent that has a pool, and one that has none.
type benchNode struct {
	shell
	api client.WithWatch
}

func newBenchNode(l life) benchNode {
	l.namespace(system)
	l.namespace(team)
	l.helm("install", "--wait")
	l.apply(team, fmt.Sprintf(`apiVersion: sop-operator.io/v1alpha1
kind: SOPConfig
metadata: {name: default}
spec: {agents: {%s: {pool: {size: %d}}, %s: {}}}`, pooledAgent, poolSize, plainAgent))

	scheme := runtime.NewScheme()
	l.succeed(corev1.AddToScheme(scheme))
	l.succeed(batchv1.AddToScheme(scheme))
	l.succeed(v1alpha1.AddToScheme(scheme))
	connection, err := config.GetConfig()
	l.succeed(err)
	api, err := client.NewWithWatch(connection, client.Options{Scheme: scheme})
	l.succeed(err)
	return benchNode{shell: l.shell, api: api}
}

// commands returns steps that each run the command.
func commands(agent string, count int) []v1alpha1.Step {
	steps := make([]v1alpha1.Step, count)
	for i := range steps {
		steps[i] = v1alpha1.Step{
			Title:      fmt.Sprint("Command ", i+1),
			Kind:       v1alpha1.KindCapability,
			Capability: v1alpha1.CapabilityShellExec,
			Agent:      agent,
			With:       &apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"command": %q}`, benchCommand)},
		}
	}
	return steps
}

// fanOut returns one step that runs the command for each of some items.
func (n benchNode) fanOut(agent string, items int) []v1alpha1.Step {
	indexes := make([]int, items)
	for i := range indexes {
		indexes[i] = i
	}
	list, err := json.Marshal(indexes)
	n.succeed(err)
	steps := commands(agent, 1)
	steps[0].ForEach = string(list)
	steps[0].Parallel = poolSize
	return steps
}

// define creates an SOP, and returns the function that times one run of it.
func (n benchNode) define(name string, format v1alpha1.Format, steps []v1alpha1.Step) func() time.Duration {
	n.succeed(n.api.Create(n.t.Context(), &v1alpha1.SOP{
		ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: name},
		Spec:       v1alpha1.SOPSpec{Format: format, Description: name, ExecutionMode: "deterministic", Steps: steps},
	}))
	n.run("kubectl -n %s wait sops/%s --for=condition=Ready --timeout=%s", team, name, patience)
	return func() time.Duration { return n.timeRun(name, steps[0].Agent == pooledAgent) }
}

func (n benchNode) timeRun(sop string, wantsPool bool) time.Duration {
	run := &v1alpha1.SOPRun{ObjectMeta: uniqueName(sop), Spec: v1alpha1.SOPRunSpec{SOP: sop}}
	var status v1alpha1.SOPRunStatus
	took := n.timeUntil(run, &v1alpha1.SOPRunList{}, func(object runtime.Object) bool {
		status = object.(*v1alpha1.SOPRun).Status
		return status.Phase.Finished()
	})
	if status.Phase != v1alpha1.RunCompleted {
		n.t.Fatalf("run %s has ended as %s: %s", run.Name, status.Phase, status.Message)
	}
	for _, step := range status.Steps {
		if step.Pod != "" && podspec.IsFromPool(step.Pod) != wantsPool {
			n.t.Fatalf("step %d of run %s had the wrong kind of Pod: %s", step.Number, run.Name, step.Pod)
		}
	}
	return took
}

func (n benchNode) timeBareJob() time.Duration {
	job := &batchv1.Job{ObjectMeta: uniqueName("bare")}
	n.succeed(yaml.UnmarshalStrict([]byte(bareJobSpec), &job.Spec))
	return n.timeUntil(job, &batchv1.JobList{}, func(object runtime.Object) bool {
		return object.(*batchv1.Job).Status.CompletionTime != nil
	})
}

func uniqueName(prefix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: team, Name: prefix + "-" + rand.String(5)}
}

// timeUntil returns the time from before the request that creates an object, until a watch shows that it has ended.
func (n benchNode) timeUntil(
	object client.Object, kind client.ObjectList, hasEnded func(runtime.Object) bool,
) time.Duration {
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	changes, err := n.api.Watch(ctx, kind, &client.ListOptions{
		Namespace:     team,
		FieldSelector: fields.OneTermEqualSelector("metadata.name", object.GetName()),
		// Any version will do, since the object is not there yet.
		Raw: &metav1.ListOptions{ResourceVersion: "0"},
	})
	n.succeed(err)
	defer changes.Stop()

	began := time.Now()
	n.succeed(n.api.Create(ctx, object))
	for change := range changes.ResultChan() {
		if change.Type == watch.Error {
			break
		}
		if hasEnded(change.Object) {
			return time.Since(began)
		}
	}
	n.t.Fatalf("%s was not seen to end", object.GetName())
	return 0
}

// awaitQuiet waits until the pool is full and every other Pod has ended, so that no contender pays for the one before.
func (n benchNode) awaitQuiet() {
	n.succeed(wait.PollUntilContextTimeout(n.t.Context(), 200*time.Millisecond, patience, true, n.isQuiet))
	time.Sleep(settleTime)
}

func (n benchNode) isQuiet(ctx context.Context) (bool, error) {
	var pods corev1.PodList
	if err := n.api.List(ctx, &pods, client.InNamespace(team)); err != nil {
		return false, err
	}
	waiting := 0
	for _, pod := range pods.Items {
		if podspec.Ended(&pod) {
			continue
		}
		if pod.Labels[podspec.LabelPool] == "" || !podspec.IsReady(&pod) {
			return false, nil
		}
		waiting++
	}
	return waiting == poolSize, nil
}
