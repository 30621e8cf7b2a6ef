package archive

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/operator/archive/store"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// gather returns a run with all that is around it: what the archive had saved, and what the cluster has now.
// If only a log cannot be read, it returns both the entry and the error.
func (a *archive) gather(ctx context.Context, run *v1alpha1.SOPRun) (store.Entry, error) {
	saved, err := a.store.Saved(ctx, run.UID)
	if err != nil {
		return store.Entry{}, err
	}
	entry := store.Entry{NamespaceUID: saved.NamespaceUID, Record: record.Of(run.DeepCopy()), NewLogs: map[string][]byte{}}
	entry.Run.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SOPRun"))
	if saved.Record == nil {
		saved.Record = record.Of(&v1alpha1.SOPRun{})
		if entry.NamespaceUID, err = a.namespaceOf(ctx, run); err != nil {
			return store.Entry{}, err
		}
	}
	if entry.Unverified {
		// Its status may name any approval and any Pod.
		return entry, nil
	}
	if entry.Approvals, err = a.approvalsOf(ctx, run, saved.Record); err != nil {
		return store.Entry{}, err
	}
	entry.Logs = saved.Logs
	err = a.addLogs(ctx, &entry)
	return entry, err
}

// namespaceOf returns the UID of the namespace that a run is in, or was.
func (a *archive) namespaceOf(ctx context.Context, run *v1alpha1.SOPRun) (types.UID, error) {
	namespace := &corev1.Namespace{}
	err := a.live.Get(ctx, client.ObjectKey{Name: run.Namespace}, namespace)
	isAnother := err == nil && run.CreationTimestamp.Before(&namespace.CreationTimestamp)
	if isAnother || apierrors.IsNotFound(err) {
		// Only those who may read all namespaces see this chain.
		return types.UID("deleted-" + run.Namespace), nil
	}
	return namespace.UID, err
}

// approvalsOf returns what each gate of a run showed. An approval that has been deleted is taken from what was saved.
func (a *archive) approvalsOf(ctx context.Context, run *v1alpha1.SOPRun, saved *record.Record) (all []v1alpha1.SOPApprovalSpec, err error) {
	savedGates := saved.Run.Status.Gates
	for i, gate := range run.Status.Gates {
		spec := saved.Approval(gate.Revision)
		isFinal := spec != nil && i < len(savedGates) && savedGates[i].Phase == gate.Phase && gate.Phase != v1alpha1.ApprovalPending
		if !isFinal {
			approval := &v1alpha1.SOPApproval{}
			key := client.ObjectKey{Namespace: run.Namespace, Name: definition.ApprovalName(run.Name, gate.Revision)}
			if err := a.live.Get(ctx, key, approval); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if approval.Spec.RunUID == run.UID {
				spec = &approval.Spec
			}
		}
		if spec == nil && gate.Phase == v1alpha1.ApprovalPending {
			spec = &v1alpha1.SOPApprovalSpec{Presentation: engine.Presentation(run)}
		}
		if spec != nil {
			all = append(all, *spec)
		}
	}
	return all, nil
}
