package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/cluster"
	"github.com/sop-operator/sop-operator/internal/inlet"
	"github.com/sop-operator/sop-operator/internal/workload"
)

// sopsOfAdapter names the SOPs whose condition a part of an adapter bears on.
func (r *sopReconciler) sopsOfAdapter(ctx context.Context, part client.Object) (names []string) {
	var sops v1alpha1.SOPList
	if workload.ComponentOf(part) != workload.Adapter {
		return nil
	}
	if err := r.List(ctx, &sops, client.InNamespace(part.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing SOPs")
	}
	for i := range sops.Items {
		if slices.ContainsFunc(sops.Items[i].Spec.Triggers, needsAdapter) {
			names = append(names, sops.Items[i].Name)
		}
	}
	return names
}

func needsAdapter(t v1alpha1.Trigger) bool {
	return t.Type != v1alpha1.SourceManual && t.Type != v1alpha1.SourceCron
}

// setListening stands beside Ready, since the SOP can still be started by hand and by its other triggers.
func (r *sopReconciler) setListening(ctx context.Context, conditions *[]metav1.Condition, sop *v1alpha1.SOP) error {
	if !slices.ContainsFunc(sop.Spec.Triggers, needsAdapter) {
		meta.RemoveStatusCondition(conditions, v1alpha1.ConditionListening)
		return nil
	}
	config, err := cluster.Config(ctx, r, sop.Namespace)
	if err != nil {
		return err
	}
	worst, problems := inlet.Connected, []string(nil)
	note := func(i int, reason inlet.Standing, cause string) {
		if reason != inlet.Connected {
			problems = append(problems, fmt.Sprintf("trigger %d (%s): %s", i+1, sop.Spec.Triggers[i].Type, cause))
		}
		if slices.Index(inlet.Standings, reason) > slices.Index(inlet.Standings, worst) {
			worst = reason
		}
	}
	for i, t := range sop.Spec.Triggers {
		keys, unserved := inlet.For(t, config.Channels)
		if unserved != nil {
			note(i, inlet.NoChannel, unserved.Error())
		}
		for _, key := range keys {
			reason, cause, err := r.standingOf(ctx, inlet.Needs{Namespace: sop.Namespace, Channels: config.Channels}.Spec(key), inlet.Subject(key, t))
			if err != nil {
				return err
			}
			note(i, reason, fmt.Sprintf("the adapter %s %s", key, cause))
		}
	}
	r.setAside(conditions, sop, v1alpha1.ConditionListening, worst == inlet.Connected, string(worst), cmp.Or(strings.Join(problems, "; "), "the events of every trigger can arrive"))
	return nil
}

// standingOf says how an adapter fares with a subject, or with none.
func (r *sopReconciler) standingOf(ctx context.Context, spec inlet.Spec, subject string) (inlet.Standing, string, error) {
	lease := &coordinationv1.Lease{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: spec.Namespace, Name: spec.Key.Account()}, lease, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return "", "", err
	}
	available, obstacle, err := r.deploymentState(ctx, client.ObjectKey{Namespace: spec.Namespace, Name: spec.Key.Name()})
	report := cmp.Or(workload.ReportOf(lease, spec), &inlet.Report{})
	problem, takenUp := report.Subjects[subject]
	switch problem = cmp.Or(report.Problem, problem); {
	case !available && obstacle.Reason != "":
		return inlet.Blocked, "cannot start: " + obstacle.Cause, err
	case problem != "":
		return inlet.NotConnected, "is not connected: " + problem, err
	case !available || report.Of == "" || subject != "" && !takenUp:
		return inlet.Starting, "is starting", err
	}
	return inlet.Connected, "", err
}
