package steps

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// awaitPool returns the waiting Pods, once there are exactly so many, all are ready, and none is among the old ones.
func awaitPool(ns testenv.Namespace, size int, old ...corev1.Pod) []corev1.Pod {
	ns.T.Helper()
	var pods corev1.PodList
	must.Eventually(ns.T, func() error {
		if err := ns.List(ns.T.Context(), &pods, client.InNamespace(ns.Name), client.HasLabels{podspec.LabelPool}); err != nil {
			return err
		}
		isUnfit := func(pod corev1.Pod) bool { return !podspec.IsReady(&pod) || hasPod(old, pod.Name) }
		if len(pods.Items) != size || slices.ContainsFunc(pods.Items, isUnfit) {
			return fmt.Errorf("%d Pods wait, want %d that are new and ready", len(pods.Items), size)
		}
		return nil
	})
	return pods.Items
}

func hasPod(pods []corev1.Pod, name string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name })
}

func TestEachRunTakesItsOwnPodFromThePoolOrGetsANewOne(t *testing.T) {
	t.Parallel()
	ns, held := testenv.NewNamespace(t), newLatch(t)
	ns.Configure("maxConcurrentTotal: 10\nagents: {default: {pool: {size: 2}}}")
	ns.Define("job", testenv.Format2+"\nmax_concurrent = 4", numbered(script(held.command()), script("true")))
	waiting := awaitPool(ns, 2)
	ns.StartTogether("job", 4)
	for _, run := range ns.AwaitRuns(4) {
		awaitClaimOf(ns, run.Name, 1)
	}
	held.open(t)

	var used []string
	for _, run := range ns.AwaitPhases(testenv.PhaseCounts{v1alpha1.RunCompleted: 4}) {
		must.Equal(t, podLetters(&run), "a a")
		must.Equal(t, slices.Contains(used, run.Status.Steps[0].Pod), false)
		used = append(used, run.Status.Steps[0].Pod)
		awaitJobsComplete(ns, &run, 1)
	}
	for _, pod := range waiting {
		must.Equal(t, slices.Contains(used, pod.Name), true)
	}
	awaitPool(ns, 2, waiting...)

	// A Pod that a run has taken goes with that run.
	ns.DeleteAll(&v1alpha1.SOPRun{})
	ns.AwaitGone(&corev1.Pod{}, waiting[0].Name)
}

func TestThePoolFollowsTheConfiguration(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	secret := &corev1.Secret{StringData: map[string]string{"a": "first-value", "b": "the-second-value"}}
	ns.CreateNamed(secret, "tokens")
	configure := func(size int, key string) {
		ns.Configure(fmt.Sprintf("agents: {default: {pool: {size: %d}, env: [{name: TOKEN, secretKeyRef: {name: tokens, key: %s}}]}}", size, key))
	}
	ns.Define("job", testenv.Format2, script("printf %s $TOKEN | wc -c | tr -d ' '"))
	configure(1, "a")
	first := awaitPool(ns, 1)
	configure(2, "a")
	both := awaitPool(ns, 2)
	must.Equal(t, hasPod(both, first[0].Name), true)

	configure(1, "b")
	replaced := awaitPool(ns, 1, both...)
	// The Secret is replaced while the Pod waits.
	secret.Data["b"] = []byte("rotated")
	must.Succeed(t, ns.Update(t.Context(), secret))
	mounted := filepath.Join(testenv.Plane.CertDir(), "..", "node", "pods", ns.Name, replaced[0].Name, "volumes", "secrets", "tokens", "b")
	must.Eventually(t, func() error {
		if value, err := os.ReadFile(mounted); err != nil || string(value) != "rotated" {
			return errors.Join(errors.New("the node has not mounted the new value"), err)
		}
		return nil
	})
	run := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
	must.Equal(t, run.Status.Steps[0].Pod, replaced[0].Name)
	must.Equal(t, testenv.OutputText(run, 1), strconv.Itoa(len("rotated")))

	configure(0, "b")
	awaitPool(ns, 0)
}

func TestNoPodsWaitForAReservedAgentOrAWorkspaceForEachRun(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Configure(`approval: {policies: {prod: {}}}
agents:
  reserved: {pool: {size: 1}, requiresPolicy: prod}
  builder: {pool: {size: 1}, workspace: {size: 1Gi}}
  plain: {pool: {size: 1}}`)
	must.Equal(t, awaitPool(ns, 1)[0].Labels[podspec.LabelPool], "plain")
	config := testenv.Await(ns, v1alpha1.ConfigName, func(config *v1alpha1.SOPConfig) bool { return len(config.Status.Warnings) == 2 })
	must.Contain(t, strings.Join(config.Status.Warnings, "\n"), `no Pods wait for the agent "reserved"`, `no Pods wait for the agent "builder"`)

	// A workspace that the run's steps share is not emptied.
	ns.Define("job", testenv.Format2, numbered(script("touch built", "agent: builder"), script("ls", "agent: builder")))
	run := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
	must.Equal(t, podLetters(run), "a a")
	must.Equal(t, testenv.OutputText(run, 2), "built")
}

func TestAWaitingPodThatDoesNotAnswerIsPassedOver(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Configure("agents: {default: {pool: {size: 1}}}")
	ns.Define("job", testenv.Format2, script("true"))
	dead := awaitPool(ns, 1)[0]
	// Its process ends with the launcher's knowledge, so the pool gets another.
	ns.Kill(&dead)
	frozen := awaitPool(ns, 1, dead)[0]

	pid, err := strconv.Atoi(strings.TrimPrefix(frozen.Status.ContainerStatuses[0].ContainerID, "process://"))
	must.Succeed(t, err)
	must.Succeed(t, syscall.Kill(pid, syscall.SIGSTOP))
	run := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
	must.Equal(t, podspec.IsFromPool(run.Status.Steps[0].Pod), false)
}

func TestAPodFromAPoolCanClaimOnlyForItsOwnRun(t *testing.T) {
	t.Parallel()
	ns, held := testenv.NewNamespace(t), newLatch(t)
	ns.Configure("agents: {default: {pool: {size: 2}}}")
	ns.Define("job", testenv.Format2+"\nmax_concurrent = 2", script(held.command()))
	awaitPool(ns, 2)
	mine, other := awaitClaimOf(ns, ns.Start("job", ""), 1), awaitClaimOf(ns, ns.Start("job", ""), 1)
	request := protocol.ClaimRequest{Ticket: protocol.Ticket{Run: other.Name, UID: other.UID, Attempt: 1}}
	for _, pod := range []*corev1.Pod{ns.AwaitClaimant(mine.Name), &awaitPool(ns, 2)[0]} {
		must.Contain(t, ask(t, podToken(ns, pod, protocol.Audience), protocol.Claim, request), "409", "is not the one that Pod")
	}
	held.open(t)
}
