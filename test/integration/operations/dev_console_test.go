package operations

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/browser"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestDevServesTheConsoleToItsUsers(t *testing.T) {
	t.Parallel()
	dir, tree := t.TempDir(), t.TempDir()
	writeSOP(t, tree, "job", testenv.GatedStep)
	dev := startDev(t, dir, "--sops-dir", tree, "--user", "alice:sre", "--user", "bob")
	dev.managerAfter(0)
	var ready devcluster.Ready
	data, err := os.ReadFile(filepath.Join(dir, "ready.json"))
	must.Succeed(t, errors.Join(err, json.Unmarshal(data, &ready)))
	run := dev.kubectl("users/bob.kubeconfig", "sop", "run", "job")

	b := browser.NewChromium(t)
	b.Open(ready.ConsoleURL)
	b.Shows("body", "Who are you?", "alice (sre)", "bob")
	b.Picture("dev-sign-in")
	b.Press(`a[href*="code=alice"]`)
	b.Shows("#signed-in", "alice")
	b.Press(`a[href$="#/approvals/` + run + `-0"]`)
	b.Press(`button[value=approve]`)

	dev.kubectl("kubeconfig", "wait", "--for=condition=Succeeded", "--timeout=90s", "soprun/"+run)
	must.Equal(t, dev.kubectl("kubeconfig", "get", "soprun", run, "-o", "jsonpath={.status.ledger[*].by}"), "alice")
	b.Press("#sign-out")
	b.Shows("body", "You are signed out")
}
