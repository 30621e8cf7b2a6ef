package stepserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// claimOf hashes the process's id, because a run's status is not secret.
func claimOf(pod *corev1.Pod, process string) v1alpha1.Claim {
	sum := sha256.Sum256([]byte(process))
	return v1alpha1.Claim{Pod: pod.Name, PodUID: pod.UID, Process: fmt.Sprintf("%x", sum[:12])}
}

// change applies the events that decide returns to a run as the API server has it, with a version-checked write.
func (s *server) change(ctx context.Context, namespace string, ticket protocol.Ticket, decide func(*v1alpha1.SOPRun) ([]engine.Event, error)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		run := &v1alpha1.SOPRun{}
		if err := s.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ticket.Run}, run); client.IgnoreNotFound(err) != nil {
			return err
		}
		if run.UID == "" || run.UID != ticket.UID {
			return refusef("run %s is gone", ticket.Run)
		}
		events, err := decide(run)
		if err != nil {
			return err
		}
		// These events start no step, so no setting bears on them.
		status, _ := engine.Apply(run, settings.Settings{}, s.clock.Now(), events...)
		if equality.Semantic.DeepEqual(status.Attempt, run.Status.Attempt) {
			return nil
		}
		run.Status = status
		return s.Status().Update(ctx, run)
	})
}

// claimBy returns the event with which a Pod's process takes an attempt.
func claimBy(pod *corev1.Pod, request protocol.ClaimRequest) (engine.Claim, error) {
	claim := engine.Claim{Attempt: request.Attempt, By: claimOf(pod, request.Process)}
	if podspec.ComponentOf(pod) == podspec.Worker {
		return claim, nil
	}
	claim.Job = jobOf(pod)
	if claim.Job == "" {
		return claim, refusef("Pod %s belongs to no Job", pod.Name)
	}
	return claim, nil
}

func jobOf(pod *corev1.Pod) string {
	return ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{}).Name
}

// checkBinding refuses a Pod that serves another run, or none yet. Two runs may be offered the same waiting Pod.
func checkBinding(pod *corev1.Pod, run *v1alpha1.SOPRun) error {
	binding, isBound := podspec.BindingOf(pod)
	if podspec.ComponentOf(pod) == podspec.Waiting || isBound && !binding.Covers(run) {
		return fmt.Errorf("run %s is not the one that Pod %s serves", run.Name, pod.Name)
	}
	return nil
}

// isUpToDate reports whether a Pod has the access that the configuration gives an attempt now.
func isUpToDate(pod *corev1.Pod, attempt *v1alpha1.Attempt, work assignment.Assignment, config v1alpha1.SOPConfigSpec) bool {
	switch {
	case podspec.ComponentOf(pod) == podspec.Worker:
		return pod.Annotations[podspec.AnnotationAccess] == podspec.WorkerAccess(config)
	case attempt.Trust != "":
		return attempt.Trust == podspec.Trust(work, config)
	default:
		return pod.Annotations[podspec.AnnotationAccess] == podspec.StepAccess(work.Access, config)
	}
}

func (s *server) claim(ctx context.Context, pod *corev1.Pod, request protocol.ClaimRequest) (assignment assignment.Assignment, err error) {
	claim, err := claimBy(pod, request)
	if err != nil {
		return assignment, err
	}
	config, freezes, err := s.readTerms(ctx, pod)
	if err != nil {
		return assignment, err
	}
	withdraw := []engine.Event{freezes, engine.Withdraw{}}
	var unfit, withdrawn error
	err = s.change(ctx, pod.Namespace, request.Ticket, func(run *v1alpha1.SOPRun) ([]engine.Event, error) {
		if err := cmp.Or(checkBinding(pod, run), claim.Check(run)); err != nil {
			return nil, refusal{err}
		}
		withdrawn = nil
		if after, _ := engine.Apply(run, settings.From(config), s.clock.Now(), withdraw...); engine.Outside(&after) == nil {
			withdrawn = refusef("the step may not begin now, and its run says why")
			return withdraw, nil
		}
		assignment, unfit = engine.Assign(run, config, s.clock.Now())
		if errors.Is(unfit, engine.ErrNotShown) {
			// The attempt has not failed. The run controller takes it to a gate.
			return nil, refusal{unfit}
		}
		if unfit != nil {
			return []engine.Event{claim, engine.HandIn{Attempt: claim.Attempt, By: claim.By, Result: v1alpha1.Result{Error: unfit.Error()}}}, nil
		}
		if run.Status.Attempt.Claim == nil && !isUpToDate(pod, run.Status.Attempt, assignment, config) {
			return nil, refusef("the SOPConfig has changed since this Pod was made, so another will take the attempt")
		}
		return []engine.Event{claim}, nil
	})
	if err == nil && unfit != nil {
		err = refusal{unfit}
	}
	return assignment, cmp.Or(err, withdrawn)
}

func (s *server) report(ctx context.Context, pod *corev1.Pod, request protocol.ReportRequest) (protocol.Next, error) {
	if work := s.handOver(ctx, pod, request); work != nil {
		return protocol.Next{Work: work}, nil
	}
	return protocol.Next{}, s.handIn(ctx, pod.Namespace, request.Ticket, claimOf(pod, request.Process), request.Result)
}

func (s *server) progress(ctx context.Context, pod *corev1.Pod, request protocol.ProgressRequest) (struct{}, error) {
	event := engine.Progressed{Attempt: request.Attempt, By: claimOf(pod, request.Process), Progress: request.Progress}
	return struct{}{}, s.change(ctx, pod.Namespace, request.Ticket, func(run *v1alpha1.SOPRun) ([]engine.Event, error) {
		if err := event.Check(run); err != nil {
			return nil, refusal{err}
		}
		return []engine.Event{event}, nil
	})
}

func (s *server) handIn(ctx context.Context, namespace string, ticket protocol.Ticket, by v1alpha1.Claim, result v1alpha1.Result) error {
	event := engine.HandIn{Attempt: ticket.Attempt, By: by, Result: result}
	return s.change(ctx, namespace, ticket, func(run *v1alpha1.SOPRun) ([]engine.Event, error) {
		// The answer to an earlier try was lost, and the run has gone on.
		if steps := run.Status.Steps; ticket.Attempt >= 1 && int(ticket.Attempt) <= len(steps) && steps[ticket.Attempt-1].Pod == by.Pod {
			return nil, nil
		}
		if err := event.Check(run); err != nil {
			return nil, refusal{err}
		}
		return []engine.Event{event}, nil
	})
}
