package runner

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/service/channel"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
)

// worker keeps nothing that matters: what it has to do is on the manager's board.
type worker struct {
	*process
	log   *slog.Logger
	tasks sync.WaitGroup
	// stopping ends when the worker is told to terminate.
	stopping <-chan struct{}

	mutex sync.Mutex
	// attempts has, for each one in hand, a signal to ask whether it is still wanted.
	attempts map[protocol.Ticket]chan struct{}
	notices  map[protocol.NoticeRef]bool
}

// Work does a namespace's model calls, requests, comments and notices until ctx ends, and then finishes those in hand.
// It gives up the steps with until or for, which the next worker goes on with.
func Work(ctx context.Context, log io.Writer) error {
	p, err := newProcess(log)
	if err != nil {
		return err
	}
	w := &worker{process: p, log: slog.New(slog.NewJSONHandler(log, nil)), attempts: map[protocol.Ticket]chan struct{}{}, notices: map[protocol.NoticeRef]bool{}}
	w.stopping = ctx.Done()
	defer w.tasks.Wait()
	for seen := ""; ; {
		board, err := protocol.Poll.Call(ctx, w.manager, protocol.PollRequest{Process: w.id, Seen: seen})
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		seen = board.Version
		w.takeUp(context.WithoutCancel(ctx), board)
	}
}

func (w *worker) takeUp(ctx context.Context, board protocol.Board) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for ticket, doubt := range w.attempts {
		if !slices.Contains(board.Held, ticket) && !slices.Contains(board.Offered, ticket) {
			select {
			case doubt <- struct{}{}:
			default:
			}
		}
	}
	for _, ticket := range board.Offered {
		if w.attempts[ticket] == nil {
			doubt := make(chan struct{}, 1)
			w.attempts[ticket] = doubt
			w.spawn(func() { w.attempt(ctx, ticket, doubt) }, func() { delete(w.attempts, ticket) })
		}
	}
	for _, ref := range board.Notices {
		if !w.notices[ref] {
			w.notices[ref] = true
			w.spawn(func() { w.deliver(ctx, ref) }, func() { delete(w.notices, ref) })
		}
	}
}

// spawn runs a task, and then forget under the lock.
func (w *worker) spawn(task, forget func()) {
	w.tasks.Go(func() {
		task()
		w.mutex.Lock()
		defer w.mutex.Unlock()
		forget()
	})
}

// attempt returns only once the result is stored or refused. From then on a
// claim is refused too, so a board that lags cannot have the work done twice.
func (w *worker) attempt(ctx context.Context, ticket protocol.Ticket, doubt <-chan struct{}) {
	log := w.log.With("run", ticket.Run, "attempt", ticket.Attempt)
	assignment, err := protocol.Claim.Call(ctx, w.manager, w.claim(ticket))
	if err != nil {
		return
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stopping <-chan struct{}
	if assignment.Polling != nil {
		stopping = w.stopping
	}
	go func() {
		for {
			select {
			case <-working.Done():
				return
			case <-stopping:
				stop(errPodStopped)
			case <-doubt:
				// The board comes from a cache, and the answer to a claim from the API server.
				if _, err := protocol.Claim.Call(working, w.manager, w.claim(ticket)); errors.Is(err, protocol.ErrRefused) {
					stop(err)
				}
			}
		}
	}()
	result := w.carryOut(working, ticket, assignment, func(v1alpha1.Progress) {})
	log.Info("Did a step", "capability", assignment.Step.Capability, "error", result.Error)
	if _, err := w.report(ctx, ticket, result); err != nil {
		log.Error("The result was not stored", "error", err)
	}
}

// deliver tries once. The manager keeps the time of the next try, so that it holds across restarts.
func (w *worker) deliver(ctx context.Context, ref protocol.NoticeRef) {
	notice, err := protocol.FetchNotice.Call(ctx, w.manager, ref)
	if err != nil {
		return
	}
	b := NewBench(w.site, assignment.Assignment{Origin: notice.Origin, Access: assignment.Access{Untrusted: notice.Untrusted}})
	delivery := protocol.Delivery{NoticeRef: ref}
	message := channel.Message{
		Text:     notice.Text,
		Key:      ref.Key(),
		Buttons:  notice.Buttons,
		Link:     notice.Link,
		Replaces: notice.Replaces,
		Verbatim: true,
	}
	if delivery.Message, err = b.Send(ctx, notice.To, message); err != nil {
		delivery.Error = b.Redactor.Text(err.Error())
		if refusal, ok := errors.AsType[*outbound.Refusal](err); ok {
			delivery.RetryAfter = refusal.RetryAfter
		}
	}
	log := w.log.With("approval", ref.Approval, "run", notice.Origin.Run)
	log.Info("Tried a notice", "kind", ref.Kind, "error", delivery.Error)
	if _, err := protocol.ReportNotice.Call(ctx, w.manager, delivery); err != nil {
		log.Error("What came of the notice was not stored", "error", err)
	}
}
