package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/spec/freeze"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
)

// runReconciler takes a run as far as it can go, and stores that in one write.
type runReconciler struct {
	shared
	queue inbox
}

// dependsOnConfig reports whether a run waits for something that a change of configuration bears on.
func dependsOnConfig(object client.Object) bool {
	run, ok := object.(*v1alpha1.SOPRun)
	return ok && (run.Status.Phase.AtGate() || engine.Outside(&run.Status) != nil || engine.ReportPolicy(&run.Status) != "")
}

// turn is one reconcile of a run.
type turn struct {
	shared
	// run has the status that will be stored.
	run     *v1alpha1.SOPRun
	stored  v1alpha1.SOPRunStatus
	effects []engine.Effect

	config       v1alpha1.SOPConfigSpec
	configIsLive bool
	settings     settings.Settings

	// counted is how many presentations the run had when its votes were counted.
	counted int
	// catalog has the SOPs that the run may start with sop.run.
	catalog engine.Catalog
	// freezes are those of the run's namespace.
	freezes freeze.State
	// parent is the run that has started this one, if any.
	parent *v1alpha1.SOPRun
	// unadopted keeps a run from starting before its parent has recorded it.
	unadopted bool
	// missing is what to create once the status is stored.
	missing []client.Object
	// borrowed is the Job to bind to the run once the status is stored.
	borrowed *borrowed
	// recheck is when to look again at something that no watch reports.
	recheck time.Time
}

func (r *runReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	run := &v1alpha1.SOPRun{}
	if err := r.Get(ctx, req.NamespacedName, run, trim.Accept); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if run.Status.Phase.Finished() && run.Status.ObservedGeneration == run.Generation && !keepsWorkspace(run) {
		return ctrl.Result{}, nil
	}
	if !r.slots.mayAdmit() || !r.isCurrent(run) {
		return ctrl.Result{RequeueAfter: untilSynced}, nil
	}
	if err := trim.Fill(ctx, r.live, run); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	config, err := sopconfig.Get(ctx, r, run.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}

	t := &turn{shared: r.shared, run: run, stored: run.Status, config: config, settings: settings.From(config)}
	// Nothing acts on the new status before it is stored, and that write is
	// version-checked: a stale cache can waste a turn, but not repeat a step.
	for _, phase := range []func(context.Context) error{
		t.readCatalog, t.readFreezes, t.holdCopy, t.takeRequests, t.followParent, t.takeVotes, t.awaitChild, t.awaitItems,
		t.review, t.awaitFrozenItems, t.followAlerts, t.giveWay, t.seekSlot, t.startItems, t.driveOutside, t.applyRules, t.planStepNotice,
		t.store, t.issueApproval, t.bindBorrowed, t.launch, t.startChild, t.dropWorkspace,
	} {
		if err := phase(ctx); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return r.wakeAt(t.nextTurn()), nil
}

func (t *turn) store(ctx context.Context) error {
	if equality.Semantic.DeepEqual(t.stored, t.run.Status) {
		return nil
	}
	ctx, cancel := t.lease.Within(ctx)
	defer cancel()
	err := t.Status().Update(ctx, t.run)
	if apiclient.TooLarge(err) {
		// The run's metadata has grown, or this cluster stores less than most. Nothing of this turn has been acted on.
		t.run.Status, t.effects, t.missing = t.stored, nil, nil
		t.borrowed = nil
		t.apply(engine.Abort{Reason: v1alpha1.ReasonTooLarge, Message: "the API server cannot store the run: " + err.Error()})
		err = t.Status().Update(ctx, t.run)
	}
	if err != nil {
		return err
	}
	t.slots.change(t.run.Namespace, func(index *admission.Index) { index.Update(t.run) })
	t.announce()
	t.stored, t.effects = t.run.Status, nil
	return nil
}

// readLiveConfig is for decisions that a configuration applied a moment ago must bear on.
func (t *turn) readLiveConfig(ctx context.Context) (err error) {
	t.config, err = sopconfig.Get(ctx, t.live, t.run.Namespace)
	t.configIsLive, t.settings = true, settings.From(t.config)
	return err
}

// isCurrent reports false where the cache is behind this leader's own last write.
func (r *runReconciler) isCurrent(run *v1alpha1.SOPRun) (current bool) {
	r.slots.withIndex(run.Namespace, func(index *admission.Index) {
		index.Update(run)
		current = index.Current(run)
	})
	return current
}

func (t *turn) apply(events ...engine.Event) {
	events = slices.Insert(events, 0, engine.Event(t.catalog), engine.Event(engine.Freezes(t.freezes.Active)))
	status, effects := engine.Apply(t.run, t.settings, t.clock.Now(), events...)
	t.run.Status, t.effects = status, append(t.effects, effects...)
}

// takeRequests applies what users have written into the spec, and the passing
// of time. A report that came in time beats a cancel, and a timeout that is noticed late.
func (t *turn) takeRequests(ctx context.Context) error {
	spec, attempt := &t.run.Spec, t.run.Status.Attempt
	// The webhook checks the driver and the reporter too, but it may have been away.
	if report := spec.AcceptedReport; report != nil && attempt != nil && attempt.Number == report.Attempt && attempt.Driver == v1alpha1.DriverPerson {
		refusal, err := sopconfig.ReportRefusal(ctx, t.live, t.run, report, t.central)
		if err != nil {
			return err
		}
		if refusal == nil {
			t.apply(engine.Report(*report))
		}
	}
	if spec.Cancel {
		t.apply(engine.CancelOf(spec))
	}
	t.passTime()
	return nil
}

// announce makes Events of gates, decisions and failures. A run that goes well makes none.
func (t *turn) announce() {
	if t.run.Spec.IsItem() {
		// Its parent tells of its failure.
		return
	}
	for i, effect := range t.effects {
		kind, reason := corev1.EventTypeNormal, string(effect.Kind)
		if effect.Kind == engine.RunEnded {
			reason = string(t.run.Status.Phase)
			if t.run.Status.Reason == v1alpha1.ReasonCleanupFailed {
				kind = corev1.EventTypeWarning
			}
		}
		switch reason {
		case string(v1alpha1.RunCompleted), string(v1alpha1.RunCoalesced):
			continue
		case string(engine.StepDelayed), string(engine.StepFailed), string(engine.TimedOut), string(engine.Emergency),
			string(v1alpha1.RunFailed), string(v1alpha1.RunDropped):
			kind = corev1.EventTypeWarning
		}
		// The recorder folds Events that differ in nothing but their text.
		t.recorder.Eventf(t.run, nil, kind, reason, fmt.Sprint("Run", i), "%s", effect.Message)
	}
}
