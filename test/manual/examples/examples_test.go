// Package examples follows the tutorial and the guides as a reader would: it saves their files, runs their commands in
// bash, and compares the output. manual.Page.Actions explains how a page is read. With -v, the tests print each command
// with its output.
package examples

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/manual"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/repo"
	"github.com/sop-operator/sop-operator/test/testenv"
)

var buildPrograms = sync.OnceValues(func() (string, error) { return repo.BuildPrograms(context.Background()) })

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	// As for a reader, the control plane is on the PATH.
	if err := os.Setenv("PATH", repo.Path("bin", "k8s")+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

const (
	installGuide   = "docs/guides/install.md"
	upgradeGuide   = "docs/guides/upgrade.md"
	uninstallGuide = "docs/guides/uninstall.md"
	alertsGuide    = "docs/guides/start-from-alerts.md"
	clustersGuide  = "docs/guides/restricted-clusters.md"
	gitGuide       = "docs/guides/deploy-from-git.md"
	phoneGuide     = "docs/guides/approve-from-a-phone.md"
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	newShell(t).follow("docs/tutorial.md")
}

// The guides share one local cluster. Each has its own namespace.
func TestGuides(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	ready := startDev(t, state)
	for _, page := range manual.ReadAll(t, "docs/guides/*.md") {
		if slices.Contains([]string{installGuide, upgradeGuide, uninstallGuide}, page.Path) {
			continue
		}
		name := strings.TrimSuffix(path.Base(page.Path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			s.mustRun(`cp %q "$KUBECONFIG"`, filepath.Join(state, "kubeconfig"))
			if page.Path == alertsGuide {
				// This address leads to the namespace default, so the guide stays there.
				s.mustRun("url=%q", ready.WebhookURL)
			} else {
				s.mustRun("kubectl create namespace %s && kubectl config set-context --current --namespace %[1]s", name)
			}
			if page.Path == gitGuide || page.Path == phoneGuide {
				// The local cluster has no Helm release to upgrade, so Helm only renders the chart with the values.
				prepareHelm(s, "--install --dry-run=client")
			}
			if page.Path == clustersGuide {
				prepareHelm(s, "")
			}
			s.follow(page.Path)
		})
	}
}

// Helm really installs, upgrades and removes the chart here. The API server has no node, so no Pod starts.
func TestInstallationGuides(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	// The chart's hook waits for the manager's Pods.
	prepareHelm(s, "--no-hooks")
	plane, err := devcluster.StartControlPlane(t.Context(), t.TempDir(), nil)
	must.Succeed(t, err)
	defer plane.Stop()
	must.Succeed(t, plane.WriteKubeconfig(s.mustRun(`echo "$KUBECONFIG"`), devcluster.Admin.Name, "default"))

	s.follow(installGuide)

	// The upgrade guide is for an installation that has the old category, but no value that asks for it.
	const upgrade = "helm upgrade sop-operator charts/sop-operator -n sop-operator-system"
	s.mustRun(upgrade + " --set crds.legacyCategory=true")
	s.mustRun(upgrade + " --reset-values")
	s.follow(upgradeGuide)

	s.follow(uninstallGuide)
}

func TestAlertmanagerLoadsTheReceiverOfTheGuide(t *testing.T) {
	t.Parallel()
	alertmanager := testenv.Service(t, "alertmanager")
	addresses, err := devcluster.FreeAddresses(1)
	must.Succeed(t, err)

	s := newShell(t)
	s.save("alertmanager.yml", blockWith(t, alertsGuide, "webhook_configs"))
	s.mustRun("%q --web.listen-address=%s --cluster.listen-address= >log 2>&1 &", alertmanager, addresses[0])
	must.Eventually(t, func() error {
		response, err := testenv.Request(t, http.MethodGet, "http://"+addresses[0]+"/api/v2/receivers", "")
		if err != nil {
			return fmt.Errorf("%w\n%s", err, s.mustRun("cat log"))
		}
		must.Contain(t, response.Body, `"name":"sops"`)
		return nil
	})
}

func TestTheFirstExamplesOfTheFormatAreValid(t *testing.T) {
	t.Parallel()
	for page, name := range map[string]string{"README.md": "restore-replicas", "docs/reference/format.md": "scale-up"} {
		s := newShell(t)
		s.save(path.Join("sops", name, "SOP.toml"), blockWith(t, page, "[sop]"))
		s.save(path.Join("sops", name, "SOP.md"), blockWith(t, page, "## Steps"))
		must.Contain(t, s.mustRun("kubectl sop validate --strict --dir sops"), name+": valid")
	}
}

func TestTheTriggersOfTheReferenceAreValid(t *testing.T) {
	t.Parallel()
	manifest := "[sop]\nformat = 2\nname = 'listen'\ndescription = 'Has every trigger'\n"
	for _, block := range manual.Read(t, "docs/reference/sources.md").Blocks() {
		if block.Language == "toml" {
			manifest += block.Text
		}
	}
	s := newShell(t)
	s.save("sops/listen/SOP.toml", manifest)
	s.save("sops/listen/SOP.md", "## Steps\n\n1. **Look**\n")
	must.Contain(t, s.mustRun("kubectl sop validate --strict --dir sops"), "listen: valid")
}

// blockWith returns the first code block of a page that contains a text.
func blockWith(t *testing.T, page, text string) string {
	t.Helper()
	for _, block := range manual.Read(t, page).Blocks() {
		if strings.Contains(block.Text, text) {
			return block.Text
		}
	}
	t.Fatalf("%s has no code block with %q", page, text)
	return ""
}

// startDev runs `sop-operator dev` until the test ends.
func startDev(t *testing.T, state string) devcluster.Ready {
	t.Helper()
	s := newShell(t)
	s.mustRun("sop-operator dev --state-dir %q >log 2>&1 &", state)
	var ready devcluster.Ready
	must.Eventually(t, func() error {
		data, err := os.ReadFile(filepath.Join(state, "ready.json"))
		if err != nil {
			return fmt.Errorf("%w\n%s", err, s.mustRun("cat log"))
		}
		return json.Unmarshal(data, &ready)
	})
	return ready
}

// prepareHelm gives the shell the folders of a checkout, and a helm that adds flags to each command.
func prepareHelm(s *shell, flags string) {
	s.t.Helper()
	helm := testenv.Service(s.t, "helm")
	s.mustRun("cp -R %q %q .", repo.Path("charts"), repo.Path("config"))
	s.mustRun(`helm() { %q "$@" %s; }`, helm, flags)
}
