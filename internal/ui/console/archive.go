package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/record"
)

// archivedRuns is a page of the runs that have left the cluster.
type archivedRuns struct {
	Runs []record.Summary
	// Older is the address of the next page, if there is one.
	Older   string
	Problem string
}

// archivedRuns searches the archive. It returns nil where there is none.
func (s *scope) archivedRuns(r *http.Request, filter record.Filter, phases []v1alpha1.RunPhase) (*archivedRuns, error) {
	if filter.Check() != nil {
		return nil, nil
	}
	inCluster := map[types.UID]bool{}
	live, err := s.live.runs.items(r.Context(), func(*v1alpha1.SOPRun) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, run := range live {
		inCluster[run.UID] = true
	}
	filter.Until, _ = time.Parse(time.RFC3339Nano, r.FormValue("before")) // Without it, this is the first page.
	if len(phases) == 1 {
		filter.Phase = phases[0]
	}

	found := &archivedRuns{}
	for run, err := range s.Cluster.Archived(r.Context(), userclient.Search{Filter: filter, Limit: 4 * pageLength}) {
		switch {
		case errors.Is(err, userclient.ErrNoArchive):
			return nil, nil
		case err != nil:
			found.Problem = userclient.Explain(err).Error()
		case inCluster[run.Summary.UID] || len(phases) > 0 && !slices.Contains(phases, run.Summary.Phase):
		case len(found.Runs) >= pageLength && run.Summary.CreatedAt.Before(found.Runs[len(found.Runs)-1].CreatedAt):
			found.Older = linkWith(r.URL, "before", found.Runs[len(found.Runs)-1].CreatedAt.UTC().Format(time.RFC3339Nano))
			return found, nil
		default:
			found.Runs = append(found.Runs, run.Summary)
		}
	}
	return found, nil
}
