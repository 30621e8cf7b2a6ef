package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const logIsAtItsEnd = `(log => log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2)` +
	`(document.querySelector(".log"))`

func TestALogIsFollowedUnlessTheReaderScrollsUp(t *testing.T) {
	t.Parallel()
	b, ns, flags := newBrowser(t), testenv.NewNamespace(t), t.TempDir()
	ns.Grant("logs", "alice")
	ns.Define("job", "", testenv.ShellStep(fmt.Sprintf(`part() { seq -f "$1 %%g" $2 >&2; }
		await() { until test -e %s/$1; do sleep 0.1; done; }
		part first 100; await second; part second 100; await third; part third 100; await last; part last 2000`,
		flags)))
	raise := func(flag string) { must.Succeed(t, os.WriteFile(filepath.Join(flags, flag), nil, 0o600)) }
	run := ns.Start("job", "")
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + run + "?log=1")
	b.shows(".log", "first 100")
	b.until(logIsAtItsEnd)
	raise("second")
	b.shows(".log", "second 100")
	b.until(logIsAtItsEnd)

	b.text(`document.querySelector(".log").scrollTo(0, 40)`)
	raise("third")
	b.shows(".log", "third 100")
	must.Equal(t, b.text(`document.querySelector(".log").scrollTop`), "40")

	// The lines that are being read stay, although they are no longer among the last.
	raise("last")
	b.shows("#phase", "Completed")
	b.shows("#attempt-1", "only the end of the log")
	b.shows(".log", "first 3\n")
	b.text(`document.querySelector(".log").scrollTo(0, 1e6)`)
	b.shows(".log", "last 2000")
	b.until(logIsAtItsEnd)
}

func TestALargeLogKeepsItsEndAndItsColours(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	ns.Grant("logs", "alice")
	ns.Define("job", "", testenv.ShellStep(`seq -f '%03000g' 500 >&2
		printf '\n\033[32mpassed\033[0m \033[1;31m<b>failed</b>\033[m \033[2Jthe end\n' >&2; exit 1`))
	run := ns.Start("job", "")
	ns.AwaitPhase(run, v1alpha1.RunFailed)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.visit("#/runs/" + run + "?log=1")
	b.shows(".log", `passed <b>failed</b> \u001b[2Jthe end`)
	b.shows("#attempt-1", "only the end of the log")
	b.shows(".log .ansi-red.ansi-bold", "<b>failed</b>")
	colours := `new Set([...document.querySelectorAll(".log, .log span")].map(e => getComputedStyle(e).color)).size`
	must.Equal(t, b.text(colours), "3")
	b.until(logIsAtItsEnd)
	b.shows(".error .ansi-green", "passed")
	b.do(chromedp.EmulateViewport(phoneWidth, 800))
	b.until(logIsAtItsEnd)
	b.picture("run-log")
}
