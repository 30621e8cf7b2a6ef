package host

import (
	"context"
	"time"

	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
)

// DeliverLate is DeliverOrReturn for an event that a service has kept since it happened.
// It starts no run if it is older than this adapter, and none of an SOP that was created after it.
func (h *Host) DeliverLate(ctx context.Context, e dispatch.Event, happened time.Time) (runs []string, err error) {
	// The services, and the API server, give whole seconds.
	if happened.Before(h.Since.Truncate(time.Second)) {
		return nil, nil
	}
	e.Happened = happened
	return h.DeliverOrReturn(ctx, e)
}
