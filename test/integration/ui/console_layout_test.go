package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// saveSOP writes an SOP's files into a folder of SOPs.
func saveSOP(t *testing.T, dir, name, header, steps string) {
	t.Helper()
	files := testenv.SOPFiles(name, header, steps)
	must.Succeed(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, name, "SOP.toml"), []byte(files.Manifest), 0o600))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, name, "SOP.md"), []byte(files.Steps), 0o600))
}

func TestAnOldSimulationIsMarked(t *testing.T) {
	t.Parallel()
	b, ns, dir := newBrowser(t), testenv.NewNamespace(t), t.TempDir()
	const calls = "1. **Call**\n- capability: sop.run\n- with: {sop = 'inner'}\n"
	saveSOP(t, dir, "job", "", calls)
	saveSOP(t, dir, "inner", "", testenv.NoopStep)
	url, _ := startConsole(ns, "--dir", dir)
	b.open(url)
	b.visit("#/folder/job")
	simulate := func() {
		t.Helper()
		b.point("#simulate form:not([aria-busy])")
		b.press("#simulate button")
		b.shows(".simulation:not(.old)", "Completed")
		must.Equal(t, b.count(".outdated:empty"), "1")
	}

	simulate()
	saveSOP(t, dir, "job", "", calls+testenv.NoopStep)
	b.shows(".simulation.old .outdated", "This result is old", "the files have changed")
	b.picture("simulation-old")
	simulate()
	saveSOP(t, dir, "inner", "", testenv.GatedStep)
	b.shows(".simulation.old .outdated", "the files have changed")
	simulate()
	b.fill("[name=script]", "steps: {}")
	b.shows(".simulation.old .outdated", "the form has changed")
	simulate()
}

const wideTable = `1. **Compare** - Look the limit up.

   | Environment | Connections | Replication | Maintenance | Responsible | Limit |
   |---|---|---|---|---|--:|
   | production | 1500 | synchronous | Wednesdays | administrators | 250000 |

   - kind: manual
`

func TestARunbookOnAPhone(t *testing.T) {
	t.Parallel()
	b, ns, dir := newBrowser(t), testenv.NewNamespace(t), t.TempDir()
	steps := wideTable + strings.Repeat(testenv.NoopStep, 12)
	ns.Define("job", testenv.Format2, steps)
	saveSOP(t, dir, "job", testenv.Format2, steps)
	run := ns.Start("job", "")
	url, _ := startConsole(ns, "--dir", dir)
	b.open(url)

	for _, view := range []struct{ name, address, action string }{
		{"sop", "#/sops/job", "#start button"},
		{"draft", "#/folder/job", "#simulate button"},
		{"run", "#/runs/" + run, "#cancel summary"},
	} {
		b.do(chromedp.EmulateViewport(phoneWidth, 800))
		b.visit(view.address)
		b.shows(view.action, "")
		b.until(fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().bottom < innerHeight", view.action))
		b.shows("table", "1500")
		b.until(`[...document.querySelectorAll("th, td")].every(cell => {
			const word = document.createRange();
			word.selectNodeContents(cell);
			return word.getClientRects().length == 1;
		})`)
		b.until(`(table => (table.scrollTo(50, 0), table.scrollLeft == 50))(document.querySelector("table"))`)
		b.picture("table-" + view.name)
	}

	b.do(chromedp.EmulateViewport(phoneWidth, 800))
	b.visit("#/runs")
	b.shows("tbody", run, "Needs a person", "waits for a person")
	b.until(`(list => list.scrollWidth == list.clientWidth)(document.querySelector(".table"))`)
}

func TestAGraphShowsWholeLabelsAndSeparateLanes(t *testing.T) {
	t.Parallel()
	const ports = 11
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	var conditions, titles []string
	var rules, targets string
	for i := range ports {
		conditions = append(conditions, fmt.Sprintf(`$.steps.1.alert.labels.kubernetes_cluster_name == "west-%d"`, i))
		titles = append(titles, fmt.Sprintf("Move the WHOLE workload of the cluster to zone %d", i))
		rules += fmt.Sprintf("zone>%s>%d; ", conditions[i], i+2)
		targets += fmt.Sprintf("%d. **%s**\n- capability: noop\n- terminal: true\n", i+2, titles[i])
	}
	rules = strings.TrimSuffix(rules, "; ")
	ns.Define("job", "", testenv.NoopStep+"- switch: "+rules+"\n"+targets)
	url, _ := startConsole(ns)
	b.open(url)
	b.visit("#/sops/job")
	b.point("#graph .exit")

	withoutSpaces := strings.NewReplacer(" ", "")
	labels := b.text(`[...document.querySelectorAll("#graph text")].map(text => text.textContent)`)
	drawn := withoutSpaces.Replace(labels)
	for i := range ports {
		must.Contain(t, drawn, withoutSpaces.Replace(conditions[i]), withoutSpaces.Replace(titles[i]))
	}
	b.until(`[...document.querySelectorAll("#graph text")].every(text => {
		const label = text.getBBox(), box = text.parentNode.querySelector("rect").getBBox();
		return label.x >= 0 && label.x + label.width <= box.width && label.y + label.height <= box.height;
	})`)
	// Two arrows that run along one line must end at one place.
	b.until(`(arrows => arrows.every(a => arrows.every(b =>
		a.end == b.end || a.x != b.x || a.bottom < b.y || b.bottom < a.y)))(
		[...document.querySelectorAll("#graph .arrow")].map(arrow => {
			const {x, y, width, height} = arrow.getBBox();
			return {x: x + width, y, bottom: y + height, end: arrow.getPointAtLength(1e6).y};
		}))`)
	b.picture("graph")
}

func TestBackAndForwardReturnToThePlace(t *testing.T) {
	t.Parallel()
	b, ns := newBrowser(t), testenv.NewNamespace(t)
	for i := range 30 {
		ns.Define(fmt.Sprintf("job-%02d", i), "", strings.Repeat(testenv.NoopStep, 20))
	}
	url, _ := startConsole(ns)
	b.open(url)
	b.press(`.side a[href="#/sops"]`)
	const link = `a[href="#/sops/job-29"]`
	b.point(link)
	b.text("scrollTo(0, 1500)")
	b.do(chromedp.KeyEvent("\r"))
	b.shows("h1", "job-29")
	must.Equal(t, b.text("scrollY"), "0")
	b.text("scrollTo(0, 300)")

	b.text("history.back()")
	b.until(fmt.Sprintf("scrollY == 1500 && document.activeElement.matches(%q)", link))
	b.text("history.forward()")
	b.shows("h1", "job-29")
	must.Equal(t, b.text("scrollY"), "300")
	b.do(chromedp.Reload())
	b.shows("h1", "job-29")
	must.Equal(t, b.text("scrollY"), "300")

	// A link opens a view at its top, also one that has been seen before.
	b.press(`.side a[href="#/sops"]`)
	b.shows("h1", "SOPs")
	must.Equal(t, b.text("scrollY"), "0")
}
