package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// download follows a link to a file. It makes the link itself, so it can also ask for what no page offers.
func (b browser) download(path string) {
	b.t.Helper()
	b.text(fmt.Sprintf(`(link => {
		link.setAttribute("href", %q);
		link.dataset.download = "";
		document.body.append(link);
		link.click();
		link.remove();
	})(document.createElement("a"))`, "downloads/"+path))
}

func TestEvidenceFromTheConsoleCanBeVerified(t *testing.T) {
	b, ns, dir := newBrowser(t), testenv.NewNamespace(t), t.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	must.Succeed(t, err)
	ns.Define("job", "", testenv.GatedStep)
	early := ns.Start("job", "")
	ns.As("alice").Approve(early)
	ns.AwaitPhase(early, v1alpha1.RunCompleted)
	url, _ := startConsole(ns.As("alice"))
	b.open(url)
	b.shows("h1", "Inbox")
	b.download("evidence/" + early)
	b.announces("Nothing was downloaded", "no archive is installed")

	testenv.StartArchive(t, filepath.Join(t.TempDir(), "archive.db"))
	run := ns.Start("job", "")
	url, _ = startConsole(ns)
	b.open(url)
	b.shows("h1", "Inbox")
	b.download("evidence/" + run)
	b.announces("Nothing was downloaded", "it has not ended")
	b.download("evidence/unheard-of")
	b.announces("Nothing was downloaded", "the run unheard-of was not found")

	ns.As("alice").Approve(run)
	ns.AwaitPhase(run, v1alpha1.RunCompleted)
	evidence, keys := filepath.Join(dir, run+".evidence.jsonl"), filepath.Join(dir, "evidence-keys.pem")
	b.visit("#/runs/" + run)
	b.press("#evidence")
	awaitFile(t, evidence)
	b.download("evidence-keys")
	awaitFile(t, keys)
	b.lacks("#notices *")
	ns.Expect(0, testenv.Plugin("verify", evidence, "--key", keys), run)
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	must.Eventually(t, func() error {
		_, err := os.Stat(path)
		return err
	})
}
