package notice_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/test/must"
)

var linked = metav1.ObjectMeta{Namespace: "ops", Name: "job-1"}

func TestLinksLeadBelowTheConsolesOrigin(t *testing.T) {
	for given, origin := range map[string]string{
		"https://sop.example.com":  "https://sop.example.com",
		"https://sop.example.com/": "https://sop.example.com",
		"http://127.0.0.1:8080":    "http://127.0.0.1:8080",
		"http://[::1]:8080":        "http://[::1]:8080",
	} {
		links, err := notice.NewLinks(given)
		must.Succeed(t, err)
		must.Equal(t, links.Gate(&v1alpha1.SOPApproval{ObjectMeta: linked}), origin+"/namespaces/ops/approvals/job-1")
		must.Equal(t, links.Run(&v1alpha1.SOPRun{ObjectMeta: linked}), origin+"/namespaces/ops/runs/job-1")
	}
}

func TestThereAreNoLinksWithoutAConsole(t *testing.T) {
	links, err := notice.NewLinks("")
	must.Succeed(t, err)
	must.Equal(t, links.Gate(&v1alpha1.SOPApproval{ObjectMeta: linked}), "")
	must.Equal(t, links.Run(&v1alpha1.SOPRun{ObjectMeta: linked}), "")
}

func TestTheConsolesAddressMustBeAnOrigin(t *testing.T) {
	for _, given := range []string{
		"/", "sop.example.com", "https://", "ftp://sop.example.com", "https://me:secret@sop.example.com",
		"https://sop.example.com/console", "https://sop.example.com?a", "https://sop.example.com#",
		"https://sop.example.com:70000", "https://<sop>.example.com", "https://sop.example.com\n",
	} {
		_, err := notice.NewLinks(given)
		must.Refuse(t, err, "must be an origin")
	}
}
