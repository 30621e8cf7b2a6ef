// Package trim keeps the bulk of finished runs and closed approvals out of a cache.
//
// A cache that is made with NewInformer holds a trimmed copy in place of each large one. Small ones stay whole.
// A client that is made with NewClient keeps such a copy from being taken for the object:
//
//   - Get returns the whole object, from the API server if need be, unless the caller passes Accept.
//   - No trimmed copy can be written.
//
// Lists, indexes and event handlers do get trimmed copies. They can rely on what trimRun and trimApproval keep.
package trim

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

const (
	// mark is the annotation of a trimmed copy. The key is not a valid one, so no stored object can have it.
	mark = "trimmed copy"
	// longestAnnotation cuts, above all, the copy of the spec that kubectl apply leaves in an annotation.
	longestAnnotation = 256
)

// Is reports whether an object is a trimmed copy.
func Is(object metav1.Object) bool {
	_, marked := object.GetAnnotations()[mark]
	return marked
}

// trimmed returns the copy that a cache holds in place of an object, or nil if it holds the object itself.
func trimmed(object runtime.Object) runtime.Object {
	switch object := object.(type) {
	case *v1alpha1.SOPRun:
		if isRecord(object) && isLarge(&object.Annotations, &object.Spec, &object.Status) {
			return trimRun(object)
		}
	case *v1alpha1.SOPApproval:
		isClosed := object.Status.Phase != "" && object.Status.Phase != v1alpha1.ApprovalPending
		if isClosed && isLarge(&object.Annotations, &object.Spec) {
			return trimApproval(object)
		}
	}
	return nil
}

// isRecord reports whether a run is only kept to be looked up. That of an item goes once its parent has read it.
func isRecord(run *v1alpha1.SOPRun) bool {
	isOpen := func(gate v1alpha1.Gate) bool { return gate.Phase == v1alpha1.ApprovalPending }
	return run.Status.Phase.Finished() && !run.Spec.IsItem() && !slices.ContainsFunc(run.Status.Gates, isOpen)
}

// trimRun keeps who started a run, how and when it ended, its gates and its relatives. It keeps no value and no step.
func trimRun(whole *v1alpha1.SOPRun) *v1alpha1.SOPRun {
	run := *whole
	run.ObjectMeta = trimMetadata(whole.ObjectMeta)

	run.Spec.Payload = nil
	run.Spec.Params = nil
	run.Spec.Report = nil
	run.Spec.AcceptedReport = nil

	run.Status.Params = nil
	run.Status.Attempt = nil
	run.Status.Steps = nil
	run.Status.Agents = nil
	run.Status.PinnedSOPs = nil
	run.Status.Mandate = nil
	run.Status.Definition = headerOf(whole.Status.Definition)
	run.Status.Ledger = nil
	for _, entry := range whole.Status.Ledger {
		entry.Reason = ""
		run.Status.Ledger = append(run.Status.Ledger, entry)
	}
	return &run
}

// headerOf keeps the settings of an SOP, since admission reads the cooldown of a finished run.
func headerOf(whole *v1alpha1.SOPSpec) *v1alpha1.SOPSpec {
	if whole == nil {
		return nil
	}
	header := *whole
	header.Description = ""
	header.Preamble = ""
	header.Params = nil
	header.Triggers = nil
	header.Steps = nil
	return &header
}

// trimApproval keeps an approval's status, its gate and who voted. It keeps nothing that was shown or written.
func trimApproval(whole *v1alpha1.SOPApproval) *v1alpha1.SOPApproval {
	approval := *whole
	approval.ObjectMeta = trimMetadata(whole.ObjectMeta)

	approval.Spec.Prompt = ""
	approval.Spec.Preview = ""
	approval.Spec.PreviewChange = ""
	approval.Spec.Params = nil
	approval.Spec.Plan = nil
	approval.Spec.Draft = nil
	approval.Spec.Votes = nil
	for _, vote := range whole.Spec.Votes {
		vote.Reason = ""
		vote.Text = ""
		approval.Spec.Votes = append(approval.Spec.Votes, vote)
	}
	return &approval
}

func trimMetadata(whole metav1.ObjectMeta) metav1.ObjectMeta {
	metadata := whole
	metadata.ManagedFields = nil
	metadata.Annotations = map[string]string{mark: ""}
	for key, value := range whole.Annotations {
		if len(value) > longestAnnotation {
			// A mere slice would keep all of the text in memory.
			value = strings.Clone(value[:longestAnnotation])
		}
		metadata.Annotations[key] = value
	}
	return metadata
}
