package controllers

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/admission"
)

// watch calls changed for each event on objects of a kind. An object that does not exist, before or after, is nil.
// After a new list, an update can turn an object into another one of the same name.
func watch[T client.Object](
	ctx context.Context, informers cache.Informers, kind T, changed func(before, after T),
) (toolscache.ResourceEventHandlerRegistration, error) {
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return nil, err
	}
	var none T
	return informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(none, object.(T)) },
		UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			changed(object.(T), none)
		},
	})
}

func (s *Slots) sopChanged(before, after *v1alpha1.SOP) {
	key := client.ObjectKeyFromObject(cmp.Or(after, before))
	s.change(key.Namespace, func(index *admission.Index) {
		index.RulesChanged(key.Name)
		if after == nil {
			s.rules.Delete(key)
			return
		}
		rules := admission.RulesOf(after.Spec)
		rules.Stored = after.Status
		s.rules.Store(key, rules)
	})
}

// Expect announces a run that is in a new list. Its namespace admits no run until the watch has delivered this one.
func (s *Slots) Expect(namespace string, run types.UID, resourceVersion string) {
	s.withIndex(namespace, func(index *admission.Index) { index.Expect(run, resourceVersion) })
}

func (s *Slots) runChanged(before, after *v1alpha1.SOPRun) {
	if before != nil && (after == nil || after.UID != before.UID) {
		s.change(before.Namespace, func(index *admission.Index) { index.Remove(before.UID) })
	}
	if after != nil {
		s.change(after.Namespace, func(index *admission.Index) { index.Add(after) })
	}
	// Only now, so that the run which is woken finds the change in the index.
	gone := after == nil || before != nil && after.UID != before.UID
	if gone && before.Status.CoalescedInto != "" {
		s.released.add(request(before.Namespace, before.Status.CoalescedInto), 0)
	}
	if after != nil && after.Spec.AlertResolved && after.Status.CoalescedInto != "" {
		s.released.add(request(after.Namespace, after.Status.CoalescedInto), 0)
	}
}

func (s *Slots) podChanged(before, after *corev1.Pod) {
	if before != nil && (after == nil || after.UID != before.UID) {
		s.notePod(before, false)
	}
	if after != nil {
		s.notePod(after, !podspec.Ended(after))
	}
}

func (s *Slots) notePod(pod *corev1.Pod, atWork bool) {
	if podspec.ComponentOf(pod) != podspec.Step {
		return
	}
	run := types.UID(pod.Labels[podspec.LabelRunUID])
	place := admission.Place{
		SOP:   pod.Annotations[podspec.AnnotationSOP],
		Key:   pod.Annotations[podspec.AnnotationKey],
		Group: pod.Annotations[podspec.AnnotationGroup],
	}
	s.change(pod.Namespace, func(index *admission.Index) { index.NotePod(pod.UID, run, place, atWork) })
}
