//go:build e2e

package e2e

import "strings"

const (
	console = "sop-operator-console"
	// The issuer is a port of the console's own Pod on which nothing listens.
	consoleValues = "console.enabled=true,console.url=https://sop.example.com," +
		"console.oidc.issuer=https://localhost:5556,console.oidc.clientID=sop"
	fetch = "kubectl -n default exec sop-e2e-peer -- wget -qO- "
)

// serveConsole turns the console on, and then changes its mode. It must be ready although its issuer is down.
func (l life) serveConsole() {
	for _, mode := range []string{"console.mode=token", "console.mode=vouch,console.vouchNamespaces={" + team + "}"} {
		l.helm("upgrade", "--reuse-values --wait --set "+consoleValues+","+mode)
		l.run("kubectl -n %s rollout status deployment/%s --timeout=%s", system, console, patience)
		l.equal(l.run("kubectl -n %s get deployment %s -o jsonpath={.status.readyReplicas}", system, console), "2")
		l.await("<html", fetch+"http://%s.%s.svc/", console, system)
		for _, address := range l.consoleAddresses() {
			l.contain(l.run(fetch+"http://%s:8080/", address), "<html")
			l.refuse("401", fetch+"http://%s:8080/views/", address)
		}
	}
	l.contain(l.run("kubectl -n %s get deployment sop-operator -o jsonpath={..args}", system),
		"--console-url=https://sop.example.com")
}

// consoleAddresses waits until the console has only its two new Pods, and returns their addresses.
func (l life) consoleAddresses() []string {
	l.t.Helper()
	const pods = "kubectl -n " + system + " get pods -l app.kubernetes.io/component=console "
	l.await("count=2", pods+"-o go-template=count={{.items|len}}")
	return strings.Fields(l.run(pods + "-o jsonpath={.items[*].status.podIP}"))
}
