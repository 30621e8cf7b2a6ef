package console

import (
	"context"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// listedRun is a run in a list that may cover several namespaces. Link goes before "#/" in a link to its page.
type listedRun struct {
	*v1alpha1.SOPRun
	Link string
}

// listedApproval is an approval in such a list.
type listedApproval struct {
	*v1alpha1.SOPApproval
	Link string
}

// unreadNamespace is one that a list has to leave out.
type unreadNamespace struct{ Namespace, Cause string }

// gathered has the runs and the open approvals of all the namespaces that a page covers.
type gathered struct {
	runs      []listedRun
	approvals []listedApproval
	unread    []unreadNamespace
}

// gather reads the open approvals, and the runs to keep. One namespace that cannot be read does not hide the others.
func (s *Server) gather(ctx context.Context, keep func(*v1alpha1.SOPRun) bool) (*gathered, error) {
	all := &gathered{}
	for _, namespace := range s.namespaces() {
		err := all.add(ctx, namespace, keep)
		if err == nil {
			continue
		}
		if s.Cluster != nil {
			return nil, err
		}
		all.unread = append(all.unread, unreadNamespace{namespace.Cluster.Namespace, explain(err)})
	}
	return all, nil
}

func (g *gathered) add(ctx context.Context, namespace *Server, keep func(*v1alpha1.SOPRun) bool) error {
	approvals, err := namespace.live.approvals.items(ctx, isOpen)
	if err != nil {
		return err
	}
	runs, err := namespace.live.runs.items(ctx, keep)
	if err != nil {
		return err
	}
	for _, approval := range approvals {
		g.approvals = append(g.approvals, listedApproval{SOPApproval: approval, Link: namespace.link})
	}
	for _, run := range runs {
		g.runs = append(g.runs, listedRun{SOPRun: run, Link: namespace.link})
	}
	return nil
}
