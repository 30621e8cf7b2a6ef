//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// pooled is a namespace whose default agent has one waiting Pod.
const pooled = "sop-e2e-pool"

func (l life) usePool() {
	l.namespace(pooled)
	l.configurePool("first")
	l.run("kubectl -n %s apply -f %spool.yaml", pooled, data)
	l.run("kubectl -n %s wait sops --all --for=condition=Ready --timeout=%s", pooled, patience)

	first := l.awaitWaitingPod()
	l.runInPod(first, "first")

	second := l.awaitWaitingPod(first)
	l.cancelLaterStep(second)

	outdated := l.awaitWaitingPod(first, second)
	l.configurePool("second")
	l.runInPod(l.awaitWaitingPod(first, second, outdated), "second")
	l.run("kubectl -n %s wait pod/%s --for=delete --timeout=%s", pooled, outdated, patience)

	l.run("kubectl -n %s wait jobs -l sop-operator.io/run --for=condition=Complete --timeout=%s", pooled, patience)
}

func (l life) configurePool(generation string) {
	l.apply(pooled, fmt.Sprintf(`apiVersion: sop-operator.io/v1alpha1
kind: SOPConfig
metadata: {name: default}
spec: {agents: {default: {pool: {size: 1}, env: [{name: GENERATION, value: %s}]}}}`, generation))
}

// awaitWaitingPod returns the one Pod in the pool, once that is ready and none of the earlier ones.
func (l life) awaitWaitingPod(earlier ...string) string {
	l.t.Helper()
	const list = "kubectl -n " + pooled + " get pods -l sop-operator.io/pool -o jsonpath={.items[*].metadata.name}"
	var pods []string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		pods = strings.Fields(l.run(list))
		if len(pods) == 1 && !slices.Contains(earlier, pods[0]) {
			l.run("kubectl -n %s wait pod/%s --for=condition=Ready --timeout=%s", pooled, pods[0], patience)
			return pods[0]
		}
	}
	l.t.Fatalf("the pool has %v, want one Pod that is not among %v", pods, earlier)
	return ""
}

// runInPod checks that both steps of a run get the waiting Pod, and that the second finds nothing of the first.
func (l life) runInPod(pod, generation string) {
	l.t.Helper()
	run := l.run("kubectl sop run -n %s shared", pooled)
	want := logOf("1. Litter [litter]", pod, "littered as "+generation) + "\n" +
		logOf("2. Look [look]", pod, "files: 0, processes: 0")
	l.equal(l.run("kubectl sop logs -n %s %s --follow", pooled, run), want)
	l.equal(l.run("kubectl -n %s get soprun %s -o jsonpath={.status.phase}", pooled, run), "Completed")
	l.equal(l.run("kubectl sop logs -n %s %s", pooled, run), want)
}

func (l life) cancelLaterStep(pod string) {
	l.t.Helper()
	run := l.run("kubectl sop run -n %s long", pooled)
	l.await("\nwaiting", "kubectl sop logs -n %s %s", pooled, run)
	l.run(`kubectl -n %s patch soprun %s --type merge -p {"spec":{"cancel":true}}`, pooled, run)
	l.await("Cancelled", "kubectl -n %s get soprun %s -o jsonpath={.status.phase}", pooled, run)
	l.await("Succeeded", "kubectl -n %s get pod %s -o jsonpath={.status.phase}", pooled, pod)
	l.contain(l.run("kubectl sop logs -n %s %s", pooled, run),
		logOf("1. Greet [greet]", pod, "hello")+"\n"+logOf("2. Wait [wait]", pod, "waiting"))
}

func logOf(step, pod, text string) string {
	return fmt.Sprintf("==> %s, in Pod %s\n%s", step, pod, text)
}

// removeWaitingJobs runs the command that the guide to uninstalling has for them.
func (l life) removeWaitingJobs() {
	guide, err := os.ReadFile("docs/guides/uninstall.md")
	l.succeed(err)
	command := regexp.MustCompile(`(?m)^kubectl delete jobs .*$`).Find(guide)
	const finished = "kubectl -n " + pooled + " get jobs -l sop-operator.io/run -o name"
	const waiting = "kubectl get jobs,pods -A -l sop-operator.io/pool -o name"
	before := l.run(finished)
	l.contain(l.run(waiting), "job.batch/", "pod/")

	l.run("%s", command)
	l.run("kubectl wait pods -A -l sop-operator.io/pool --for=delete --timeout=%s", patience)
	l.equal(l.run(waiting), "")
	l.equal(l.run(finished), before)
}
