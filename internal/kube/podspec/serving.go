package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/podsettings"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// A serving Pod is not made for one attempt. It asks the manager for those of the run that it is bound to.

// annotationHolder names the run that a serving Pod belongs to for good. AnnotationRun names that run or one of its items.
const annotationHolder = "sop-operator.io/holder"

// Trust returns what all the attempts in one serving Pod have in common. It is empty for work that needs a Pod of its own.
func Trust(a assignment.Assignment, config v1alpha1.SOPConfigSpec) string {
	if !a.MayKeepPod(config) {
		return ""
	}
	return longDigest(struct {
		Agent    string
		Access   assignment.Access
		Tools    assignment.ToolScope
		Pods     v1alpha1.PodSettings
		OwnImage bool
	}{a.AgentAlias, a.Access, a.Tools, config.Pods, runsOwnImage(a)})
}

func servingPod(run *v1alpha1.SOPRun, a assignment.Assignment, in Installation) corev1.PodSpec {
	entry := entrypoint{command: "serve", env: []corev1.EnvVar{literal(protocol.EnvScratchHome, homeDir)}}
	if a.Access.Agent.Workspace == nil {
		entry.env = append(entry.env, literal(protocol.EnvScratchWorkspace, workspaceDir))
	}
	if !runsOwnImage(a) {
		isLiteral := func(variable v1alpha1.EnvVar) bool { return variable.SecretKeyRef == nil }
		entry.secretsOf = slices.DeleteFunc(slices.Clone(podsettings.MergeEnv(in.Pods.Env, a.Access.Agent.Env)), isLiteral)
	}
	if len(entry.secretsOf) > 0 {
		entry.env = append(entry.env, literal(protocol.EnvSecretVariables, jsonvalue.Compact(entry.secretsOf)))
	}
	return stepPod(run, a, in, entry)
}

// Binding says whom a serving Pod, or its Job, works for.
type Binding struct {
	// Holder is the one run that it ever serves. Run is the holder, or the run of one of the holder's items.
	Holder, Run string
	HolderUID   types.UID
}

// BindingOf returns that of a Pod or a Job. It is not bound if it waits in a pool, or was made for a single attempt.
func BindingOf(object metav1.Object) (binding Binding, isBound bool) {
	binding = Binding{
		Holder:    object.GetAnnotations()[annotationHolder],
		Run:       object.GetAnnotations()[AnnotationRun],
		HolderUID: types.UID(object.GetLabels()[LabelRunUID]),
	}
	return binding, binding.Holder != ""
}

// Covers reports whether a run is the holder, or one of the holder's items.
func (b Binding) Covers(run *v1alpha1.SOPRun) bool { return holderOf(run).UID == b.HolderUID }

// BindPod gives a serving Pod the labels and annotations of one that was made for a run.
func BindPod(pod *corev1.Pod, run *v1alpha1.SOPRun) { bind(pod, podMetaFor(run), run) }

// BindJob takes a Job out of its pool, and makes it a run's.
func BindJob(job metav1.Object, run *v1alpha1.SOPRun) {
	bind(job, metaFor(run), run)
	job.SetOwnerReferences(ownedBy(holderOf(run), "SOPRun"))
}

func bind(object metav1.Object, meta metav1.ObjectMeta, run *v1alpha1.SOPRun) {
	object.SetLabels(labels.Merge(object.GetLabels(), meta.Labels))
	delete(object.GetLabels(), LabelPool)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), meta.Annotations))
	object.GetAnnotations()[annotationHolder] = holderOf(run).Name
}
