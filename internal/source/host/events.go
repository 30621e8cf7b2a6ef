package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// longestHold is the longest pause between two tries of one write.
const longestHold = 2 * time.Second

// Offer tries once to make an event's runs, of the SOPs in the cache.
func (h *Host) Offer(ctx context.Context, e dispatch.Event) ([]string, error) {
	return h.OfferTo(ctx, e, h.SOPs())
}

// OfferTo is Offer for SOPs that the caller has read.
func (h *Host) OfferTo(ctx context.Context, e dispatch.Event, sops *dispatch.Catalog) ([]string, error) {
	runs, err := h.Dispatcher.Dispatch(ctx, e, sops)
	h.noteOutcome(e, dispatch.Outcome{Runs: runs, Err: err})
	return runs, err
}

// OfferAll is OfferTo for events that came together. It calls progressed for each one that is accepted.
func (h *Host) OfferAll(
	ctx context.Context, events []dispatch.Event, sops *dispatch.Catalog, progressed func(),
) []dispatch.Outcome {
	return h.Dispatcher.DispatchAll(ctx, events, sops, func(e dispatch.Event, outcome dispatch.Outcome) {
		h.noteOutcome(e, outcome)
		if outcome.Err == nil {
			progressed()
		}
	})
}

// noteOutcome counts an offer, and reports whether the API server takes the adapter's runs.
func (h *Host) noteOutcome(e dispatch.Event, outcome dispatch.Outcome) {
	err := outcome.Err
	if errors.Is(err, dispatch.ErrRefused) {
		h.Refused(e.Topic, err)
		return
	}
	h.metrics.events.Count(outcome.Runs, err)
	if len(outcome.Runs) > 0 {
		h.reportBarred("")
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		h.Log.Error("A run was not created", "error", err)
		reason := apierrors.ReasonForError(err)
		h.reportBarred(fmt.Sprintf("the API server takes none of its runs (%s); see its log", reason))
	}
}

// Refused counts and logs an event that can never be accepted.
func (h *Host) Refused(topic string, cause error) {
	h.metrics.events.Count(nil, dispatch.ErrRefused)
	h.Log.Warn("An event was refused", "topic", untrusted.Line(topic, 200), "cause", cause.Error())
}

// Deliver offers an event until it has its runs or is refused. It fails with dispatch.ErrRefused, or once ctx has ended.
func (h *Host) Deliver(ctx context.Context, e dispatch.Event) (runs []string, err error) {
	return h.deliver(ctx, e, dispatch.ErrRefused)
}

// DeliverOrReturn is Deliver that also fails with dispatch.ErrFull, for a source that can take an event back.
func (h *Host) DeliverOrReturn(ctx context.Context, e dispatch.Event) (runs []string, err error) {
	return h.deliver(ctx, e, dispatch.ErrRefused, dispatch.ErrFull)
}

func (h *Host) deliver(ctx context.Context, e dispatch.Event, final ...error) (runs []string, verdict error) {
	e = e.Pinned()
	err := h.persist(ctx, func(ctx context.Context) error {
		runs, verdict = h.Offer(ctx, e)
		for _, kind := range final {
			if errors.Is(verdict, kind) {
				return nil
			}
		}
		return verdict
	})
	if err != nil {
		return nil, err
	}
	return runs, verdict
}

// persist tries until it succeeds or ctx ends. A try that has begun may finish, so that a shutdown leaves nothing half done.
func (h *Host) persist(ctx context.Context, try func(context.Context) error) error {
	pauses := pauses()
	for first := true; ctx.Err() == nil; first = false {
		one, cancel := context.WithTimeout(context.WithoutCancel(ctx), httpapi.Patience)
		err := try(one)
		cancel()
		if err == nil {
			return nil
		}
		if first {
			h.Log.Warn("Trying again until it works", "cause", err.Error())
		}
		Sleep(ctx, min(pauses.NextBackOff(), longestHold))
	}
	return ctx.Err()
}

// retryAfter returns how long a service has asked to be left alone.
func retryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*outbound.Refusal](err); ok {
		return refusal.RetryAfter
	}
	return 0
}
