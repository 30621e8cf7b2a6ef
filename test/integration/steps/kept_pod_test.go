package steps

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// script returns a step of format 2 with more bullets.
func script(command string, bullets ...string) string {
	step := "1. **Run**\n- run: `" + command + "`\n"
	for _, bullet := range bullets {
		step += "- " + bullet + "\n"
	}
	return step
}

// numbered joins steps, and gives each its number.
func numbered(steps ...string) (text string) {
	for i, step := range steps {
		text += fmt.Sprint(i+1) + strings.TrimPrefix(step, "1")
	}
	return text
}

// podLetters gives each Pod of a run's attempts a letter, as in "a a - b". An attempt without a Pod has a dash.
func podLetters(run *v1alpha1.SOPRun) string {
	var pods, letters []string
	for _, result := range run.Status.Steps {
		if result.Pod == "" {
			letters = append(letters, "-")
			continue
		}
		if !slices.Contains(pods, result.Pod) {
			pods = append(pods, result.Pod)
		}
		letters = append(letters, string(rune('a'+slices.Index(pods, result.Pod))))
	}
	return strings.Join(letters, " ")
}

// awaitJobsComplete waits until every Job of a run has ended by itself, and so has kept its log.
func awaitJobsComplete(ns testenv.Namespace, run *v1alpha1.SOPRun, count int) {
	ns.T.Helper()
	must.Eventually(ns.T, func() error {
		var jobs batchv1.JobList
		err := ns.List(ns.T.Context(), &jobs, client.InNamespace(ns.Name), client.MatchingLabels{podspec.LabelRunUID: string(run.UID)})
		complete := slices.DeleteFunc(slices.Clone(jobs.Items), func(job batchv1.Job) bool { return job.Status.Succeeded == 0 })
		if err == nil && (len(complete) != count || len(jobs.Items) != count) {
			return fmt.Errorf("%d of %d Jobs are complete, want %d", len(complete), len(jobs.Items), count)
		}
		return err
	})
}

// latch holds a command back until the test opens it.
type latch string

func newLatch(t *testing.T) latch { return latch(filepath.Join(t.TempDir(), "open")) }

func (l latch) command() string { return "until [ -e " + string(l) + " ]; do sleep 0.05; done" }

func (l latch) open(t *testing.T) {
	t.Helper()
	must.Succeed(t, os.WriteFile(string(l), nil, 0o600))
}

func awaitClaimOf(ns testenv.Namespace, name string, attempt int32) *v1alpha1.SOPRun {
	ns.T.Helper()
	return testenv.Await(ns, name, func(run *v1alpha1.SOPRun) bool {
		open := run.Status.Attempt
		return open != nil && open.Number == attempt && open.Claim != nil
	})
}

func TestAKeptPodHasNothingLeftOfTheLastStep(t *testing.T) {
	t.Parallel()
	ns, pid := testenv.NewNamespace(t), filepath.Join(t.TempDir(), "pid")
	ns.Define("job", testenv.Format2, numbered(
		script("mkdir -p a/b; touch a/b/c .hidden $HOME/.netrc; chmod -R a-w a; ln -s "+filepath.Dir(pid)+" link"),
		script("setsid sleep 600 >/dev/null 2>&1 & echo $! >"+pid+"; find . $HOME -mindepth 1"),
		script("if kill -0 $(cat "+pid+") 2>/dev/null; then echo alive; else echo gone; fi"),
	))
	run := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
	must.Equal(t, podLetters(run), "a a a")
	must.Equal(t, testenv.OutputText(run, 2), "")
	must.Equal(t, testenv.OutputText(run, 3), "gone")
	must.Equal(t, len(run.Status.KeptPods), 0)
	awaitJobsComplete(ns, run, 1)
}

func TestEachFurtherStepInAPodIsOneWrite(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", testenv.Format2, numbered(slices.Repeat([]string{script("echo ok")}, 12)...))
	ns.Define("short", testenv.Format2, numbered(script("echo ok"), script("echo ok")))
	versions := func(sop string) int {
		watcher, err := client.NewWithWatch(testenv.Plane.Config(ns.User), client.Options{Scheme: ns.Scheme()})
		must.Succeed(t, err)
		events, err := watcher.Watch(t.Context(), &v1alpha1.SOPRunList{}, client.InNamespace(ns.Name), client.MatchingLabels{v1alpha1.LabelSOP: sop})
		must.Succeed(t, err)
		defer events.Stop()
		ns.Start(sop, "")
		count := 0
		for event := range events.ResultChan() {
			count++
			if event.Object.(*v1alpha1.SOPRun).Status.Phase.Finished() {
				break
			}
		}
		return count
	}
	must.Equal(t, versions("job")-versions("short"), 10)
}

func TestWhenARunGivesItsPodUp(t *testing.T) {
	t.Parallel()
	ok := script("echo ok")
	for name, test := range map[string]struct {
		steps []string
		pods  string
		jobs  int
		gated bool
	}{
		"not for a step inside the operator": {steps: []string{ok, testenv.NoopStep, ok}, pods: "a - a", jobs: 1},
		"not for a failure":                  {steps: []string{script("false", "id: first", "on_failure: continue"), ok}, pods: "a a", jobs: 1},
		"at a gate":                          {steps: []string{ok, script("echo ok", "requires_confirmation: true"), ok}, pods: "a b b", jobs: 2, gated: true},
		"for a wait":                         {steps: []string{ok, "1. **Wait**\n- capability: wait\n- with: {seconds = 1}\n", ok}, pods: "a - b", jobs: 2},
		"for another agent":                  {steps: []string{ok, script("echo ok", "agent: other"), ok}, pods: "a b c", jobs: 3},
		"for another image":                  {steps: []string{ok, script("echo ok", `with: {image = "other"}`)}, pods: "a b", jobs: 2},
		"for other tools": {
			steps: []string{script("echo ok", "agent: gated", "requires_confirmation: true"), script("echo ok", "agent: gated")},
			pods:  "a b", jobs: 2, gated: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := testenv.NewNamespace(t)
			ns.Configure("agents: {other: {}, gated: {gatedTools: [file_write]}}")
			ns.Define("job", testenv.Format2, numbered(test.steps...))
			name := ns.Start("job", "")
			if test.gated {
				ns.AwaitGate(name)
				parked := ns.Run(name)
				awaitJobsComplete(ns, parked, len(parked.Status.Steps))
				ns.Approve(name)
			}
			run := ns.AwaitPhase(name, v1alpha1.RunCompleted)
			must.Equal(t, podLetters(run), test.pods)
			awaitJobsComplete(ns, run, test.jobs)
		})
	}
}

func TestFormat1KeepsItsPodOnlyWithAPool(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", "", numbered(testenv.ShellStep("true"), testenv.ShellStep("true")))
	must.Equal(t, podLetters(ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)), "a b")
	ns.Configure("agents: {default: {pool: {size: 1}}}")
	must.Equal(t, podLetters(ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)), "a a")
}

func TestItemsShareTheRunsPods(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", testenv.Format2, numbered(
		script("echo ok"),
		script("ls; touch left; [ ${{ item }} != 4 ]", "for_each: trigger", "parallel: 2", "max_failures: 1"),
		script("echo ok"),
	))
	run := ns.AwaitPhase(ns.Start("job", "[1,2,3,4,5,6,7,8]"), v1alpha1.RunCompleted)
	pods := []string{run.Status.Steps[0].Pod, run.Status.Steps[2].Pod}
	for _, item := range run.Status.Steps[1].Items {
		pods = append(pods, item.Pods...)
	}
	slices.Sort(pods)
	must.Equal(t, len(pods), 10)
	must.Equal(t, len(slices.Compact(pods)), 2)
	must.Equal(t, strings.Contains(testenv.OutputText(run, 2), "left"), false)
	awaitJobsComplete(ns, run, 2)
}

// heldAtStep2 starts a run of three steps in one Pod. The second waits for the latch, and the third leaves a file.
func heldAtStep2(ns testenv.Namespace, bullets ...string) (run *v1alpha1.SOPRun, second latch, trace string) {
	ns.T.Helper()
	second, trace = newLatch(ns.T), filepath.Join(ns.T.TempDir(), "trace")
	ns.Define("job", testenv.Format2, numbered(script("echo first"), script(second.command(), bullets...), script("touch "+trace)))
	return awaitClaimOf(ns, ns.Start("job", ""), 2), second, trace
}

func lacksFile(t *testing.T, path string) {
	t.Helper()
	_, err := os.Stat(path)
	must.Refuse(t, err, "no such file")
}

func TestAFreezeStopsAKeptPodsNextClaim(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	run, second, trace := heldAtStep2(ns)
	ns.Freeze("stop", "{all: true, reason: a test, until: '2999-01-01T00:00:00Z'}")
	second.open(t)
	ns.AwaitFrozen(run.Name)
	awaitJobsComplete(ns, run, 1)
	lacksFile(t, trace)
	ns.Unfreeze("stop")
	must.Equal(t, podLetters(ns.AwaitPhase(run.Name, v1alpha1.RunCompleted)), "a a b")
}

func TestAChangedConfigurationEndsAKeptPod(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	run, second, _ := heldAtStep2(ns)
	ns.Configure("agents: {default: {env: [{name: STAGE, value: new}]}}")
	second.open(t)
	must.Equal(t, podLetters(ns.AwaitPhase(run.Name, v1alpha1.RunCompleted)), "a a b")
}

func TestACancelStopsAKeptPodAndKeepsItsLog(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	run, _, trace := heldAtStep2(ns)
	must.Succeed(t, ns.PatchRun(run.Name, testenv.Cancel))
	ended := ns.AwaitPhase(run.Name, v1alpha1.RunCancelled)
	must.Equal(t, testenv.Attempts(ended), "1 Completed, 2 Failed")
	must.Equal(t, ended.Status.Steps[1].Error, "the run was cancelled")
	awaitJobsComplete(ns, run, 1)
	ns.Expect(0, testenv.Plugin("logs", run.Name), "first")
	lacksFile(t, trace)
}

func TestAStepTimesOutInAKeptPod(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", testenv.Format2, numbered(script("true"), script("sleep 600", "timeout: 1s", "on_failure: continue"), script("true")))
	run := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunCompleted)
	must.Contain(t, run.Status.Steps[1].Error, "timed out after 1s")
	must.Equal(t, podLetters(run), "a a a")
}

func TestALostKeptPodFailsOnlyTheStepThatItHas(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	run, _, _ := heldAtStep2(ns, "on_failure: continue")
	ns.Kill(testenv.Await(ns, run.Status.Attempt.Claim.Pod, func(pod *corev1.Pod) bool { return len(pod.Status.ContainerStatuses) > 0 }))
	ended := ns.AwaitPhase(run.Name, v1alpha1.RunCompleted)
	must.Equal(t, testenv.Attempts(ended), "1 Completed, 2 Failed, 3 Completed")
	must.Contain(t, ended.Status.Steps[1].Error, "outcome is unknown")
	must.Equal(t, podLetters(ended), "a a b")
}
