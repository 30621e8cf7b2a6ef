package podspec

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

const (
	// LabelPool has the agent of a Job or a Pod, for as long as it waits for a run.
	LabelPool = "sop-operator.io/pool"
	// annotationFit has the Fit of a waiting Job.
	annotationFit = "sop-operator.io/fit"
	// poolPrefix begins the names of the Jobs and Pods that were made for a pool.
	poolPrefix = "sop-pool-"
)

// IsFromPool reports whether a name is that of a Job or a Pod that was made for a pool.
func IsFromPool(name string) bool { return strings.HasPrefix(name, poolPrefix) }

func waitingPod(run *v1alpha1.SOPRun, a assignment.Assignment, in Installation) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(Waiting, labels.Set{LabelPool: definition.ObjectName(a.AgentAlias)})},
		Spec:       servingPod(run, a, in),
	}
	place(&template, in.Pods)
	return template
}

// Fit returns a digest of the Pod that an attempt needs. A waiting Pod with the same can take the place of a new one.
func Fit(run *v1alpha1.SOPRun, a assignment.Assignment, in Installation) string {
	return longDigest([]string{a.AgentAlias, longDigest(waitingPod(run, a, in))})
}

// FitOf returns the Fit of a Job that waits in a pool. It is empty for any other.
func FitOf(job metav1.Object) string {
	if ComponentOf(job) != Waiting {
		return ""
	}
	return job.GetAnnotations()[annotationFit]
}

// PoolJob returns a Job for the pool of one of a configuration's agents.
func PoolJob(config *v1alpha1.SOPConfig, alias string, in Installation) *batchv1.Job {
	const longestAlias = 30
	noRun, a := &v1alpha1.SOPRun{}, assignment.ForPool(alias, config.Spec.Agents[alias])
	agent := definition.ObjectName(alias)
	meta := metav1.ObjectMeta{
		Namespace:       config.Namespace,
		GenerateName:    poolPrefix + namePrefix(agent[:min(len(agent), longestAlias)]) + "-",
		Labels:          labelsOf(Waiting, labels.Set{LabelPool: agent}),
		Annotations:     map[string]string{annotationFit: Fit(noRun, a, in)},
		OwnerReferences: ownedBy(config, "SOPConfig"),
	}
	return jobOf(meta, waitingPod(noRun, a, in))
}

// IsAlive reports whether a Pod can still take an attempt.
func IsAlive(pod *corev1.Pod) bool { return !Ended(pod) && pod.DeletionTimestamp == nil }

// IsReady reports whether a Pod would take an attempt at once.
func IsReady(pod *corev1.Pod) bool {
	isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	return IsAlive(pod) && slices.ContainsFunc(pod.Status.Conditions, isReady)
}
