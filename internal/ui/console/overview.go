package console

import (
	"net/http"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// overviewRows is the length of each short list on the overview.
const overviewRows = 5

type overviewView struct {
	Waits  []listedApproval
	Unread []unreadNamespace
}

// overview sums up the namespaces that the page covers.
func (s *Server) overview(r *http.Request) (page, error) {
	all, err := s.gather(r.Context(), func(*v1alpha1.SOPRun) bool { return false })
	if err != nil {
		return page{}, err
	}
	slices.SortFunc(all.approvals, longestWaitingFirst)
	return render("overview", "Overview", overviewView{
		Waits:  all.approvals[:min(len(all.approvals), overviewRows)],
		Unread: all.unread,
	})
}
