package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// Adapters pass both webhooks for runs by, so that events are accepted while the manager is down.
// +kubebuilder:webhook:name=mutate-soprun.sop-operator.io,path=/mutate-soprun,mutating=true,groups=sop-operator.io,versions=v1alpha1,resources=sopruns,verbs=create;update,failurePolicy=fail,sideEffects=None,serviceName=sop-operator,serviceNamespace=sop-operator-system,admissionReviewVersions=v1,patch=`{"matchConditions":[{"name":"not-an-adapter","expression":"!request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':sop-adapter.')"}]}`

// stampRun fills the fields that are the operator's to fill. An update that
// leaves them out, as kubectl replace does, gets them back.
func (w *Webhooks) stampRun(ctx context.Context, r *review[v1alpha1.SOPRun]) error {
	spec := &r.object.Spec
	// A run with a queuedAt is the copy of an earlier one, and never starts.
	if r.old == nil && spec.Resume != nil && spec.QueuedAt == nil {
		if err := w.fillResume(ctx, r); err != nil {
			return err
		}
	}
	if spec.SOP == "" {
		return errors.New("spec.sop must name the SOP to run")
	}
	if label := definition.ObjectName(spec.SOP); r.object.Labels[v1alpha1.LabelSOP] != label {
		labels := map[string]string{}
		maps.Copy(labels, r.object.Labels)
		labels[v1alpha1.LabelSOP] = label
		r.set("/metadata/labels", labels)
	}
	if spec.Trigger.Source == "" && (r.old == nil || r.old.Spec.Trigger.Source != "") {
		spec.Trigger.Source = v1alpha1.SourceManual
		r.set("/spec/trigger", spec.Trigger)
	}
	// As with cluster.Untracked, which comes too late here.
	if fields := r.object.ManagedFields; r.old == nil && len(fields) == 1 && fields[0].Operation == metav1.ManagedFieldsOperationUpdate {
		r.unset("/metadata/managedFields")
	}
	if r.old == nil && spec.QueuedAt != nil && r.user.Username != w.Operator {
		r.set("/spec/restored", true)
		// Whoever may restore keeps the record as it was. Any other copy is its creator's.
		if may, err := w.may(ctx, r, v1alpha1.VerbRestore); may || err != nil {
			return err
		}
	}
	if r.old == nil {
		if spec.Report != nil || spec.AcceptedReport != nil {
			return errors.New("a new run has no step to report on")
		}
		r.set("/spec/queuedAt", w.now())
		// A child run is for its parent's requester, and a schedule's for nobody.
		if spec.Parent == nil && spec.Trigger.Source == v1alpha1.SourceManual || r.user.Username != w.Operator {
			r.set("/spec/requester", r.user.Username)
			r.unset("/spec/requesterGroups")
			// A person at the console may have none.
			if len(r.user.Groups) > 0 {
				r.set("/spec/requesterGroups", r.user.Groups)
			}
		}
		return stampCancel(r, v1alpha1.SOPRunSpec{})
	}
	if spec.Requester == "" && r.old.Spec.Requester != "" {
		r.set("/spec/requester", r.old.Spec.Requester)
	}
	if spec.RequesterGroups == nil && r.old.Spec.RequesterGroups != nil {
		r.set("/spec/requesterGroups", r.old.Spec.RequesterGroups)
	}
	if r.old.Spec.Restored {
		r.set("/spec/restored", true)
	}
	if spec.QueuedAt == nil && r.old.Spec.QueuedAt != nil {
		r.set("/spec/queuedAt", r.old.Spec.QueuedAt)
	}
	return cmp.Or(stampCancel(r, r.old.Spec), w.acceptReport(ctx, r))
}

// escalation is a field that makes a cancel stronger, with the field that names who set it.
type escalation struct {
	field, byField string
	isSet, wasSet  bool
	by, wasBy      string
}

func (e escalation) stamp(r *review[v1alpha1.SOPRun]) error {
	switch {
	case r.old != nil && e.by != "" && e.by != e.wasBy:
		return fmt.Errorf("spec.%s cannot be written by hand", e.byField)
	case e.isSet && !r.object.Spec.Cancel:
		return fmt.Errorf("spec.%s goes with spec.cancel, or after it", e.field)
	case e.isSet && !e.wasSet:
		r.set("/spec/"+e.byField, r.user.Username)
	default:
		r.keep("/spec/"+e.byField, e.wasBy)
	}
	return nil
}

// keep gives a field the value that it had, whatever the request says.
func (r *review[T]) keep(path, value string) {
	r.unset(path)
	if value != "" {
		r.set(path, value)
	}
}

// stampCancel names whoever sets cancel, forces it or abandons the run. A later cancel changes nothing of that record.
func stampCancel(r *review[v1alpha1.SOPRun], old v1alpha1.SOPRunSpec) error {
	spec := r.object.Spec
	force := escalation{
		field: "forceCancel", isSet: spec.ForceCancel, wasSet: old.ForceCancel,
		byField: "forcedBy", by: spec.ForcedBy, wasBy: old.ForcedBy,
	}
	abandon := escalation{
		field: "abandon", isSet: spec.Abandon, wasSet: old.Abandon,
		byField: "abandonedBy", by: spec.AbandonedBy, wasBy: old.AbandonedBy,
	}
	if err := cmp.Or(force.stamp(r), abandon.stamp(r)); err != nil {
		return err
	}
	switch {
	case r.old != nil && spec.CancelledBy != "" && spec.CancelledBy != old.CancelledBy:
		return errors.New("spec.cancelledBy cannot be written by hand")
	case old.Cancel:
		r.keep("/spec/cancelledBy", old.CancelledBy)
		r.keep("/spec/cancelReason", old.CancelReason)
	case spec.Cancel:
		r.set("/spec/cancelledBy", r.user.Username)
	case spec.CancelReason != "" || spec.CancelledBy != "":
		return errors.New("spec.cancelReason goes with spec.cancel, in the same patch")
	}
	return nil
}
