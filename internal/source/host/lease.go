package host

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/secret"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

func (h *Host) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: h.Key.Account()}}
}

func (h *Host) readLease(ctx context.Context) error {
	lease := h.lease()
	if err := h.Dispatcher.Live.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
		return err
	}
	if h.ID, h.Since = string(lease.UID), lease.CreationTimestamp.Time; lease.Spec.AcquireTime != nil {
		h.Since = lease.Spec.AcquireTime.Time
	}
	h.state.Store(new(lease.Annotations[adapterplan.AnnotationState]))
	return nil
}

func (h *Host) annotate(ctx context.Context, key, value string) error {
	lease := h.lease()
	patch := client.MergeFrom(lease.DeepCopy())
	lease.Annotations = map[string]string{key: value}
	return h.Dispatcher.Client.Patch(ctx, lease, patch)
}

// Load returns what an adapter last saved, or the zero value.
func Load[State any](h *Host) (state State, err error) {
	stored := *h.state.Load()
	if stored == "" {
		return state, nil
	}
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(stored)))
	if err == nil {
		err = json.NewDecoder(text).Decode(&state)
	}
	if err != nil {
		err = fmt.Errorf("its state cannot be read; delete the Lease %s to start afresh: %w", h.Key.Account(), err)
	}
	return state, err
}

// Save stores what an adapter must know after a restart. It waits for the API server until ctx ends.
func Save[State any](ctx context.Context, h *Host, state State) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(packer).Encode(state), packer.Close(), limits.AdapterState.Check("its compressed state", packed.Len())); err != nil {
		return err
	}
	stored := base64.StdEncoding.EncodeToString(packed.Bytes())
	if stored == *h.state.Load() {
		return nil
	}
	err := h.persist(ctx, func(ctx context.Context) error { return h.annotate(ctx, adapterplan.AnnotationState, stored) })
	if err == nil {
		h.state.Store(&stored)
	}
	return err
}

// reporter holds what the Lease should say. It is written apart from the events, which need not wait for it.
type reporter struct {
	mutex sync.Mutex
	// begun is set once the source has connected or failed to.
	begun bool
	// problem is the source's, and barred says why no run can be created.
	problem, barred string
	warning         string
	subjects        map[string]string
	// conditionErrors has the latest of each SOP. They wait for the next report if flush is set.
	conditionErrors map[types.UID]v1alpha1.ConditionError
	flush           *time.Timer
	wake            chan struct{}
}

func (h *Host) report(change func(*reporter)) {
	h.reporter.mutex.Lock()
	defer h.reporter.mutex.Unlock()
	change(&h.reporter)
	select {
	case h.reporter.wake <- struct{}{}:
	default:
	}
}

// reportBarred says why no run can be created, or with "" that runs can be. Most events change nothing here,
// and must not have the report encoded again, since it grows with the SOPs.
func (h *Host) reportBarred(cause string) {
	h.reporter.mutex.Lock()
	unchanged := h.reporter.barred == cause
	h.reporter.mutex.Unlock()
	if !unchanged {
		h.report(func(r *reporter) { r.barred = cause })
	}
}

// Connected says that events can arrive, for those of the subjects that have no problem. It keeps the map.
func (h *Host) Connected(subjects map[string]string) {
	h.metrics.connected.Set(1)
	h.reporter.mutex.Lock()
	unchanged := h.reporter.begun && h.reporter.problem == "" && maps.Equal(h.reporter.subjects, subjects)
	h.reporter.mutex.Unlock()
	if !unchanged {
		h.report(func(r *reporter) { r.begun, r.problem, r.subjects = true, "", subjects })
	}
}

// Disconnected says why none can.
func (h *Host) Disconnected(cause error) {
	problem := untrusted.Line(secret.NewRedactor(h.Secrets.Values()...).Text(cause.Error()), 1000)
	h.metrics.connected.Set(0)
	h.report(func(r *reporter) {
		if r.problem != problem {
			h.Log.Error("Not connected", "cause", problem)
		}
		r.begun, r.problem, r.subjects = true, problem, nil
	})
}

// Warn says what is amiss although events can arrive. It replaces the last warning, and nil removes that.
func (h *Host) Warn(cause error) {
	warning := ""
	if cause != nil {
		warning = untrusted.Line(secret.NewRedactor(h.Secrets.Values()...).Text(cause.Error()), 1000)
	}
	h.report(func(r *reporter) {
		if warning != "" && warning != r.warning {
			h.Log.Warn("Connected with a warning", "cause", warning)
		}
		r.warning = warning
	})
}

func (h *Host) keepReport(ctx context.Context) {
	r, mark, written := &h.reporter, podspec.ReportMark(h.Spec), ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		}
		// It fails only once ctx has ended.
		_ = h.persist(ctx, func(ctx context.Context) error {
			r.mutex.Lock()
			begun := r.begun
			text := jsonvalue.Compact(adapterplan.Report{
				Of: mark, Problem: cmp.Or(r.problem, r.barred), Warning: r.warning,
				Subjects: r.subjects, ConditionErrors: r.conditionErrors,
			})
			r.mutex.Unlock()
			if !begun || text == written {
				return nil
			}
			// A write that fails may have landed.
			written = ""
			err := h.annotate(ctx, adapterplan.AnnotationReport, text)
			if err == nil {
				written = text
			}
			return err
		})
	}
}
