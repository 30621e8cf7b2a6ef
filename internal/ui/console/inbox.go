package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

func isOpen(a *v1alpha1.SOPApproval) bool    { return a.Status.Phase == v1alpha1.ApprovalPending }
func awaitsReport(run *v1alpha1.SOPRun) bool { return engine.AwaitsReport(&run.Status) }

// approvalCard is an open approval, with the viewer's standing at it.
type approvalCard struct {
	listedApproval
	You standing
}

// Badge says how far the votes have come.
func (c *approvalCard) Badge() badge {
	if isBlocked(c.SOPApproval) {
		return approvalBadge(c.SOPApproval)
	}
	return badge{waiting, fmt.Sprintf("%d of %d approved", c.Status.Approvals, max(c.Status.Quorum, 1))}
}

// taskCard is a run that waits for a person, with the viewer's standing at its step.
type taskCard struct {
	listedRun
	You standing
}

type inboxView struct {
	Search string
	// Approvals and Tasks are those that the viewer can answer, as far as that is known.
	Approvals, OtherApprovals listing[*approvalCard]
	Tasks, OtherTasks         listing[*taskCard]
	// Outage says why nobody can answer right now.
	Outage string
	// SeesNothing is set for a person who may read no namespace.
	SeesNothing bool
	Unread      []unreadNamespace
}

// inbox has what waits for people. What the viewer can answer comes first, and there the longest waiting.
func (s *scope) inbox(r *http.Request) (page, error) {
	search := r.FormValue("q")
	all, err := s.gather(r.Context(), awaitsReport)
	if err != nil {
		return page{}, err
	}
	approvals, tasks := approvalCards(all.approvals, search), taskCards(all.runs, search)
	var inquiries []inquiry
	for _, card := range approvals {
		inquiries = append(inquiries, card.server.inquiryAtGate(card.SOPApproval, &card.You))
	}
	for _, card := range tasks {
		inquiries = append(inquiries, card.server.inquiryAtStep(card.SOPRun, &card.You))
	}
	inquire(r.Context(), longMemory, inquiries...)

	v := inboxView{Search: search, SeesNothing: len(s.namespaces()) == 0, Unread: all.unread}
	for _, i := range inquiries {
		if i.result.Obstacle == operatorDown {
			v.Outage = i.result.Cause
		}
	}
	ownApprovals, otherApprovals := byTurn(approvals, func(card *approvalCard) standing { return card.You })
	ownTasks, otherTasks := byTurn(tasks, func(card *taskCard) standing { return card.You })
	v.Approvals = paginate(ownApprovals, r.URL, "page")
	v.Tasks = paginate(ownTasks, r.URL, "tasks")
	v.OtherApprovals = paginate(otherApprovals, r.URL, "others")
	v.OtherTasks = paginate(otherTasks, r.URL, "other-tasks")
	return render("inbox", "Inbox", v)
}

func approvalCards(approvals []listedApproval, search string) (cards []*approvalCard) {
	slices.SortFunc(approvals, longestWaitingFirst)
	for _, a := range approvals {
		spec := &a.Spec
		if matches(search, a.shownNamespace(), a.Name, spec.SOP, spec.Title, spec.Prompt, spec.Policy, spec.Requester) {
			cards = append(cards, &approvalCard{listedApproval: a})
		}
	}
	return cards
}

func taskCards(runs []listedRun, search string) (cards []*taskCard) {
	slices.SortStableFunc(runs, func(a, b listedRun) int { return newestFirst(b.SOPRun, a.SOPRun) })
	for _, run := range runs {
		if matches(search, run.shownNamespace(), run.Name, run.Spec.SOP, run.Status.Message, run.Spec.Requester) {
			cards = append(cards, &taskCard{listedRun: run})
		}
	}
	return cards
}

// byTurn separates the cards that wait for the viewer from those that wait for others.
// Where that is not known, a card goes at the end of the viewer's own.
func byTurn[Card any](cards []Card, standingAt func(Card) standing) (own, others []Card) {
	var unknown []Card
	for _, card := range cards {
		switch you := standingAt(card); {
		case you.isTemporary():
			unknown = append(unknown, card)
		case you.MayApprove() || you.MayPassFreeze:
			own = append(own, card)
		default:
			others = append(others, card)
		}
	}
	return append(own, unknown...), others
}

func longestWaitingFirst(a, b listedApproval) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}

// waiting counts what the inbox has.
func (s *scope) waiting() (count int) {
	for _, namespace := range s.namespaces() {
		count += len(namespace.live.approvals.known(isOpen))
		count += len(namespace.live.runs.known(awaitsReport))
	}
	return count
}
