package console

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// expectSignedOut checks that neither replica takes a session for anything.
func expectSignedOut(s session, ns tenant, gate *v1alpha1.SOPApproval) {
	s.t.Helper()
	const cause = "you are not signed in"
	for _, replica := range replicas {
		for _, path := range []string{
			"/views/", "/changes", ns.path("views/runs"), ns.path("changes"),
			ns.path("downloads/evidence/" + gate.Spec.Run),
		} {
			expect(s.t, s.get(path, replica), http.StatusUnauthorized, cause)
		}
		for _, kind := range []string{"actions", "outcomes"} {
			expect(s.t, s.post(ns.path(kind+"/approvals/"+gate.Name), approve, replica), http.StatusUnauthorized, cause)
		}
	}
	must.Equal(s.t, ns.voters(gate), nil)
}

// awaitEnd waits until a session is refused.
func (s session) awaitEnd() {
	s.t.Helper()
	must.Eventually(s.t, func() error { return s.get("/views/none").HasStatus(http.StatusUnauthorized) })
}

func TestASignOutEndsTheSessionOnBothReplicas(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		ns := d.newTenant(t)
		alice := ns.newPerson("alice", "approver")
		gate := ns.park("job", testenv.GatedStep)
		phone, laptop := ns.enter(alice), ns.enter(alice)

		expect(t, phone.post("/sign-out", nil, replicas[0]), http.StatusNoContent)
		expectSignedOut(phone, ns, gate)
		expectSignedOut(session{t: t, console: d, cookie: "Cookie: " + sessionCookie + "=guessed"}, ns, gate)
		expect(t, laptop.post(ns.path("actions/approvals/"+gate.Name), approve), http.StatusOK)
	})
}

func TestASessionExpires(t *testing.T) {
	t.Parallel()
	const lifetime = 2 * time.Second
	d := deploy(t, hosted.ModeVouch, "--session-lifetime", lifetime.String())
	ns := d.newTenant(t)
	alice := ns.newPerson("alice", "approver")
	gate := ns.park("job", testenv.GatedStep)

	start := time.Now()
	s := d.signIn(t, alice)
	s.awaitEnd()
	if lasted := time.Since(start); lasted < lifetime {
		t.Fatalf("the session has ended after %v, before its time", lasted)
	}
	expectSignedOut(s, ns, gate)
}

// shortToken is long enough for a sign-in on a busy machine.
const shortToken = 5

func TestASessionEndsWithATokenThatCannotBeRefreshed(t *testing.T) {
	t.Parallel()
	for name, refreshes := range map[string]bool{"no refresh token": false, "no new ID token": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passing, vouching := deploy(t, hosted.ModeToken), deploy(t, hosted.ModeVouch)
			ns := passing.newTenant(t)
			alice := ns.newPerson("alice", "approver")
			gate := ns.park("job", testenv.GatedStep)
			alice.TokenSeconds = shortToken
			alice.Refreshes = refreshes
			alice.RefreshOmitsIDToken = true
			alice.register(t)

			vouched := vouching.signIn(t, alice)
			s := passing.signIn(t, alice)
			s.awaitEnd()
			expectSignedOut(s, ns, gate)
			// A console that vouches has no more use for the token.
			vouched.awaitView("/views/", alice.Claims.Email)
		})
	}
}

func TestASessionEndsWhenTheConsoleGetsAnotherClient(t *testing.T) {
	t.Parallel()
	before, after := deploy(t, hosted.ModeToken), deploy(t, hosted.ModeVouch)
	ns := after.newTenant(t)
	alice := ns.newPerson("alice", "approver")
	gate := ns.park("job", testenv.GatedStep)
	s := before.signIn(t, alice)
	s.awaitView("/views/", alice.Claims.Email)

	s.console = after
	expectSignedOut(s, ns, gate)
}

func TestEitherReplicaRefreshesAToken(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		alice := d.newTenant(t).newPerson("alice")
		alice.TokenSeconds = shortToken
		alice.Refreshes = true
		alice.register(t)
		s := d.signIn(t, alice)

		// Only a new token has the new group. In the last round, requests to both replicas race for the refresh token.
		for _, asked := range [][]string{{replicas[0]}, {replicas[1]}, slices.Repeat(replicas, 2)} {
			ns := d.newTenant(t)
			ns.Define("job", "", testenv.NoopStep)
			ns.allowGroup(ns.Name, "viewer")
			alice.Claims.Groups = []string{ns.Name}
			alice.register(t)
			must.Eventually(t, func() error { return s.askTogether(ns.path("views/sops/job"), asked) })
		}

		alice.Disabled = true
		alice.register(t)
		s.awaitEnd()
	})
}

// askTogether sends a request to each of some replicas at once. None may find the session ended.
func (s session) askTogether(path string, asked []string) error {
	s.t.Helper()
	responses := make([]testenv.Response, len(asked))
	var requests sync.WaitGroup
	for i, replica := range asked {
		requests.Go(func() { responses[i] = s.get(path, replica) })
	}
	requests.Wait()
	var err error
	for _, response := range responses {
		if response.Status == http.StatusUnauthorized {
			s.t.Fatalf("the session has ended: %s", response.Body)
		}
		err = errors.Join(err, response.HasStatus(http.StatusOK))
	}
	return err
}

func TestAVoteNeedsARecentSignIn(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		b, ns := newChromium(t), d.newTenant(t)
		alice := ns.newPerson("alice", "approver")
		gate := ns.park("job", testenv.GatedStep)
		alice.SignInAgeSeconds = int((hosted.DefaultVoteAge + time.Minute).Seconds())
		alice.register(t)

		old := ns.enter(alice)
		for _, replica := range replicas {
			refused := old.post(ns.path("actions/approvals/"+gate.Name), approve, replica)
			expect(t, refused, http.StatusUnprocessableEntity, "needs a recent sign-in")
		}
		b.Open(ns.url("#/approvals/" + gate.Name))
		signInAtIssuer(b.Tab, alice)
		b.Shows("#old-sign-in", "needs a recent sign-in")
		b.Picture("hosted-old-sign-in")
		must.Equal(t, ns.voters(gate), nil)

		// The issuer still has her session, and asks again only because the console tells it to.
		alice.SignInAgeSeconds = 0
		alice.register(t)
		b.Tap("#old-sign-in a")
		signInAtIssuer(b.Tab, alice)
		b.Tap("[value=approve]")
		b.Shows("#phase", "Completed")
		must.Equal(t, ns.voters(gate), []string{d.nameOf(alice)})
	})
}

func TestANoticeSignsInAgainBeforeTheSignInGetsTooOld(t *testing.T) {
	t.Parallel()
	d := deploy(t, hosted.ModeToken)
	ns := d.newTenant(t)
	alice := ns.newPerson("alice", "approver")
	gate := ns.park("job", testenv.GatedStep)
	alice.SignInAgeSeconds = int((hosted.DefaultVoteAge/2 + time.Minute).Seconds())
	alice.register(t)
	s := ns.enter(alice)

	toGate := parseURL(t, s.get(ns.path("approvals/"+gate.Name)).Header.Get("Location"))
	must.Equal(t, toGate.Path, "/sign-in")
	must.Equal(t, toGate.Query().Get("next"), ns.path("#/approvals/"+gate.Name))
	// To look at a run needs no recent sign-in, and this one is still good for a vote.
	must.Equal(t, s.get(ns.path("runs/"+gate.Spec.Run)).Header.Get("Location"), ns.url("#/runs/"+gate.Spec.Run))
	expect(t, s.post(ns.path("actions/approvals/"+gate.Name), approve), http.StatusOK)
}
