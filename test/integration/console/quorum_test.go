package console

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/browser"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const releaseSteps = `1. **Roll out the release** - Replace the Pods of the checkout, one at a time.
- capability: noop
- with: {version = '{{trigger.version}}'}
- requires_confirmation: true
- prompt: Roll out {{trigger.version}} to production?
- policy: prod
`

// The modes take turns, since the manager links to one console, and each is to have only its own rights.
func TestTwoPeopleFollowANoticeToAQuorumOnTheirPhones(t *testing.T) {
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			keepOnlyRightsOf(t, mode)
			d := deploy(t, mode)
			testenv.Manager.WhileDown(t, func() { testenv.Manager.Options.ConsoleURL = d.URL })
			t.Run("Chromium", func(t *testing.T) {
				t.Parallel()
				b := newChromium(t)
				reachQuorum(d.newTenant(t), b.Tab, b.Picture)
			})
			t.Run("Firefox", func(t *testing.T) {
				t.Parallel()
				b := browser.NewFirefox(t)
				reachQuorum(d.newTenant(t), b, b.Fits)
			})
		})
	}
}

// reachQuorum has one person who is listed by name approve, and one who is in a group of the issuer.
func reachQuorum(ns tenant, b *browser.Tab, inspect func(view string)) {
	t, d := ns.T, ns.console
	alice := ns.newPerson("alice", "approver")
	bob := newAccount(ns.Namespace, "bob", "on-call")
	ns.allowGroup("on-call", "approver")

	teams := scripted.NewTeams(t)
	ns.CreateNamed(&corev1.Secret{StringData: map[string]string{"url": teams.URL}}, "teams")
	ns.Configure(prodPolicy("quorum: 2, requestRoute: teams", d.nameOf(alice), d.groupMember("on-call")) +
		"channels: {teams.ops: {urlSecretRef: {name: teams, key: url}}}")
	ns.Define("release", "", releaseSteps)
	run := ns.Start("release", `{"version": "2.4.1"}`)
	gate := ns.AwaitGate(run)
	testenv.AwaitCount(t, teams.Links, 1)
	chat := onAnotherSite(servePage(t, fmt.Sprintf(`<a id="notice" href="%s">Review</a>`, teams.Links()[0])))

	b.Resize(browser.Phone)
	b.Open(chat)
	b.Tap("#notice")
	signInAtIssuer(b, alice)
	b.Shows("main", "Roll out 2.4.1 to production?")
	must.Equal(t, b.Text("location.href"), ns.url("#/approvals/"+gate.Name))
	inspect("hosted-gate-" + string(d.mode))
	b.Tap("[value=approve]")
	b.Shows("#phase", "Needs approval")
	must.Equal(t, ns.voters(gate), []string{d.nameOf(alice)})
	must.Equal(t, ns.Run(run).Status.Phase, v1alpha1.RunWaitingApproval)

	// Bob has a session already, so he needs two taps.
	b.Forget()
	b.Open(d.URL + "/sign-in")
	signInAtIssuer(b, bob)
	b.Shows("h1", "Inbox")
	b.Open(chat)
	b.Tap("#notice")
	b.Shows("#votes", alice.Claims.Email)
	b.Tap("[value=approve]")
	b.Shows("#phase", "Completed")
	b.Shows("#ledger", alice.Claims.Email, bob.Claims.Email)
	inspect("hosted-approved-" + string(d.mode))

	ledger := fmt.Sprintf("%s approve #0, %s approve #0", d.nameOf(alice), d.nameOf(bob))
	must.Equal(t, testenv.Ledger(ns.Run(run)), ledger)
	via := map[hosted.Mode]string{hosted.ModeToken: "", hosted.ModeVouch: devcluster.Console.Name}[d.mode]
	votes := ns.AwaitApproval(gate.Name, v1alpha1.ApprovalApproved).Spec.Votes
	must.Equal(t, []string{votes[0].Via, votes[1].Via}, []string{via, via})
	must.Equal(t, slices.Contains(votes[1].Groups, d.groupName("on-call")), true)
}
