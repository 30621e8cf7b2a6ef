package archive

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func eachStepOfAPodKeepsItsLog(s site) {
	t := s.T
	s.Define("job", testenv.Format2, `1. **Short**
   - run: echo first
2. **Each**
   - for_each: ["a", "b"]
   - run: echo did ${{ item }}
3. **Long**
   - run: seq 1000
`)
	run := s.AwaitPhase(s.Start("job", ""), v1alpha1.RunCompleted)
	pod := run.Status.Steps[0].Pod
	must.Equal(t, run.Status.Steps[2].Pod, pod)
	s.awaitRow("runs", run.Name)
	s.deleteAs("carol", run.Name)
	s.AwaitGone(&corev1.Pod{}, pod)

	var lastLines strings.Builder
	for line := 801; line <= 1000; line++ {
		fmt.Fprintln(&lastLines, line)
	}
	var logs []string
	for _, part := range strings.Split(s.output("logs", run.Name), "==> ")[1:] {
		_, log, _ := strings.Cut(part, "\n")
		logs = append(logs, log)
	}
	must.Equal(t, logs, []string{"first\n", "did a\n", "did b\n", lastLines.String()})
	must.Contain(t, payloadOf(t, s.export(run.Name)[0]), `"section":"attempt 2, item 1"`)
}
