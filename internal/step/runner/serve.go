package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// stopWatchDelay spares a short step the request that waits for its stop.
const stopWatchDelay = 200 * time.Millisecond

// server does the attempts of one run, one after the other.
type server struct {
	*process
	log     *steplog.Writer
	scratch scratch
	// seesOrphans is false if a command could leave a process behind unnoticed.
	seesOrphans bool
}

// Serve does the attempts that are offered to its Pod, until their run gives the Pod up.
// A failed step is no error of the Pod's.
func Serve(ctx context.Context, out io.Writer) error {
	log := steplog.NewWriter(out)
	p, err := newProcess(log)
	if err != nil {
		return err
	}
	folders, err := openScratch()
	if err != nil {
		return err
	}
	s := &server{process: p, log: log, scratch: folders, seesOrphans: adoptOrphans() == nil}

	var next protocol.Next
	for {
		if next.Work == nil {
			next, err = s.awaitWork(ctx)
			if errors.Is(err, protocol.ErrRefused) || next.Work == nil && ctx.Err() != nil {
				return nil
			}
			if err != nil {
				return err
			}
			continue
		}
		ticket := next.Work.Ticket
		result := s.attempt(ctx, *next.Work)
		next, err = s.report(ctx, ticket, result)
		if err != nil {
			fmt.Fprintln(log, "The result was not stored:", err)
		}
		if !result.PodStays {
			return nil
		}
	}
}

func (s *server) awaitWork(ctx context.Context) (protocol.Next, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	return protocol.AwaitWork.Call(ctx, s.manager, protocol.WorkRequest{Process: s.id})
}

// attempt does a claimed attempt, and clears up after it.
func (s *server) attempt(ctx context.Context, work protocol.Work) v1alpha1.Result {
	s.log.Begin(work.Assignment.Section)
	defer s.log.End(work.Assignment.Section)

	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(errPodStopped) })()
	// Deleting the Pod would stop the work too, but it would take the logs of the earlier steps with it.
	defer time.AfterFunc(stopWatchDelay, func() { stop(s.awaitStop(working, work.Ticket)) }).Stop()

	if err := s.renewSecretVariables(); err != nil {
		return v1alpha1.Result{Error: err.Error()}
	}
	result := s.carryOut(working, work.Ticket, work.Assignment, s.logTry)

	// Nothing may act after the step is on record.
	isAlone := killOrphans() && s.seesOrphans
	if !isAlone || working.Err() != nil {
		return result
	}
	if err := s.scratch.empty(); err != nil {
		fmt.Fprintln(s.log, "The next step gets another Pod, because this one's files cannot be removed:", err)
		return result
	}
	result.PodStays = true
	return result
}

// awaitStop returns why an attempt must stop, or an error once ctx has ended.
func (s *server) awaitStop(ctx context.Context, ticket protocol.Ticket) error {
	for {
		if _, err := protocol.AwaitStop.Call(ctx, s.manager, s.claim(ticket)); err != nil {
			return fmt.Errorf("the step was stopped: %w", err)
		}
	}
}
