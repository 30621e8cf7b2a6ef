package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// claimTimeout ends a Pod that cannot reach the manager, so that the run can say so.
const claimTimeout = 2 * time.Minute

// Step claims the attempt that its Pod was made for, does it, and reports. A failed step is no error of the Pod's.
func Step(ctx context.Context, log io.Writer) error {
	// This log has no sections, and what the step prints must not look as if it had.
	p, err := newProcess(steplog.NewWriter(log))
	if err != nil {
		return err
	}
	var ticket protocol.Ticket
	if err := json.Unmarshal([]byte(os.Getenv(protocol.EnvTicket)), &ticket); err != nil {
		return fmt.Errorf("%s: %w", protocol.EnvTicket, err)
	}
	if err := adoptOrphans(); err != nil {
		fmt.Fprintln(log, "Processes that a command leaves behind end only with the Pod:", err)
	}
	claiming, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	assignment, err := protocol.Claim.Call(claiming, p.manager, p.claim(ticket))
	if err != nil {
		return err
	}

	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(errPodStopped) })()
	result := p.carryOut(working, ticket, assignment, p.logTry)
	// Nothing may act after the step is on record.
	killOrphans()
	_, err = p.report(ctx, ticket, result)
	return err
}
