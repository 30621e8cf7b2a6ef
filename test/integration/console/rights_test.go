package console

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// notOffered is what the console says of a namespace that a person may not see.
const notOffered = "or this console does not serve it"

func TestOneInboxHasTheNamespacesThatAPersonMaySee(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		b := newChromium(t)
		shop, billing, foreign := d.newTenant(t), d.newTenant(t), d.newTenant(t)
		alice := shop.newPerson("alice", "viewer")
		billing.allow(alice, "approver")
		shop.park("restart-checkout", testenv.GatedStep)
		gate := billing.park("rotate-keys", testenv.GatedStep)
		foreign.park("pay-salaries", testenv.GatedStep)
		foreign.enter(foreign.newPerson("owner", "viewer")).awaitView("/views/", "pay-salaries")

		b.Open(d.URL)
		signInAtIssuer(b.Tab, alice)
		inbox := b.Shows("main", "restart-checkout", shop.Name, "rotate-keys", billing.Name, "Waiting for others")
		expectWithout(t, b.Text("document.body.innerHTML"), "pay-salaries", foreign.Name)
		if strings.Index(inbox, "rotate-keys") > strings.Index(inbox, "restart-checkout") {
			t.Errorf("the gate that she can decide is not the first:\n%s", inbox)
		}
		b.Picture("hosted-inbox")

		b.Press(`.side a[href="#/overview"]`)
		b.Shows("h1", "Overview")
		b.Shows("main", "restart-checkout", "rotate-keys")
		expectWithout(t, b.Text("document.body.innerHTML"), "pay-salaries", foreign.Name)
		b.Picture("hosted-overview")

		// The overview links to the gate too, and loses the focus when it is replaced.
		b.Press(`.side a[href="#/"]`)
		b.Shows("h1", "Inbox")
		b.Press(fmt.Sprintf(`main a[href=%q]`, billing.path("#/approvals/"+gate.Name)))
		b.Tap("[value=approve]")
		b.Shows("#phase", "Completed")
		must.Equal(t, billing.voters(gate), []string{d.nameOf(alice)})

		b.Open(foreign.url(""))
		b.Shows("main", "You may not see this")
		b.Picture("hosted-forbidden")
	})
}

// An archive changes the whole cluster, so this test runs alone.
func TestNobodyGetsAnotherTenantsRun(t *testing.T) {
	needIssuer(t)
	testenv.StartArchive(t, filepath.Join(t.TempDir(), "archive.db"))
	inBothModes(t, func(t *testing.T, d *deployment) {
		payroll, shop := d.newTenant(t), d.newTenant(t)
		payroll.Define("pay", "", testenv.ShellStep("echo total is $((40 + 2))"))
		ended := payroll.Start("pay", `{"note": "confidential"}`)
		payroll.AwaitPhase(ended, v1alpha1.RunCompleted)
		gate := payroll.park("bonus", testenv.GatedStep)
		shop.Define("pay", "", testenv.NoopStep)
		// What each path shows to a member. To read them fills every cache of both replicas.
		shown := map[string]string{
			"views/":                         "bonus",
			"views/overview":                 "bonus",
			"views/runs":                     ended,
			"views/runs?archive=1":           ended,
			"views/runs/" + ended:            "confidential",
			"views/runs/" + ended + "?log=1": "total is 42",
			"views/approvals/" + gate.Name:   "bonus",
			"views/sops":                     "bonus",
			"downloads/evidence/" + ended:    "payload",
		}
		member := payroll.enter(payroll.newPerson("member", "admin"))
		for path, part := range shown {
			member.awaitView(payroll.path(path), part)
		}

		stranger := shop.enter(shop.newPerson("stranger", "admin"))
		secrets := []string{"confidential", "total is 42"}
		for _, replica := range replicas {
			for path := range shown {
				refused := stranger.get(payroll.path(path), replica)
				expect(t, refused, http.StatusForbidden, notOffered)
				expectWithout(t, refused.Body, append(secrets, ended, "bonus")...)
				// Nor do the same names lead there from the stranger's own pages.
				expectWithout(t, stranger.get(shop.path(path), replica).Body, secrets...)
				expectWithout(t, stranger.get("/"+path, replica).Body, append(secrets, payroll.Name)...)
			}
			expect(t, stranger.get(shop.path("downloads/evidence/"+ended), replica), http.StatusNotFound)
			for _, action := range []string{
				"approvals/" + gate.Name, "runs/" + gate.Spec.Run + "/cancel", "runs/" + gate.Spec.Run + "/report",
				"runs/" + ended + "/resume", "sops/pay/start",
			} {
				for _, kind := range []string{"actions/", "outcomes/"} {
					refused := stranger.post(payroll.path(kind+action), approve, replica)
					expect(t, refused, http.StatusForbidden, notOffered)
				}
			}
		}
		payroll.AwaitPhases(testenv.PhaseCounts{v1alpha1.RunCompleted: 1, v1alpha1.RunWaitingApproval: 1})
		must.Equal(t, payroll.voters(gate), nil)

		// The archive keeps a log from someone of the same namespace who may not read logs.
		must.Succeed(t, payroll.Delete(t.Context(), payroll.Run(ended)))
		payroll.DeleteAll(&corev1.Pod{})
		log := payroll.path("views/runs/" + ended + "?log=1")
		member.awaitView(log, "from-archive", "total is 42")
		payroll.enter(payroll.newPerson("viewer", "viewer")).awaitView(log, "from-archive", "You may not read logs")
	})
}

func TestAPersonCanDoOnlyWhatRBACAllowsThem(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		viewer := ns.newPerson("viewer", "viewer")
		ns.Configure(prodPolicy("quorum: 1", d.nameOf(viewer)))
		gate := ns.park("job", testenv.ShellStep("echo total is $((40 + 2))")+guardedStep)
		ns.Define("chore", "", testenv.PersonStep)
		chore := ns.AwaitPhase(ns.Start("chore", ""), v1alpha1.RunRunning)
		s := ns.enter(viewer)

		report := form{"uid": string(chore.UID), "attempt": "1", "verdict": "completed"}
		for _, action := range []struct {
			path   string
			values form
			right  string
		}{
			{"approvals/" + gate.Name, approve, "patch sopapprovals"},
			{"sops/chore/start", form{}, "create sopruns"},
			{"runs/" + chore.Name + "/report", report, "patch sopruns"},
			{"runs/" + chore.Name + "/cancel", form{"uid": string(chore.UID)}, "patch sopruns"},
		} {
			refused := s.post(ns.path("actions/"+action.path), action.values)
			expect(t, refused, http.StatusUnprocessableEntity, d.nameOf(viewer), action.right)
		}
		log := ns.path("views/runs/" + gate.Spec.Run + "?log=1")
		s.awaitView(log, "You may not read logs")
		ns.AwaitPhases(testenv.PhaseCounts{v1alpha1.RunRunning: 1, v1alpha1.RunWaitingApproval: 1})

		ns.allow(viewer, "approver", "logs")
		s.awaitView(log, "total is 42")
		expect(t, s.post(ns.path("actions/approvals/"+gate.Name), approve), http.StatusOK)
	})
}

func TestAVouchedPersonDoesNotHaveTheRightsOfAKubernetesName(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeVouch)
	ns := d.newTenant(t)
	alice := newAccount(ns.Namespace, "alice", "dba")
	ns.bind("admin", rbacv1.Subject{Kind: rbacv1.UserKind, Name: alice.Claims.Email})
	ns.bind("admin", rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "dba"})
	ns.enter(ns.newPerson("bob", "viewer"))

	expect(t, d.signIn(t, alice).get(ns.path("views/runs")), http.StatusForbidden, notOffered)
}

func TestTheConsoleVouchesOnlyInANamespaceThatHasOptedIn(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeVouch)
	ns := tenant{Namespace: testenv.NewNamespace(t), console: d}
	alice := ns.newPerson("alice", "admin")
	gate := ns.park("job", testenv.GatedStep)
	s := d.signIn(t, alice)
	expectRefusals := func() {
		t.Helper()
		for _, replica := range replicas {
			must.Eventually(t, func() error {
				return check(s.get(ns.path("views/runs"), replica), http.StatusForbidden, notOffered)
			})
			refused := s.post(ns.path("actions/approvals/"+gate.Name), approve, replica)
			expect(t, refused, http.StatusForbidden, notOffered)
			expectWithout(t, s.get("/views/", replica).Body, gate.Name, ns.path(""))
		}
	}
	expectRefusals()

	ns.optIn()
	s.awaitView("/views/", gate.Name)

	must.Succeed(t, ns.Delete(t.Context(), &rbacv1.RoleBinding{ObjectMeta: ns.Meta(consoleAccount)}))
	expectRefusals()
	must.Equal(t, ns.voters(gate), nil)
}

func TestAWrongOptInDoesNotHideTheOtherNamespaces(t *testing.T) {
	// With the rights of the mode token too, the console could read every namespace.
	keepOnlyRightsOf(t, hosted.ModeVouch)
	d := deploy(t, hosted.ModeVouch)
	shop, wrong := d.newTenant(t), tenant{Namespace: testenv.NewNamespace(t), console: d}
	alice := shop.newPerson("alice", "approver")
	wrong.allow(alice, "approver")
	gate := shop.park("restart-checkout", testenv.GatedStep)
	wrong.park("pay-salaries", testenv.GatedStep)
	wrong.CreateNamed(&rbacv1.RoleBinding{
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: consoleAccount},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "mistyped", Name: consoleAccount}},
	}, consoleAccount)

	s := d.signIn(t, alice)
	s.awaitView("/views/", wrong.path(""), gate.Name)
	s.awaitView("/views/overview", wrong.path(""), gate.Spec.Run)
	expectWithout(t, s.get(wrong.path("views/")).Body, "pay-salaries")
}
