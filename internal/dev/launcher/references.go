package launcher

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

// These indexes find the unfinished Pods that refer to a Secret, or to a claim.
const (
	secretIndex = "secret"
	claimIndex  = "claim"
)

// podsBy wakes the Pods that an index has under the name of an object.
func (n *node) podsBy(index string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		return n.requestsFor(ctx, &corev1.PodList{}, object.GetNamespace(), client.MatchingFields{index: object.GetName()})
	})
}

func secretsOf(object client.Object) (names []string) {
	pod := object.(*corev1.Pod)
	if hasEnded(pod) {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				names = append(names, from.SecretKeyRef.Name)
			}
		}
	}
	return names
}

func claimsOf(object client.Object) (names []string) {
	pod := object.(*corev1.Pod)
	if hasEnded(pod) {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		}
	}
	return names
}
