package console

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/renameio/v2"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const (
	// headerReplica has the proxy send a request to the replica with that number.
	headerReplica = "Test-Replica"
	// startOfToken is how each of the issuer's ID tokens begins.
	startOfToken = "eyJhbGci"
)

// replicas are the headers that pin a request to each replica.
var replicas = []string{headerReplica + ": 0", headerReplica + ": 1"}

// deployment is two processes of the hosted console, behind a proxy that ends TLS and takes them in turns.
type deployment struct {
	URL  string
	mode hosted.Mode

	backends []*httputil.ReverseProxy
	requests atomic.Int64
	logs     []string
}

// running has the deployments by their flags. Tests that ask for the same flags share one.
var running = struct {
	sync.Mutex
	deployments map[string]*deployment
}{deployments: map[string]*deployment{}}

// deploy returns a deployment that runs until the last test has ended. The flags override the usual ones.
func deploy(t *testing.T, mode hosted.Mode, flags ...string) *deployment {
	t.Helper()
	needIssuer(t)
	running.Lock()
	defer running.Unlock()
	key := fmt.Sprint(mode, flags)
	if running.deployments[key] == nil {
		running.deployments[key] = startDeployment(t, mode, flags)
	}
	d := running.deployments[key]
	t.Cleanup(func() { d.checkLogs(t) })
	return d
}

// inBothModes runs a subtest for each mode, side by side.
func inBothModes(t *testing.T, test func(*testing.T, *deployment)) {
	t.Helper()
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(t, deploy(t, mode))
		})
	}
}

var modes = []hosted.Mode{hosted.ModeToken, hosted.ModeVouch}

func startDeployment(t *testing.T, mode hosted.Mode, flags []string) *deployment {
	t.Helper()
	d := &deployment{mode: mode}
	d.URL = serveTLS(d).URL
	kubeconfig, err := installConsole()
	must.Succeed(t, err)
	addresses, err := devcluster.FreeAddresses(len(replicas))
	must.Succeed(t, err)
	for _, address := range addresses {
		name := "console-" + string(mode) + "-" + strings.ReplaceAll(address, ":", "-")
		command := []string{
			"sop-operator", "console", "--kubeconfig", kubeconfig, "--url", d.URL, "--listen", address,
			"--mode", string(mode), "--issuer", issuerURL, "--issuer-ca-file", caFile(), "--scopes", "email,groups",
		}
		_, err := testenv.Plane.Run(name, slices.Concat(command, clientFlags(t, mode), flags)...)
		must.Succeed(t, err)
		d.logs = append(d.logs, filepath.Join(testenv.Scratch, "state", "logs", name+".log"))

		backend := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		// A browser that leaves a page breaks its requests off.
		backend.ErrorLog = log.New(io.Discard, "", 0)
		d.backends = append(d.backends, backend)
	}
	for _, replica := range replicas {
		must.Eventually(t, func() error {
			return newVisitor(t).send(http.MethodGet, d.URL+"/readyz", "", replica).HasStatus(http.StatusOK)
		})
	}
	return d
}

// clientFlags gives a console that vouches a client whose tokens the API server would refuse.
func clientFlags(t *testing.T, mode hosted.Mode) []string {
	t.Helper()
	if mode == hosted.ModeVouch {
		return []string{"--client-id", untrustedApp.ID}
	}
	secret := filepath.Join(testenv.Scratch, "client-secret")
	must.Succeed(t, renameio.WriteFile(secret, []byte(trustedApp.Secret+"\n"), 0o600))
	return []string{"--client-id", trustedApp.ID, "--client-secret-file", secret}
}

func (d *deployment) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	replica, err := strconv.Atoi(r.Header.Get(headerReplica))
	if err != nil {
		replica = int(d.requests.Add(1)) % len(d.backends)
	}
	d.backends[replica].ServeHTTP(w, r)
}

// checkLogs fails a test if a replica has crashed, has had a data race, or has logged a token.
func (d *deployment) checkLogs(t *testing.T) {
	t.Helper()
	for _, path := range d.logs {
		text, err := os.ReadFile(path)
		must.Succeed(t, err)
		for _, sign := range []string{" exited: ", "panic", "DATA RACE", startOfToken} {
			if strings.Contains(string(text), sign) {
				t.Errorf("%s has %q", path, sign)
			}
		}
	}
}
