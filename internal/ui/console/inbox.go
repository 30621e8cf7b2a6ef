package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

func isOpen(a *v1alpha1.SOPApproval) bool    { return a.Status.Phase == v1alpha1.ApprovalPending }
func awaitsReport(run *v1alpha1.SOPRun) bool { return engine.AwaitsReport(&run.Status) }

type inboxView struct {
	Search    string
	Approvals listing[listedApproval]
	Tasks     listing[listedRun]
	Unread    []unreadNamespace
}

// inbox has what waits for people, the longest waiting first.
func (s *Server) inbox(r *http.Request) (page, error) {
	search := r.FormValue("q")
	all, err := s.gather(r.Context(), func(run *v1alpha1.SOPRun) bool {
		return awaitsReport(run) && matches(search, run.Namespace, run.Name, run.Status.Message, run.Spec.Requester)
	})
	if err != nil {
		return page{}, err
	}
	approvals := slices.DeleteFunc(all.approvals, func(a listedApproval) bool {
		spec := a.Spec
		return !matches(search, a.Namespace, a.Name, spec.SOP, spec.Title, spec.Prompt, spec.Policy, spec.Requester)
	})
	slices.SortFunc(approvals, longestWaitingFirst)
	slices.SortStableFunc(all.runs, func(a, b listedRun) int { return newestFirst(b.SOPRun, a.SOPRun) })
	return render("inbox", "Inbox", inboxView{
		Search:    search,
		Approvals: paginate(approvals, r.URL, "page"),
		Tasks:     paginate(all.runs, r.URL, "tasks"),
		Unread:    all.unread,
	})
}

func longestWaitingFirst(a, b listedApproval) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}

// waiting counts what the inbox has.
func (s *Server) waiting() (count int) {
	for _, namespace := range s.namespaces() {
		count += len(namespace.live.approvals.known(isOpen))
		count += len(namespace.live.runs.known(awaitsReport))
	}
	return count
}
