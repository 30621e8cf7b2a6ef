package console

import (
	"context"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// listedIn is the namespace of something in a list that may cover several.
type listedIn struct{ server *scope }

// Link goes before "#/" in a link to a page of the namespace.
func (l listedIn) Link() string { return l.server.link }

// shownNamespace is empty on the pages of one namespace, where a search for its name would match everything.
func (l listedIn) shownNamespace() string {
	if l.server.link == "" {
		return ""
	}
	return l.server.Cluster.Namespace
}

type listedRun struct {
	*v1alpha1.SOPRun
	listedIn
}

type listedApproval struct {
	*v1alpha1.SOPApproval
	listedIn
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
func (s *scope) gather(ctx context.Context, keep func(*v1alpha1.SOPRun) bool) (*gathered, error) {
	all := &gathered{}
	for _, namespace := range s.namespaces() {
		err := all.add(ctx, namespace, keep)
		if err == nil {
			continue
		}
		if s.Cluster != nil {
			return nil, err
		}
		all.unread = append(all.unread, unreadNamespace{namespace.Cluster.Namespace, Explain(err)})
	}
	return all, nil
}

func (g *gathered) add(ctx context.Context, namespace *scope, keep func(*v1alpha1.SOPRun) bool) error {
	approvals, err := namespace.live.approvals.items(ctx, isOpen)
	if err != nil {
		return err
	}
	runs, err := namespace.live.runs.items(ctx, keep)
	if err != nil {
		return err
	}
	for _, approval := range approvals {
		g.approvals = append(g.approvals, listedApproval{approval, listedIn{namespace}})
	}
	for _, run := range runs {
		g.runs = append(g.runs, listedRun{run, listedIn{namespace}})
	}
	return nil
}
