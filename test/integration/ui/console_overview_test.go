package ui

import (
	"fmt"
	neturl "net/url"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// zoneAtHour returns a time zone in which it is now that hour of the day.
func zoneAtHour(hour int) string {
	ahead := (hour-time.Now().UTC().Hour()+36)%24 - 12
	// These names have the opposite sign.
	return fmt.Sprintf("Etc/GMT%+d", -ahead)
}

// failingStep fails unless the payload has a volume.
const failingStep = testenv.NoopStep + "- with: {volume = '{{trigger.volume}}'}\n"

func TestTheOverviewLeadsToTheRunsBehindItsCharts(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Configure(testenv.ProdPolicy("alice", "quorum: 1"))
	ns.Define("report", "max_concurrent = 8", testenv.NoopStep)
	ns.Define("backup", "max_concurrent = 8", failingStep)
	ns.Define("resize", "max_concurrent = 8", failingStep)
	ns.Define("deploy", "max_concurrent = 8", stepUnderProd)
	ns.Define("chore", "", testenv.PersonStep)
	ns.StartTogether("report", 4)
	ns.StartTogether("backup", 2)
	ns.AwaitPhase(ns.Start("resize", `{"volume": "data"}`), v1alpha1.RunCompleted)
	ns.AwaitPhase(ns.Start("resize", "{}"), v1alpha1.RunFailed)
	gate := ns.AwaitGate(ns.Start("deploy", ""))
	chore := ns.Start("chore", "")
	ns.Freeze("audit", "reason: the auditors are in")
	ns.Freeze("some-day", "from: 2999-06-15T00:00:00Z")
	ns.Freeze("long-ago", "until: 2001-01-01T00:00:00Z")
	held := ns.Start("deploy", "")
	ns.As("alice").Approve(held)
	ns.AwaitFrozen(held)

	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: zoneAtHour(3)})
	must.Succeed(t, err)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.press(`.side a[href="#/overview"]`)
	b.shows("#night", "Tonight, so far", "11 runs", "3 failed", "5 completed", "3 not finished")
	b.shows("#failing li:first-child", "backup", "2 of 2 failed", "volume")
	b.shows("#failing li:last-child", "resize", "1 of 2 failed")
	b.shows("#waits li:first-child", gate.Spec.Run)
	b.shows("#waits li:last-child", chore)
	b.shows("#freezes li:first-child", "audit", "until it is lifted", "Holds now", "The auditors are in")
	b.shows("#freezes", "some-day", "Jun 2999", "Scheduled", held)
	must.Equal(t, b.text(`document.body.innerText.includes("long-ago")`), "false")
	b.picture("overview")

	for _, c := range []struct{ link, heading, shown string }{
		{"#night .all", "11 runs", chore},
		{"#night .badge.bad", "3 runs", "resize"},
		{"#held h3 a", "1 run", held},
		{"#failing a", "2 runs", "backup"},
	} {
		b.visit("#/overview")
		b.press(c.link)
		b.shows("h1", c.heading)
		b.shows("#selected", c.shown)
	}
	b.picture("overview-runs")
	b.press("#selected a")
	b.shows("#phase", "Failed")

	b.visit("#/overview")
	b.shows("#night", "Tonight, so far")
	inHour := b.text(`document.querySelector(".hours a text").textContent`)
	b.click(b.locate(".hours a"), 1)
	b.shows("h1", inHour+" run")

	b.visit("#/overview?zone=" + neturl.QueryEscape(zoneAtHour(13)))
	b.shows("#night", "Last night", "No run started")
	b.visit("#/overview?zone=unknown")
	b.shows("#night", "The last 24 hours", "11 runs")
	b.picture("overview-day")
	b.press("#waits a")
	b.shows(".crumbs", gate.Spec.Run)
}

func TestTheOverviewKnowsASharedFreezeFromItsGates(t *testing.T) {
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Configure(testenv.ProdPolicy("alice", "quorum: 1"))
	ns.Define("deploy", "", stepUnderProd)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.press(`.side a[href="#/overview"]`)
	b.shows("main", "No run has failed", "Nothing waits for a person", "No freeze holds")
	b.picture("overview-empty")

	central := ns
	central.Name = devcluster.OperatorNamespace
	central.Freeze("year-end", "{shared: true, reason: closing the books}")
	ns.Start("deploy", "")
	b.shows("#freezes li", "shared", "year-end", "Closing the books", "Holds now")
}
