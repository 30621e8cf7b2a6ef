package launcher

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationLost has the launcher treat a Pod as if its node could not be reached. The Pod gets no signal, its status
// stays as it is, and its deletion is never confirmed. Its processes are killed once its object is gone.
const AnnotationLost = "dev.sop-operator.io/node-lost"

// IsLost reports whether a Pod has AnnotationLost.
func IsLost(pod *corev1.Pod) bool { return metav1.HasAnnotation(pod.ObjectMeta, AnnotationLost) }
