// Package record is what the archive keeps of a run, and how runs are found and summed up. It is pure,
// so that a run in the cluster and one in the archive give the same answers.
package record

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/audit"
)

// Record is a run with all that was around it.
type Record struct {
	Run *v1alpha1.SOPRun `json:"run"`
	// Approvals has what each gate showed, with its votes, in the order of the revisions.
	Approvals []v1alpha1.SOPApprovalSpec `json:"approvals,omitempty"`
	// Logs has the digests of the logs that are kept. Their text needs another right.
	Logs []Log `json:"logs,omitempty"`
	// Deletion is set if someone has deleted the run. The operator's own pruning is no deletion.
	Deletion *Deletion `json:"deletion,omitempty"`
	// Unverified marks a run that was restored from a backup, since whoever restored it could write its whole history.
	Unverified bool `json:"unverified,omitempty"`
	// Archived says that the record has come from the archive, and not from the cluster.
	Archived bool `json:"-"`
}

// Unknown stands for whoever has deleted a run unseen.
const Unknown = "unknown"

// Deletion says who deleted a run.
type Deletion struct {
	By string `json:"by"`
	// At is when the archive noticed it.
	At v1alpha1.Timestamp `json:"at"`
}

// Of returns the record of a run by itself.
func Of(run *v1alpha1.SOPRun) *Record {
	return &Record{Run: run, Unverified: run.Spec.Restored}
}

// Approval returns what the gate of a revision showed, or nil.
func (r *Record) Approval(revision int32) *v1alpha1.SOPApprovalSpec {
	for i := range r.Approvals {
		if r.Approvals[i].Revision == revision {
			return &r.Approvals[i]
		}
	}
	return nil
}

// Timeline returns the audit records of the run, with its deletion.
func (r *Record) Timeline() []audit.Record {
	records := append([]audit.Record{}, audit.Timeline(r.Run)...)
	if r.Deletion != nil {
		records = append(records, audit.Deleted(r.Run, r.Deletion.By, r.Deletion.At))
	}
	return records
}

// The annotations with which a run is printed as an object. None of them is read.
const (
	annotationArchived   = "sop-operator.io/archived"
	annotationDeletedBy  = "sop-operator.io/deleted-by"
	annotationDeletedAt  = "sop-operator.io/deleted-at"
	annotationUnverified = "sop-operator.io/unverified"
)

// Object returns the run with annotations that say what the record knows beside it.
func (r *Record) Object() *v1alpha1.SOPRun {
	run := r.Run.DeepCopy()
	// Whoever may patch a run could have set them.
	for _, key := range []string{annotationArchived, annotationDeletedBy, annotationDeletedAt, annotationUnverified} {
		delete(run.Annotations, key)
	}
	if r.Archived {
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, annotationArchived, "true")
	}
	if r.Unverified {
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, annotationUnverified, "true")
	}
	if r.Deletion != nil {
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, annotationDeletedBy, r.Deletion.By)
		metav1.SetMetaDataAnnotation(&run.ObjectMeta, annotationDeletedAt, r.Deletion.At.Format(time.RFC3339))
	}
	return run
}

// CreatedAt returns the time by which runs are ordered and filtered. A restored run keeps that of its original.
func CreatedAt(run *v1alpha1.SOPRun) time.Time {
	if run.Spec.QueuedAt != nil {
		return run.Spec.QueuedAt.Time
	}
	return run.CreationTimestamp.Time
}
