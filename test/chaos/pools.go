package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// The agents warm and twin have pools, and differ only in their names.
const pooledAgents = "warm: {pool: {size: 2}}, twin: {pool: {size: 1}}"

const (
	// probed ends a command's trace, and has it look around in its Pod.
	probed = " >>ACTS; sh PROBE ${{ run.name }} STEP || exit; "

	quickCommand = "- capability: shell.exec\n- with: {command = 'echo " + runTrace + probed + "true'}\n"
	slowCommand  = "- capability: shell.exec\n- with: {command = 'echo " + runTrace + probed + "sleep 0.8'}\n"
	// plannedCall does the same with a tool. Unlike a script, it is subject to the step's own lists of tools.
	plannedCall = `- call: {"tool": "shell", "args": {"command": "echo ` + runTrace + probed + `true"}}` + "\n"

	byTwin     = "- agent: twin\n"
	fewerTools = "- deny-tools: http_request\n"

	pooledHeader = "format = 2\nagent = 'warm'\nmax_concurrent = 3"
)

// pooledProcedures have no weight: their triggers are the pooledCases.
var pooledProcedures = []procedure{
	{
		name:   "row",
		header: pooledHeader,
		steps: []string{
			quickCommand + retried,
			slowCommand + retried,
			itemCommand + fannedOut + retried,
			quickCommand + retried,
		},
		Rules: checker.Rules{
			Limit:  3,
			Acting: []int{1, 2, 4},
			FanOut: fanOutRules,
			Trust:  map[int]string{1: "warm", 2: "warm", 3: "warm", 4: "warm"},
		},
	},
	{
		name:   "guarded",
		header: pooledHeader,
		steps:  []string{quickCommand + retried, quickCommand + gate, quickCommand + retried},
		Rules: checker.Rules{
			Limit:   3,
			Gated:   2,
			Quorum:  2,
			Members: members,
			Acting:  []int{1, 2, 3},
			Trust:   map[int]string{1: "warm", 2: "warm", 3: "warm"},
		},
	},
	{
		name:   "relay",
		header: pooledHeader,
		steps: []string{
			quickCommand + retried,
			quickCommand + retried + byTwin,
			plannedCall + retried + byTwin,
			plannedCall + retried + byTwin + fewerTools,
		},
		Rules: checker.Rules{
			Limit:  3,
			Acting: []int{1, 2, 3, 4},
			Trust:  map[int]string{1: "warm", 2: "twin", 3: "twin", 4: "twin with fewer tools"},
		},
	},
}

// pooledCases come in turn, so that even a short test has each of them.
var pooledCases = []trigger{
	{sop: "guarded", voters: members},
	{sop: "relay", resumers: 1},
	{sop: "row", items: []string{"a", "b", "c"}, resumers: 1},
	{sop: "row", items: []string{"a", "b"}, resumers: 2, cancel: true, cancelFrom: 2},
	{sop: "guarded", voters: members},
}

// waitingPod finds a Pod of a pool.
func (h *havoc) waitingPod(ctx context.Context) int {
	var jobs batchv1.JobList
	waiting := client.HasLabels{podspec.LabelPool}
	_ = h.Client.List(ctx, &jobs, client.InNamespace(namespace), waiting) // It is asked again.
	for _, pod := range podsOf(ctx, h.Rig, component(podspec.Waiting)) {
		if slices.ContainsFunc(jobs.Items, func(job batchv1.Job) bool { return metav1.IsControlledBy(&pod, &job) }) {
			return processOf(&pod)
		}
	}
	return 0
}

// keptPod finds a Pod that has done an attempt of its run, and has claimed another.
func (h *havoc) keptPod(ctx context.Context) int {
	var pod corev1.Pod
	key := client.ObjectKey{Namespace: namespace, Name: h.load.history.lastKeptPod()}
	if h.Client.Get(ctx, key, &pod) != nil {
		return 0
	}
	return processOf(&pod)
}

// reconfigure gives the agent warm a new variable, twice, while a run keeps one of its Pods.
func (h *havoc) reconfigure(ctx context.Context) error {
	if err := await(ctx, "a kept Pod", func() bool { return h.keptPod(ctx) > 0 }); err != nil {
		return err
	}
	for range 2 {
		patch := fmt.Sprintf(`{"spec": {"agents": {"warm": {"env": [{"name": "CHANGED", "value": %q}]}}}}`, time.Now())
		mergePatch(ctx, h.Client, &v1alpha1.SOPConfig{}, v1alpha1.ConfigName, patch)
		time.Sleep(time.Second)
	}
	return nil
}
