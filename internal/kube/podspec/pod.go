// Package podspec describes the Jobs, claims and Deployments that the operator
// makes, and reads what became of their Pods. It is pure.
package podspec

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// Component is what a Pod is for. It is also the name of its container.
type Component string

// The components.
const (
	Step    Component = "step"
	Worker  Component = "worker"
	Adapter Component = "adapter"
	// Waiting is a Pod in a pool. It becomes a Step when a run takes it, and its container has that name already.
	Waiting Component = "pool"
)

// Labels and annotations on what the operator makes.
const (
	LabelComponent = "sop-operator.io/component"
	LabelRunUID    = "sop-operator.io/run-uid"
	// AnnotationRun and AnnotationSOP have the whole names, which a label may be too short for.
	AnnotationRun = v1alpha1.LabelRun
	AnnotationSOP = v1alpha1.LabelSOP
	// AnnotationKey and AnnotationGroup say which slot a Pod holds once its run is deleted.
	AnnotationKey   = "sop-operator.io/concurrency-key"
	AnnotationGroup = "sop-operator.io/concurrency-group"
	// AnnotationAccess is the Digest of the configuration that a Pod's credentials were chosen by.
	AnnotationAccess = "sop-operator.io/access"
)

var managed = labels.Set{"app.kubernetes.io/managed-by": "sop-operator"}

// Managed selects all that the operator makes.
func Managed() labels.Selector { return managed.AsSelector() }

// ComponentOf returns what an object of the operator's is for.
func ComponentOf(object metav1.Object) Component {
	return Component(object.GetLabels()[LabelComponent])
}

func labelsOf(component Component, more labels.Set) map[string]string {
	return labels.Merge(labels.Merge(managed, more), labels.Set{LabelComponent: string(component)})
}

// Installation is what Pods need to know of the operator.
type Installation struct {
	// Image is the operator's own, and StepImage is for agents that name none.
	Image, StepImage string
	// URL is where Pods reach the manager, and CA the PEM certificates that they trust for it.
	URL, CA string
	// Pods are the settings that all Pods get.
	Pods v1alpha1.PodSettings
	// mark stands for the part of them that comes from the namespace.
	mark string
}

// Digest returns a short hash of a value.
func Digest[T any](value T) string {
	sum := sha256.Sum256([]byte(jsonvalue.Compact(value)))
	return fmt.Sprintf("%x", sum[:5])
}

// longDigest is Digest for where an SOP's author must not be able to make two values meet.
func longDigest[T any](value T) string {
	sum := sha256.Sum256([]byte(jsonvalue.Compact(value)))
	return fmt.Sprintf("%x", sum[:16])
}

const (
	tokenDir   = "/sop-operator/token"
	secretsDir = "/sop-operator/secrets"
)

// basePod returns a restrictedPod whose container can reach the manager.
func basePod(in Installation, container corev1.Container, secrets []v1alpha1.SecretKeyRef, pullSecrets []string) corev1.PodSpec {
	container.Env = append(container.Env, literal(protocol.EnvURL, in.URL), literal(protocol.EnvCA, in.CA), literal(protocol.EnvTokenFile, tokenDir+"/token"))
	pod := restrictedPod(in.Pods, container, secrets, pullSecrets)
	mount(&pod, "token", tokenDir, projected(corev1.VolumeProjection{
		ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Audience: protocol.Audience, Path: "token", ExpirationSeconds: new(int64(3600))},
	}))
	return pod
}

// restrictedPod returns a Pod at the restricted security level, with one container and its Secrets.
func restrictedPod(
	settings v1alpha1.PodSettings, container corev1.Container, secrets []v1alpha1.SecretKeyRef, pullSecrets []string,
) corev1.PodSpec {
	container.SecurityContext, container.TerminationMessagePolicy = restricted(), corev1.TerminationMessageFallbackToLogsOnError
	container.Env = append(environment(settings), container.Env...)
	container.Env = append(container.Env, literal(protocol.EnvSecrets, secretsDir))
	pod := corev1.PodSpec{
		Containers:                   []corev1.Container{container},
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		SecurityContext:              podSecurity(settings.User),
		ImagePullSecrets:             pullSecretRefs(pullSecrets, settings.ImagePullSecrets),
	}
	var sources []corev1.VolumeProjection
	for _, ref := range secrets {
		// Optional, so that a missing Secret fails only the work that needs it, and with its name.
		sources = append(sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name},
			Items:                []corev1.KeyToPath{{Key: ref.Key, Path: ref.Name + "/" + ref.Key}}, Optional: new(true),
		}})
	}
	if len(sources) > 0 {
		mount(&pod, "secrets", secretsDir, projected(sources...))
	}
	return pod
}

func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
}

// literal returns a variable in which Kubernetes expands no $(NAME).
func literal(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")}
}

func projected(sources ...corev1.VolumeProjection) corev1.VolumeSource {
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}
}

func mount(pod *corev1.PodSpec, name, path string, source corev1.VolumeSource) corev1.VolumeMount {
	m := corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: source.Projected != nil || source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ReadOnly}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, m)
	return m
}

// ownedBy blocks no deletion, since that would need a right on the owner's finalizers.
func ownedBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}}
}
