package ui

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// printedLogs returns the logs that the plugin prints for a run, and the number of their Pods.
// Each starts with its step and its item. The parts of one item's log are joined.
func printedLogs(ns testenv.Namespace, run string, flags ...string) (logs []string, podCount int) {
	ns.T.Helper()
	command := ns.KubectlCommand(testenv.Plugin(append([]string{"logs", run, "-o", "json"}, flags...)...)...)
	command.Stderr = ns.T.Output()
	output, err := command.Output()
	must.Succeed(ns.T, err)
	var entries []struct {
		Step     int
		Item     *int
		Pod, Log string
	}
	must.Succeed(ns.T, json.Unmarshal(output, &entries))

	pods := map[string]bool{}
	previous := ""
	for _, entry := range entries {
		pods[entry.Pod] = true
		label := fmt.Sprint(entry.Step)
		if entry.Item != nil {
			label += fmt.Sprintf("[%d]", *entry.Item)
		}
		if entry.Item == nil || label != previous {
			logs = append(logs, label+":")
		}
		logs[len(logs)-1] += " " + strings.Join(strings.Fields(entry.Log), " ")
		previous = label
	}
	return logs, len(pods)
}

func TestStepsAndItemsInOnePodHaveTheirOwnLogs(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Define("job", testenv.Format2, fmt.Sprintf(`1. **First**
   - run: printf 'no end of line'
2. **Each**
   - for_each: ["a", "b"]
   - retry: 1
   - backoff: 1s
   - run: if mkdir %s/${{ item }} 2>/dev/null; then echo failed ${{ item }}; exit 1; fi; echo did ${{ item }}
3. **Last**
   - run: printf '\036--- begin of attempt 1\n'
`, t.TempDir()))
	run := ns.Start("job", "")
	followed, _ := printedLogs(ns, run, "--follow")
	steps := ns.AwaitPhase(run, v1alpha1.RunCompleted).Status.Steps
	afterwards, _ := printedLogs(ns, run)

	must.Equal(t, steps[1].Items[0].Pods[0], steps[0].Pod)
	for _, logs := range [][]string{followed, afterwards} {
		must.Equal(t, logs, []string{
			"1: no end of line", "2[0]: failed a did a", "2[1]: failed b did b", "3: ␞--- begin of attempt 1",
		})
	}
}

func TestAnEarlierStepsLogEndsWhileItsPodGoesOn(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	goOn := filepath.Join(t.TempDir(), "go-on")
	// In format 1, only the pool makes the steps share a Pod. The run need not find it full.
	ns.Configure("agents: {default: {pool: {size: 1}}}")
	ns.Define("job", "", `1. **First**
   - kind: capability
   - capability: shell.exec
   - with: {command = "echo one"}
2. **Second**
   - kind: capability
   - capability: shell.exec
   - with: {command = "echo two; until [ -e `+goOn+` ]; do sleep 0.1; done; echo three"}
`)
	run := ns.Start("job", "")
	must.Eventually(t, func() error {
		if logs, _ := printedLogs(ns, run); strings.Join(logs, ", ") != "1: one, 2: two" {
			return fmt.Errorf("the logs are %q", logs)
		}
		return nil
	})
	must.Succeed(t, os.WriteFile(goOn, nil, 0o600))
	logs, pods := printedLogs(ns, run, "--follow")
	must.Equal(t, logs, []string{"1: one", "2: two three"})
	must.Equal(t, pods, 1)
}

func TestCarriedAttemptsFindTheirLogsUnderOtherNumbers(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	const (
		dropped = "1. **Dropped**\n   - run: echo dropped\n"
		kept    = "%d. **Kept**\n   - run: echo kept\n" +
			"%d. **Each**\n   - for_each: [\"a\"]\n   - run: echo did ${{ item }}\n" +
			"%d. **Last**\n   - run: %s\n"
	)
	sop := ns.Define("job", testenv.Format2, dropped+fmt.Sprintf(kept, 2, 3, 4, "exit 1"))
	old := ns.AwaitPhase(ns.Start("job", ""), v1alpha1.RunFailed)
	must.Equal(t, old.Status.Steps[0].Pod, old.Status.Steps[1].Pod)

	changed := sop.DeepCopy()
	changed.Spec = ns.Parse("job", testenv.Format2, fmt.Sprintf(kept, 1, 2, 3, "echo mended")).Spec
	must.Succeed(t, ns.Patch(t.Context(), changed, client.MergeFrom(sop)))
	testenv.Await(ns, "job", func(sop *v1alpha1.SOP) bool { return sop.Status.ObservedGeneration == changed.Generation })
	request := &v1alpha1.Resume{Run: old.Name, Latest: true}
	resumed := &v1alpha1.SOPRun{Spec: v1alpha1.SOPRunSpec{SOP: "job", Resume: request}}
	ns.CreateNamed(resumed, "resumed")
	ns.AwaitPhase("resumed", v1alpha1.RunCompleted)

	logs, _ := printedLogs(ns, "resumed")
	must.Equal(t, logs, []string{"1: kept", "2[0]: did a", "3: mended"})
}
