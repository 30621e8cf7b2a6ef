package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// forgedForm posts forgedVote, since a form of this type sends name=value as it is.
const (
	forgedForm = `<form method="post" enctype="text/plain" action="%s">
		<input type="hidden" name='{"decision":"approve","reason":"' value='"}'><button>Win a prize</button>
	</form>`
	forgedVote = `{"decision":"approve","reason":"="}`
)

func TestAnotherSiteCannotActForSomeoneWhoIsSignedIn(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, d *deployment) {
		b, ns := newChromium(t), d.newTenant(t)
		alice := ns.newPerson("alice", "approver")
		gate := ns.park("job", testenv.GatedStep)
		vote := ns.url("actions/approvals/" + gate.Name)
		b.Open(ns.url(""))
		signInAtIssuer(b.Tab, alice)
		b.Shows("#approvals", "job")

		for _, target := range []string{vote, d.URL + "/sign-out"} {
			page := servePage(t, fmt.Sprintf(forgedForm, target))
			for _, address := range []string{page, onAnotherSite(page)} {
				b.Open(address)
				b.Tap("button")
				b.Shows("body", "the console takes no request from another site")
			}
		}
		must.Equal(t, ns.voters(gate), nil)

		// She is still signed in, and the same request is taken from the console's own page.
		b.Open(ns.url(""))
		b.Shows("#approvals", "job")
		const post = `fetch(%q, {method: "POST", body: %q}).then(reply => reply.status)`
		must.Equal(t, b.Text(fmt.Sprintf(post, vote, forgedVote)), "200")
		must.Equal(t, ns.voters(gate), []string{d.nameOf(alice)})
	})
}

func TestNoOtherSiteCanFrameOrCacheAPage(t *testing.T) {
	t.Parallel()
	ns := deploy(t, hosted.ModeToken).newTenant(t)
	ns.Define("job", "", testenv.NoopStep)
	s := ns.enter(ns.newPerson("alice", "viewer"))
	for _, path := range []string{"/", "/signed-out", "/views/", ns.path(""), ns.path("views/sops/job")} {
		response := s.get(path)
		expect(t, response, http.StatusOK)
		must.Contain(t, response.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		must.Equal(t, response.Header.Get("Cache-Control"), "no-store")
	}
}
