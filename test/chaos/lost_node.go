package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/launcher"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

const (
	// strandedStep is the one whose node is lost. Its Pod is a kept one.
	strandedStep = 2
	// lostFor is how long nobody gives the Pod up. It is longer than a Pod has to stop, and other faults strike in it.
	lostFor = 35 * time.Second

	endlessCommand = "- capability: shell.exec\n" +
		"- with: {command = 'echo " + runTrace + probed + "sleep ${{ trigger.seconds }}'}\n"
)

// strandedProcedure has no weight: each loss of a node sends two triggers with a key of their own.
var strandedProcedure = procedure{
	name:   "stranded",
	header: "format = 2\nagent = 'warm'\npriority = 'high'\nconcurrency_key = '${{ trigger.key }}'",
	steps:  []string{quickCommand + "- retry: 3\n", endlessCommand},
	Rules:  checker.Rules{Limit: 1, Acting: []int{1, 2}, Trust: map[int]string{1: "warm", 2: "warm"}},
}

// stranded is a run whose Pod is on a lost node.
type stranded struct {
	*load
	checker.Loss
	// id is that of its trigger, and pid that of the Pod's first process.
	id  string
	pid int
}

// nodeLoss is one course of events.
type nodeLoss struct {
	name string
	// signal makes the Pod's processes vanish, or freezes the one that talks to the manager.
	signal syscall.Signal
	// meanwhile must not free the slot, and may be nil. giveUp must free it.
	meanwhile, giveUp func(stranded, context.Context)
}

var nodeLosses = []nodeLoss{
	{"lose a node, and delete its Running Pod by force", syscall.SIGKILL, nil, stranded.deleteByForce},
	{"lose a node, evict its Pod, and abandon the run", syscall.SIGKILL, stranded.evict, stranded.abandonAndDelete},
	{"freeze a node, cancel, and delete its Pod by force", syscall.SIGSTOP, stranded.cancel, stranded.deleteByForce},
	{"freeze a node, abandon the run, and wake the node", syscall.SIGSTOP, nil, stranded.abandonAndWake},
}

// loseNode returns once the node is lost. The Pod is given up later, while other faults strike.
func (l *load) loseNode(ctx context.Context, loss nodeLoss) error {
	s, err := l.strand(ctx)
	if err != nil {
		return err
	}
	if err := syscall.Kill(s.pid, loss.signal); err != nil {
		return err
	}
	l.people.Go(func() { l.send(ctx, trigger{id: s.Successor, sop: strandedProcedure.name, key: s.id}) })
	l.people.Go(func() {
		if loss.meanwhile != nil {
			loss.meanwhile(s, ctx)
		}
		time.Sleep(lostFor)
		s.awaitRun(ctx, s.Successor, func(run checker.Write) bool { return run.Metadata.Name != "" })
		insist(ctx, func(ctx context.Context) (err error) {
			s.HeldUntil, err = l.history.etcd.revision(ctx)
			return err
		})
		l.note(func(record *checker.Record) { record.Losses = append(record.Losses, s.Loss) })
		loss.giveUp(s, ctx)
	})
	return nil
}

// strand starts a run, and cuts its Pod off once the endless command has begun.
func (l *load) strand(ctx context.Context) (stranded, error) {
	l.strandedRuns++
	id := fmt.Sprint("stranded-", l.strandedRuns)
	s := stranded{load: l, id: id, Loss: checker.Loss{Run: id, Step: strandedStep, Successor: id + "-successor"}}
	l.people.Go(func() { l.send(ctx, trigger{id: id, sop: strandedProcedure.name, key: id, seconds: 3600}) })

	err := await(ctx, "the endless command", func() bool {
		run, _ := l.history.run(id)
		s.Pod = run.Status.Attempt.Claim.Pod
		if s.Pod == "" || run.Status.CurrentStep != strandedStep {
			return false
		}
		var pod corev1.Pod
		if l.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: s.Pod}, &pod) != nil {
			return false
		}
		s.pid = processOf(&pod)
		return s.pid > 0 && slices.Contains(l.probe.visits(), checker.Visit{Pod: s.Pod, Run: id, Step: strandedStep})
	})
	if err == nil {
		s.annotate(ctx, `"true"`)
	}
	return s, err
}

// annotate sets the launcher's annotation to a JSON value.
func (s stranded) annotate(ctx context.Context, value string) {
	patch := fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}}`, launcher.AnnotationLost, value)
	mergePatch(ctx, s.Client, &corev1.Pod{}, s.Pod, patch)
}

func (s stranded) deletePod(ctx context.Context, options ...client.DeleteOption) {
	insist(ctx, func(ctx context.Context) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: s.Pod}}
		return client.IgnoreNotFound(s.Client.Delete(ctx, pod, options...))
	})
}

func (s stranded) evict(ctx context.Context) { s.deletePod(ctx) }

func (s stranded) deleteByForce(ctx context.Context) { s.deletePod(ctx, client.GracePeriodSeconds(0)) }

func (s stranded) cancel(ctx context.Context) {
	mergePatch(ctx, s.Client, &v1alpha1.SOPRun{}, s.Run, `{"spec": {"cancel": true}}`)
}

// abandon returns once the next run has had the slot. The Pod is still there then.
func (s stranded) abandon(ctx context.Context) {
	mergePatch(ctx, s.Client, &v1alpha1.SOPRun{}, s.Run, `{"spec": {"cancel": true, "abandon": true}}`)
	s.awaitRun(ctx, s.Successor, checker.Write.Started)
}

func (s stranded) abandonAndDelete(ctx context.Context) {
	s.abandon(ctx)
	s.deleteByForce(ctx)
}

func (s stranded) abandonAndWake(ctx context.Context) {
	s.abandon(ctx)
	_ = syscall.Kill(s.pid, syscall.SIGCONT) // If it stays frozen, the launcher kills it.
	s.annotate(ctx, "null")
}
