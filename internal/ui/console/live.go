package console

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/changes"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
)

// live follows the namespace. It keeps of each object only what a list shows; the view of one reads it whole.
type live struct {
	runs      mirror[*v1alpha1.SOPRun]
	approvals mirror[*v1alpha1.SOPApproval]
	sops      mirror[*v1alpha1.SOP]
	// freezes are no part of problem, since a role from before there were freezes does not list them.
	freezes mirror[*v1alpha1.SOPFreeze]

	user         atomic.Pointer[string]
	probeFailure atomic.Pointer[error]
	version      atomic.Int64
	// changes is shared by all the namespaces of a Hub.
	changes  *changes.Notifier
	verdicts verdicts
}

const probeInterval = 5 * time.Second

func (l *live) start(ctx context.Context, c *userclient.Client) {
	// The page says when a watch fails.
	ctx = klog.NewContext(ctx, logr.Discard())
	l.runs.start(ctx, c.Source(&v1alpha1.SOPRunList{}, nil), &v1alpha1.SOPRun{}, l.changed, trimRun)
	l.approvals.start(ctx, c.Source(&v1alpha1.SOPApprovalList{}, nil), &v1alpha1.SOPApproval{}, l.changed, trimApproval)
	l.sops.start(ctx, c.Source(&v1alpha1.SOPList{}, nil), &v1alpha1.SOP{}, l.changed, trimSOP)
	l.freezes.start(ctx, c.Source(&v1alpha1.SOPFreezeList{}, nil), &v1alpha1.SOPFreeze{}, l.changed, func(*v1alpha1.SOPFreeze) {})
}

func (l *live) keepProbing(ctx context.Context, c *userclient.Client) {
	wait.UntilWithContext(ctx, func(ctx context.Context) { l.probe(ctx, c) }, probeInterval)
}

// probe notices an outage that the watches hide: one that has gone silent looks like one with no news.
// It also learns who the user is.
func (l *live) probe(ctx context.Context, c *userclient.Client) {
	ctx, cancel := context.WithTimeout(ctx, httpapi.Patience)
	defer cancel()
	err := c.List(ctx, &v1alpha1.SOPList{}, client.InNamespace(c.Namespace), client.Limit(1))
	l.probeFailure.Store(&err)
	if l.user.Load() != nil {
		return
	}
	if name, err := c.User(ctx); err == nil {
		l.user.Store(&name)
	}
}

func (l *live) changed() {
	l.version.Add(1)
	l.changes.Announce("")
}

// problem says why what is shown may be out of date.
func (l *live) problem() error {
	probed := *cmp.Or(l.probeFailure.Load(), new(error))
	return cmp.Or(probed, l.runs.problem(), l.approvals.problem(), l.sops.problem())
}
