package main

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// These steps are in format 2. Their traces name the run, since a trigger that is resumed has two.
const (
	runTrace  = "${{ trigger.id }} STEP ${{ run.name }}"
	itemTrace = runTrace + " ${{ item }} ${{ index }}"

	request     = "- capability: http.request\n- with: {method = 'POST', url = 'SITE', body = '" + runTrace + "'}\n"
	itemRequest = "- capability: http.request\n- with: {method = 'POST', url = 'SITE', body = '" + itemTrace + "'}\n"
	itemCommand = "- capability: shell.exec\n- with: {command = 'echo " + itemTrace + probed + "sleep 0.3'}\n"

	retried   = "- retry: 1\n- backoff: 200ms\n"
	fannedOut = "- for_each: trigger.items\n- parallel: 2\n- max_failures: 1\n"
	until     = "- until: output.body == 'ready'\n- every: 200ms\n"
	watched   = "- assert: output.status == 200\n- for: 1s\n- every: 200ms\n"

	repeatingHeader = "format = 2\nmax_concurrent = 3"
)

// resumeInfix is in the name of every run that resumes another.
const resumeInfix = "-resume-"

// repeatedStep is the first that repeats in each of these procedures.
const repeatedStep = 2

var fanOutRules = checker.FanOut{Parallel: 2, Retries: 1}

// repeatingProcedures have no weight: their triggers are the repeatingCases.
var repeatingProcedures = []procedure{
	{
		name:   "fleet",
		header: repeatingHeader,
		steps:  []string{request + retried, itemRequest + fannedOut + retried, request + retried},
		Rules:  checker.Rules{Limit: 3, Acting: []int{1, 3}, FanOut: fanOutRules},
	},
	{
		name:   "scripts",
		header: repeatingHeader,
		steps:  []string{request + retried, itemCommand + fannedOut + retried},
		Rules:  checker.Rules{Limit: 3, Acting: []int{1}, FanOut: fanOutRules, Trust: map[int]string{2: "default"}},
	},
	{
		name:   "polled",
		header: repeatingHeader,
		steps:  []string{request + retried, request + until, request + watched},
		Rules: checker.Rules{
			Limit:  3,
			Acting: []int{1},
			Polls:  []checker.Poll{{Step: 2, LeastTries: readyAt}, {Step: 3, LeastTries: 2}},
		},
	},
}

// repeatingCases come in turn, so that even a short test has each of them.
var repeatingCases = []trigger{
	// It fails before its last items have started.
	{sop: "fleet", items: []string{"a", broken, broken, "b", "c"}, resumers: 2},
	{sop: "polled", resumers: 1},
	// It completes with a failed item.
	{sop: "fleet", items: []string{"a", flaky, broken, "b"}, resumers: 1},
	{sop: "scripts", items: []string{"a", "b", "c"}, resumers: 1},
	{sop: "fleet", items: []string{"a", "b", flaky, "c", "d"}, resumers: 2, cancel: true, cancelFrom: repeatedStep},
}

// resume has all of the resumers ask at the same moment, if a trigger's run has ended with work left.
func (l *load) resume(ctx context.Context, t trigger) {
	old, _ := l.history.run(t.id)
	if !old.HasFailure() && old.Status.Phase != string(v1alpha1.RunCancelled) {
		return
	}
	var resumers sync.WaitGroup
	for i := range t.resumers {
		resumers.Go(func() {
			insist(ctx, func(ctx context.Context) error {
				return l.Client.Create(ctx, &v1alpha1.SOPRun{
					ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(t.id, resumeInfix, i)},
					Spec:       v1alpha1.SOPRunSpec{SOP: t.sop, Resume: &v1alpha1.Resume{Run: old.Metadata.Name}},
				})
			})
		})
	}
	resumers.Wait()
	l.note(func(record *checker.Record) { record.AskedToResume = append(record.AskedToResume, old.Metadata.Name) })
}
