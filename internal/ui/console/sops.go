package console

import (
	"cmp"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/spec/validate"
)

// check is one of an SOP's conditions.
type check struct {
	badge
	Message string
}

// checks returns them with the worst first.
func checks(sop *v1alpha1.SOP) (all []check) {
	for _, kind := range [][3]string{
		{v1alpha1.ConditionReady, "Ready", "Invalid"}, {v1alpha1.ConditionApprovable, "Approvable", "Gate blocked"},
		{v1alpha1.ConditionListening, "Listening", "Not listening"}, {v1alpha1.ConditionSynced, "Synced", "Sync failed"},
	} {
		if c := meta.FindStatusCondition(sop.Status.Conditions, kind[0]); c != nil && c.Status == metav1.ConditionTrue {
			all = append(all, check{badge{good, kind[1]}, c.Message})
		} else if c != nil {
			all = append(all, check{badge{bad, kind[2]}, c.Message})
		}
	}
	if sop.Spec.Suspend {
		all = append(all, check{badge{waiting, "Suspended"}, "its runs queue up, and none starts"})
	}
	if len(all) == 0 {
		return []check{{badge{quiet, "Not seen"}, "the operator has not looked at it yet"}}
	}
	order := []tone{bad, waiting, good}
	slices.SortStableFunc(all, func(a, b check) int { return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone)) })
	return all
}

// sopRow is an SOP of the cluster or of the folder in a list.
type sopRow struct {
	Name, Link string
	Spec       *v1alpha1.SOPSpec
	Steps      int
	Health     badge
}

type sopList struct {
	Search, Dir string
	Rows        listing[sopRow]
}

func (s *scope) sops(r *http.Request) (page, error) {
	search := r.FormValue("q")
	sops, err := s.live.sops.items(r.Context(), func(sop *v1alpha1.SOP) bool {
		return matches(search, sop.Name, sop.Spec.Name, sop.Spec.Description)
	})
	if err != nil {
		return page{}, err
	}
	slices.SortFunc(sops, func(a, b *v1alpha1.SOP) int { return cmp.Compare(a.Name, b.Name) })
	var rows []sopRow
	for _, sop := range sops {
		rows = append(rows, sopRow{cmp.Or(sop.Spec.Name, sop.Name), "#/sops/" + sop.Name, &sop.Spec, int(sop.Status.Steps), checks(sop)[0].badge})
	}
	return render("sops", "SOPs", sopList{Search: search, Rows: paginate(rows, r.URL, "page")})
}

func (s *scope) sop(r *http.Request) (page, error) {
	sop, errSOP := s.Cluster.SOP(r.Context(), r.PathValue("name"))
	settings, err := sopconfig.Settings(r.Context(), s.Cluster, s.Cluster.Namespace)
	if err := cmp.Or(errSOP, err); err != nil {
		return page{}, err
	}
	recent := s.live.runs.known(func(run *v1alpha1.SOPRun) bool { return progress.IsListed(run) && isOf(run, sop.Name) })
	slices.SortFunc(recent, newestFirst)
	v := struct {
		*v1alpha1.SOP
		Title, Commit string
		Checks        []check
		Runbook       *runbook
		Recent        []*v1alpha1.SOPRun
		Runs          int
	}{sop, cmp.Or(sop.Spec.Name, sop.Name), sop.Annotations[v1alpha1.AnnotationCommit], checks(sop), nil, recent[:min(len(recent), 5)], len(recent)}
	// One that was stored while the webhook was away may be anything.
	if len(validate.SOP(sop.Spec, settings.DefaultExecutionMode).Of(validate.Error)) == 0 {
		v.Runbook = runbookOf(sop.Spec, settings.DefaultExecutionMode)
	}
	return render("sop", v.Title, v)
}
