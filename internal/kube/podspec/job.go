package podspec

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/podsettings"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

const (
	binDir       = "/sop-operator/bin"
	runnerPath   = binDir + "/sop-operator"
	homeDir      = "/sop-operator/home"
	workspaceDir = "/workspace"
	// logSeconds is how long a finished Job, and so its log, is kept.
	logSeconds = 24 * 60 * 60
)

// Job returns the Job of an attempt. It holds none of the step's data, which the Pod gets with its claim. Its name
// changes with its Pod, and with each Pod that has failed or was lost. With a trust, that Pod may serve later attempts too.
func Job(run *v1alpha1.SOPRun, a assignment.Assignment, trust string, failedOffers int32, in Installation) *batchv1.Job {
	ticket := jsonvalue.Compact(protocol.Ticket{Run: run.Name, UID: run.UID, Attempt: a.Attempt})
	template := corev1.PodTemplateSpec{ObjectMeta: podMetaFor(run)}
	if trust == "" {
		template.Spec = stepPod(run, a, in, entrypoint{command: "step", env: []corev1.EnvVar{literal(protocol.EnvTicket, ticket)}})
		template.Annotations[AnnotationAccess] = Digest(a.Access) + in.mark
	} else {
		template.Spec = servingPod(run, a, in)
		template.Annotations[annotationHolder] = holderOf(run).Name
	}
	place(&template, in.Pods)

	identity := []string{Digest(template), fmt.Sprint(failedOffers)}
	if trust != "" {
		identity = append(identity, ticket, trust)
	}
	if lost := run.Status.Attempt.LostPods; lost > 0 {
		identity = append(identity, fmt.Sprint(lost))
	}
	if round := run.Status.Attempt.Round; round > 0 {
		identity = append(identity, fmt.Sprint("round ", round))
	}
	meta := ownMeta(run, fmt.Sprintf("%d-%s", a.Origin.Step, Digest(identity)))
	switch {
	case trust != "":
		meta.OwnerReferences = ownedBy(holderOf(run), "SOPRun")
		meta.Annotations[annotationHolder] = holderOf(run).Name
	case run.Spec.IsItem():
		// The item's run is soon deleted. With its parent as a second owner, the Job stays, and so does its log.
		meta.OwnerReferences = SharedOwners(run, holderOf(run))
	}
	return jobOf(meta, template)
}

func jobOf(meta metav1.ObjectMeta, template corev1.PodTemplateSpec) *batchv1.Job {
	return &batchv1.Job{
		ObjectMeta: meta,
		Spec:       batchv1.JobSpec{Template: template, BackoffLimit: new(int32(0)), TTLSecondsAfterFinished: new(int32(logSeconds))},
	}
}

// entrypoint is what the runner does in a step's Pod, and what it needs for that.
type entrypoint struct {
	command string
	env     []corev1.EnvVar
	// secretsOf are variables whose Secrets it wants mounted.
	secretsOf []v1alpha1.EnvVar
}

// runsOwnImage reports whether only the operator's own code does a step.
func runsOwnImage(a assignment.Assignment) bool {
	return capability.Of(&a.Step).Uses == capability.Cluster
}

func stepPod(run *v1alpha1.SOPRun, a assignment.Assignment, in Installation, entry entrypoint) corev1.PodSpec {
	agent := a.Access.Agent
	container := corev1.Container{
		Name: string(Step), Image: cmp.Or(agent.Image, in.StepImage), Command: []string{runnerPath, entry.command},
		WorkingDir: workspaceDir, Resources: ptr.Deref(agent.Resources, corev1.ResourceRequirements{}),
	}
	if runsOwnImage(a) {
		container.Image, container.Command, container.Args = in.Image, nil, []string{entry.command}
		// It calls only the manager and the API server, and no setting may change how.
		in.Pods.Env = nil
		in.Pods.CABundle = ""
	}
	secrets := withSecretsOf(slices.Concat(in.Pods.Env, entry.secretsOf), a.Access.Secrets())
	home := []v1alpha1.EnvVar{{Name: "HOME", Value: homeDir}}
	in.Pods.Env = podsettings.MergeEnv(home, caVariables(in.Pods), in.Pods.Env, agent.Env)
	container.Env = entry.env

	pod := basePod(in, container, secrets, agent.ImagePullSecrets)
	pod.RestartPolicy = corev1.RestartPolicyNever
	pod.ServiceAccountName, pod.AutomountServiceAccountToken = agent.ServiceAccountName, new(agent.ServiceAccountName != "")
	empty := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	workspace := empty
	if agent.Workspace != nil {
		workspace = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{
			ClaimName: cmp.Or(agent.Workspace.ClaimName, run.Status.Workspace, workspaceMeta(run).Name),
			ReadOnly:  a.Previewing != nil,
		}}
	}
	mount(&pod, "workspace", workspaceDir, workspace)
	mount(&pod, "home", homeDir, empty)
	if runsOwnImage(a) {
		return pod
	}
	bin := mount(&pod, "bin", binDir, empty)
	// With the step's resources, since a quota wants them on every container. They do not add up.
	pod.InitContainers = []corev1.Container{{
		Name: "inject", Image: in.Image, Args: []string{"inject", runnerPath}, VolumeMounts: []corev1.VolumeMount{bin},
		Resources: container.Resources, SecurityContext: restricted(), TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}}
	addPreparation(&pod, bin, in.Pods)
	return pod
}

// Workspace returns the claim that a run must have made for an agent, or nil.
func Workspace(run *v1alpha1.SOPRun, agent v1alpha1.Agent) *corev1.PersistentVolumeClaim {
	if agent.Workspace == nil || agent.Workspace.ClaimName != "" {
		return nil
	}
	if name := run.Status.Workspace; name != "" && name != workspaceMeta(run).Name {
		// It has the claim of its parent, or of the run that it resumes.
		return nil
	}
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: workspaceMeta(run),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: agent.Workspace.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceStorage: ptr.Deref(agent.Workspace.Size, resource.MustParse("1Gi")),
			}},
		},
	}
}

// SharedOwners returns the owners of an object that stays until two runs are both gone.
func SharedOwners(controller, other metav1.Object) []metav1.OwnerReference {
	second := ownedBy(other, "SOPRun")
	second[0].Controller = nil
	return append(ownedBy(controller, "SOPRun"), second...)
}

func workspaceMeta(run *v1alpha1.SOPRun) metav1.ObjectMeta {
	return ownMeta(run, "ws-"+Digest(run.UID))
}

// metaFor takes none of the run's own labels: with them, a GitOps tool would prune the object.
func metaFor(run *v1alpha1.SOPRun) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Labels: labelsOf(Step, labels.Set{
			v1alpha1.LabelSOP: definition.ObjectName(run.Spec.SOP), v1alpha1.LabelRun: definition.ObjectName(run.Name), LabelRunUID: string(holderOf(run).UID),
		}),
		Annotations: map[string]string{AnnotationRun: run.Name, AnnotationSOP: definition.Referent(run.Spec.SOP)},
	}
}

func podMetaFor(run *v1alpha1.SOPRun) metav1.ObjectMeta {
	meta := metaFor(run)
	meta.Annotations[AnnotationKey] = run.Status.ConcurrencyKey
	meta.Annotations[AnnotationGroup] = run.Status.Definition.ConcurrencyGroup
	// A step that is moved to another node is lost.
	meta.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "false"
	meta.Annotations["karpenter.sh/do-not-disrupt"] = "true"
	return meta
}

// holderOf returns the run that has the slot for a run's Pods: the run itself, or the parent of an item.
func holderOf(run *v1alpha1.SOPRun) *metav1.ObjectMeta {
	if run.Spec.IsItem() {
		return &metav1.ObjectMeta{Name: run.Spec.Parent.Run, UID: run.Spec.Parent.UID}
	}
	return &metav1.ObjectMeta{Name: run.Name, UID: run.UID}
}

func ownMeta(run *v1alpha1.SOPRun, suffix string) metav1.ObjectMeta {
	meta := metaFor(run)
	meta.Namespace, meta.Name, meta.OwnerReferences = run.Namespace, namePrefix(run.Name)+"-"+suffix, ownedBy(run, "SOPRun")
	return meta
}

var ownSuffix = regexp.MustCompile(`-(\d+|ws)-[0-9a-f]{10}(-[a-z0-9]{5})?$`)

// NamedAfter reports whether a name is that of a Job, Pod or claim of one of these runs.
func NamedAfter(name string, runs iter.Seq[string]) bool {
	if suffix := ownSuffix.FindStringIndex(name); suffix != nil {
		for run := range runs {
			if namePrefix(run) == name[:suffix[0]] {
				return true
			}
		}
	}
	return false
}

// namePrefix keeps a name short enough for the Job's own label, and for a Pod's suffix.
func namePrefix(run string) string {
	const longest = 42
	return strings.ReplaceAll(run[:min(len(run), longest)], ".", "-")
}
