// Package v1alpha1 holds the kinds of the sop-operator.io API group.
//
// +kubebuilder:object:generate=true
// +groupName=sop-operator.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "sop-operator.io", Version: "v1alpha1"}

// AddToScheme registers the kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&SOP{}, &SOPList{},
		&SOPRun{}, &SOPRunList{},
		&SOPApproval{}, &SOPApprovalList{},
		&SOPConfig{}, &SOPConfigList{},
		&SOPFreeze{}, &SOPFreezeList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

const (
	// LabelSOP names the SOP on its runs, approvals, Jobs and Pods.
	LabelSOP = "sop-operator.io/sop"
	// LabelRun names the run on its approvals, Jobs and Pods.
	LabelRun = "sop-operator.io/run"
	// LabelItemOf is on the runs of items, and on the runs that those start. It names the run that has the step.
	LabelItemOf = "sop-operator.io/item-of"
	// AnnotationSyncedBy names the folder sync that owns an SOP, and AnnotationFolder the SOP's folder.
	AnnotationSyncedBy = "sop-operator.io/synced-by"
	AnnotationFolder   = "sop-operator.io/folder"
	// AnnotationSyncError says why an SOP is not its folder's latest version.
	AnnotationSyncError = "sop-operator.io/sync-error"
	// AnnotationAudited is on a run whose audit records the sink has delivered.
	AnnotationAudited = "sop-operator.io/audited"
	// AnnotationCommit is the commit that an SOP was taken from.
	AnnotationCommit = "sop-operator.io/commit"
	// AnnotationVouchedFor goes with a write of the hosted console. It has the person that the console speaks for, as
	// {"username", "groups"}. The webhook removes it, so it is never stored.
	AnnotationVouchedFor = "sop-operator.io/vouched-for"
)

// Condition types. Reconciling and Stalled are the two that kstatus reads.
const (
	ConditionReady       = "Ready"
	ConditionSucceeded   = "Succeeded"
	ConditionApproved    = "Approved"
	ConditionApprovable  = "Approvable"
	ConditionSynced      = "Synced"
	ConditionListening   = "Listening"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)
