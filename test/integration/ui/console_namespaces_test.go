package ui

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/ui/console"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/scripted"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// hostedPages serves the pages of the hosted console as if alice had signed in.
type hostedPages struct {
	url          string
	hasOldSignIn atomic.Bool
}

func serveHostedPages(t *testing.T, namespaces ...string) *hostedPages {
	t.Helper()
	own, err := userclient.New(testenv.Plane.Config(devcluster.Admin.Name), "")
	must.Succeed(t, err)
	pages, hub, routes := &hostedPages{}, console.NewHub(t.Context(), own), http.NewServeMux()
	account := func() console.Account {
		signedIn := console.Account{Name: "alice@example.com"}
		if pages.hasOldSignIn.Load() {
			signedIn.VoteRefusal = errors.New("your sign-in is too old")
		}
		return signedIn
	}
	console.RegisterFiles(routes)
	var clients []*userclient.Client
	for _, namespace := range namespaces {
		c, err := userclient.New(testenv.Plane.Config("alice"), namespace)
		must.Succeed(t, err)
		clients = append(clients, c)
		path := console.PathOf(namespace)
		routes.HandleFunc("GET "+path+"{$}", console.ServePage)
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			http.StripPrefix(strings.TrimSuffix(path, "/"), hub.Namespace(account(), c)).ServeHTTP(w, r)
		})
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { hub.All(account(), clients).ServeHTTP(w, r) })
	pages.url = scripted.Serve(t, console.WithSecurityHeaders(routes).ServeHTTP)
	return pages
}

func TestTheInboxAndTheOverviewCoverSeveralNamespaces(t *testing.T) {
	t.Parallel()
	b, shop, bank := newBrowser(t), testenv.NewNamespace(t), testenv.NewNamespace(t)
	bank.Configure(testenv.ProdPolicy("bob", "quorum: 1"))
	shop.Configure(testenv.ProdPolicy("alice", "quorum: 1"))
	// The two namespaces have the same names for everything.
	for _, ns := range []testenv.Namespace{bank, shop} {
		ns.Define("deploy", "", stepUnderProd)
		ns.Define("backup", "", failingStep)
		ns.CreateNamed(ns.NewRun("deploy", ""), "release")
		ns.AwaitGate("release")
		ns.AwaitPhase(ns.Start("backup", "{}"), v1alpha1.RunFailed)
	}
	b.open(serveHostedPages(t, bank.Name, shop.Name).url)
	b.shows("#approvals", "1 approval", shop.Name)
	b.shows("#for-others", bank.Name, "You are not among those")
	b.shows(".side", "2", "alice@example.com", "Sign out")
	b.shows("#namespaces", bank.Name, shop.Name)
	b.picture("all-inbox")

	b.press(`.side a[href="#/overview"]`)
	b.shows("#failing", bank.Name, shop.Name)
	b.picture("all-overview")
	b.press(`#failing a[href*="` + shop.Name + `"]`)
	b.shows("h1", "1 run")
	b.shows("#selected", shop.Name)

	b.do(chromedp.EmulateViewport(390, 844))
	b.press(`.side a[href="#/"]`)
	b.press("#approvals a")
	b.shows("#open-account", shop.Name)
	b.offers("approve deny")
	b.until(`document.querySelector(".side").offsetHeight < 120`)
	b.press("#open-account")
	b.shows("#account", "All namespaces", "alice@example.com", "Sign out")
	b.picture("account-menu")
	b.press(`#account a[href="/"]`)
	b.shows("#for-others", bank.Name)

	b.open(serveHostedPages(t).url)
	b.shows("main", "No namespace is open to you")
}

func TestAnOldSignInPausesAnAnswerAndKeepsItsText(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Define("job", "", testenv.GatedStep)
	run := ns.Start("job", "")
	pages := serveHostedPages(t, ns.Name)
	b.open(pages.url + console.PathOf(ns.Name) + "#/approvals/" + ns.AwaitGate(run).Name)
	b.fill("#answer [name=reason]", "Typed before")

	pages.hasOldSignIn.Store(true)
	b.shows(".head + #old-sign-in", "Your sign-in is too old", "Sign in again")
	b.offers("")
	b.picture("gate-old-sign-in")

	pages.hasOldSignIn.Store(false)
	b.offers("approve deny")
	b.press("[value=approve]")
	must.Equal(t, ns.AwaitPhase(run, v1alpha1.RunCompleted).Status.Ledger[0].Reason, "Typed before")
}
