package console

import (
	"fmt"
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestTheRecordNamesWhoStartedReportedCancelledAndResumed(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		b, ns := newChromium(t), d.newTenant(t)
		alice := ns.newPerson("alice", "runner")
		ns.Define("chore", "", testenv.PersonStep+testenv.PersonStep)

		// The view in the address outlasts the sign-in.
		b.Open(ns.url("#/sops/chore"))
		signInAtIssuer(b.Tab, alice)
		b.Press("#start button")
		b.Press("#task-1 [value=completed]")
		b.Point("#task-2")
		b.Press("#cancel summary")
		b.Press("#cancel button")
		b.Shows("#phase", "Cancelled")
		b.Press("#resume")
		b.Point("#resumption button")
		b.Text(`document.querySelector("[name=warned]")?.click()`)
		b.Press("#resumption button")
		b.Shows("#about", "Resumes")

		runs := ns.AwaitRuns(2)
		first, resumed := runs[0], runs[1]
		must.Equal(t, first.Spec.Requester, d.nameOf(alice))
		must.Equal(t, first.Status.Steps[0].By, d.nameOf(alice))
		must.Equal(t, first.Spec.CancelledBy, d.nameOf(alice))
		must.Equal(t, resumed.Spec.Requester, d.nameOf(alice))
		expectWithout(t, jsonvalue.Compact(runs), v1alpha1.AnnotationVouchedFor+`":"`)
	})
}

// kubectl gives a person a role under their Kubernetes name. It returns what makes their command lines.
func (ns tenant) kubectl(who account, role string) func(args ...string) []string {
	ns.T.Helper()
	ns.bind(role, rbacv1.Subject{Kind: rbacv1.UserKind, Name: who.Claims.Email})
	token := kubectlToken(ns.T, who)
	return func(args ...string) []string { return append(testenv.Plugin(args...), token) }
}

func TestOnePersonByConsoleAndKubectlIsOneVoter(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		alice, bob := ns.newPerson("alice", "approver"), ns.newPerson("bob", "approver")
		members := []string{d.nameOf(alice), "user:" + alice.Claims.Email, d.nameOf(bob), "user:" + bob.Claims.Email}
		ns.Configure(prodPolicy("quorum: 3", append(members, "carol")...))
		gate := ns.park("job", guardedStep)
		vote := ns.path("actions/approvals/" + gate.Name)

		expect(t, ns.enter(alice).post(vote, approve), http.StatusOK)
		ns.Expect(1, ns.kubectl(alice, "approver")("approve", gate.Spec.Run), "already voted")

		ns.Expect(0, ns.kubectl(bob, "approver")("approve", gate.Spec.Run))
		// The page has shown both votes, so this is no repeat of a submission.
		again := form{"decision": "approve", "votes": "2"}
		expect(t, ns.enter(bob).post(vote, again), http.StatusUnprocessableEntity, "already voted")

		must.Equal(t, ns.voters(gate), []string{d.nameOf(alice), bob.Claims.Email})
		must.Equal(t, ns.AwaitGate(gate.Spec.Run).Status.Approvals, 2)
	})
}

func TestOnePersonByConsoleAndKubectlIsOneRequester(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		alice := ns.newPerson("alice", "runner", "approver")
		ns.Configure(prodPolicy("preventSelfApproval: true", d.nameOf(alice), "user:"+alice.Claims.Email, "carol"))
		ns.Define("by-console", "", guardedStep)
		ns.Define("by-kubectl", "", guardedStep)
		console, kubectl := ns.enter(alice), ns.kubectl(alice, "admin")

		expect(t, console.post(ns.path("actions/sops/by-console/start"), form{}), http.StatusOK)
		gate := ns.AwaitGate(ns.AwaitRuns(1)[0].Name)
		ns.Expect(1, kubectl("approve", gate.Spec.Run), "own run")

		ns.Expect(0, kubectl("run", "by-kubectl"))
		gate = ns.AwaitGate(ns.AwaitRuns(2)[1].Name)
		refused := console.post(ns.path("actions/approvals/"+gate.Name), approve)
		expect(t, refused, http.StatusUnprocessableEntity, "own run")
	})
}

func TestAVouchedPersonCanBeLinkedToAUserOfAnotherName(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeVouch)
	ns := d.newTenant(t)
	caroline := ns.newPerson("caroline", "approver")
	people := fmt.Sprintf(`  people: {Carol: ["user:carol", %q]}`, d.nameOf(caroline))
	ns.Configure(prodPolicy("quorum: 2", d.nameOf(caroline), "carol", "bob") + people)
	gate := ns.park("job", guardedStep)

	expect(t, ns.enter(caroline).post(ns.path("actions/approvals/"+gate.Name), approve), http.StatusOK)
	must.Refuse(t, ns.As("carol").PatchApproval(gate.Name, testenv.Approve), "already voted")
}

func TestAVouchedPersonMatchesOnlyTheConsolesKindsOfMember(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeVouch)
	ns := d.newTenant(t)
	alice := newAccount(ns.Namespace, "alice", "sre")
	ns.allow(alice, "approver")
	email := alice.Claims.Email
	ns.Configure(prodPolicy("quorum: 1", email, "user:"+email, "sre", "group:sre", "group:system:serviceaccounts"))
	gate := ns.park("job", guardedStep)
	console, vote := ns.enter(alice), ns.path("actions/approvals/"+gate.Name)

	expect(t, console.post(vote, approve), http.StatusUnprocessableEntity, d.nameOf(alice)+" is not a member")
	must.Equal(t, ns.voters(gate), nil)

	ns.Configure(prodPolicy("quorum: 1", "console-group:sre"))
	expect(t, console.post(vote, approve), http.StatusOK)
	ns.AwaitPhase(gate.Spec.Run, v1alpha1.RunCompleted)
}
