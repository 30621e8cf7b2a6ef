package upgrade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/repo"
)

const (
	consoleName    = "sop-operator-console"
	consoleAccount = devcluster.OperatorNamespace + ":" + consoleName
	optIn          = "create rolebinding " + consoleName + " --clusterrole " + consoleName +
		" --serviceaccount " + consoleAccount
)

// kubectl runs a command, which it splits at spaces.
func (c emptyCluster) kubectl(user, command string) (string, error) {
	return c.try(user, "kubectl", strings.Fields(command)...)
}

func (c emptyCluster) asAdmin(command string) string {
	c.t.Helper()
	output, err := c.kubectl("admin", command)
	must.Succeed(c.t, err)
	return output
}

// awaitConsoleRights takes the answer, yes or no, for each right.
func (c emptyCluster) awaitConsoleRights(answers map[string]string) {
	c.t.Helper()
	for right, want := range answers {
		must.Eventually(c.t, func() error {
			// It exits with 1 for no.
			output, _ := c.kubectl("admin", "auth can-i --as system:serviceaccount:"+consoleAccount+" "+right)
			// A warning may come before the answer, and a reason after it.
			if !strings.Contains("\n"+output, "\n"+want) {
				return fmt.Errorf("may the console %s? Got %q, want %s", right, output, want)
			}
			return nil
		})
	}
}

func TestTheChartGivesTheConsoleOnlyTheRightsOfItsMode(t *testing.T) {
	t.Parallel()
	c := startEmptyCluster(t)
	chart := repo.Path("charts", "sop-operator")
	for _, namespace := range []string{"listed", "own"} {
		c.asAdmin("create namespace " + namespace)
	}
	c.runHelm("install", firstRelease.Path("chart"), "--create-namespace")

	notes := c.runHelm("upgrade", chart, "--reuse-values",
		"--set", "console.enabled=true,console.url=https://sop.example.com,networkPolicy.enabled=true",
		"--set", "console.oidc.issuer=https://id.example.com,console.oidc.clientID=sop",
		"--set", "console.oidc.clientSecret.name=client,console.oidc.ca.name=ca",
		"--set", "console.ingress.enabled=true,console.ingress.tls.secretName=tls,console.ingress.annotations.a=b")
	must.Contain(t, notes, "https://sop.example.com/callback", "The API server must accept")
	must.Contain(t, c.asAdmin("get ingress -A -o jsonpath={..annotations}"), `"a":"b"`)
	c.awaitConsoleRights(map[string]string{
		"watch sopruns -A":                     "yes",
		"create leases -n sop-operator-system": "yes",
		"create leases -n listed":              "no",
		"patch sopapprovals -n listed":         "no",
		"create subjectaccessreviews -A":       "no",
		"get secrets -n sop-operator-system":   "no",
		"impersonate users -A":                 "no",
	})

	notes = c.runHelm("upgrade", chart, "--reuse-values", "--set", "console.mode=vouch,console.vouchNamespaces={listed}")
	must.Contain(t, notes, "create rolebinding "+consoleName, "--serviceaccount="+consoleAccount)
	c.awaitConsoleRights(map[string]string{
		"patch sopapprovals -n listed":               "yes",
		"create subjectaccessreviews -A":             "yes",
		"watch rolebindings/sop-operator-console -A": "yes",
		"list rolebindings -A":                       "no",
		"list sopruns -n own":                        "no",
		"create sops -n listed":                      "no",
		"get secrets -n listed":                      "no",
		"impersonate users -A":                       "no",
	})

	// The right to make bindings is part of the built-in role admin, which only a controller manager fills.
	c.asAdmin("-n own create role binder --verb create --resource rolebindings")
	c.asAdmin("-n own create rolebinding binder --role binder --user alice")
	_, err := c.kubectl("alice", "-n own "+optIn)
	must.Refuse(t, err, "forbidden")
	c.asAdmin("-n own create rolebinding admins --clusterrole sop-operator-admin --user alice")
	must.Eventually(t, func() error {
		_, err := c.kubectl("alice", "-n own "+optIn)
		return err
	})
	c.awaitConsoleRights(map[string]string{"patch sopapprovals -n own": "yes"})

	c.runHelm("upgrade", chart, "--reuse-values", "--set", "console.enabled=false")
	c.awaitConsoleRights(map[string]string{
		"patch sopapprovals -n own":    "no",
		"patch sopapprovals -n listed": "no",
	})
}
