package browser

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// preferences keep Firefox off the network. Without DNS it still finds localhost.
const preferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.update.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
`

// NewFirefox starts a Firefox. WebDriver cannot name the certificates to accept, so it accepts every one.
func NewFirefox(t *testing.T) *Tab {
	t.Helper()
	program := testenv.Service(t, "firefox")
	profile := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))

	cmd := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = append(os.Environ(), "HOME="+profile)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must.Succeed(t, cmd.Start())
	t.Cleanup(func() {
		// Its children end with it, so that none writes to the profile while that is removed.
		must.Succeed(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait() // It was killed.
	})

	tab := &Tab{t: t, ctx: t.Context(), driver: newBiDi(t, awaitAddress(t, profile))}
	tab.Resize(Desktop)
	return tab
}

// awaitAddress returns where Firefox listens, once it has written that into its profile.
func awaitAddress(t *testing.T, profile string) string {
	t.Helper()
	var server struct {
		Host string `json:"ws_host"`
		Port int    `json:"ws_port"`
	}
	must.Eventually(t, func() error {
		data, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if err != nil {
			return fmt.Errorf("the browser does not listen: %w", err)
		}
		return json.Unmarshal(data, &server)
	})
	return net.JoinHostPort(server.Host, strconv.Itoa(server.Port))
}
