//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	system, team, doomed = "sop-operator-system", "sop-e2e", "sop-e2e-doomed"
	other                = "sop-e2e-other"
	data                 = "test/e2e/testdata/"
	peerLog              = "kubectl -n default logs sop-e2e-peer"
	bundle               = "kubectl get validatingwebhookconfiguration sop-operator -o jsonpath={.webhooks[0].clientConfig.caBundle}"
)

// life is one installation. Each stage needs those before it.
type life struct {
	shell
	repository, tag string
}

func newLife(t testing.TB) life {
	image := os.Getenv("IMAGE")
	colon := strings.LastIndexByte(image, ':')
	if colon < 0 {
		t.Fatal("IMAGE must be the operator's image, with its tag")
	}
	l := life{newShell(t), image[:colon], image[colon+1:]}
	if found := l.run("kubectl get crd/sops.sop-operator.io namespace/%s --ignore-not-found -o name", system); found != "" {
		t.Fatalf("the cluster has %s, which this test would remove", found)
	}
	t.Cleanup(l.removeAll)
	return l
}

func TestTheLifeOfAnInstallation(t *testing.T) {
	l := newLife(t)
	for _, stage := range []struct {
		name string
		do   func(life)
	}{
		{"install and apply at once", life.install}, {"run from a webhook", life.runFromWebhook}, {"use the node", life.useNode},
		{"take Pods from a pool", life.usePool},
		{"ask the archive", life.askArchive},
		{"lose the leader", life.loseLeader}, {"upgrade with a run parked", life.upgrade}, {"share the cluster", life.share},
		{"back up and restore the archive", life.restoreArchive},
		{"serve the console", life.serveConsole},
		{"fit a restricted cluster", life.fitRestrictedCluster},
		{"delete a namespace with the operator and the archive down", life.deleteNamespace},
		{"uninstall", life.uninstall}, {"install with kustomize", life.kustomize},
	} {
		if !t.Run(stage.name, func(t *testing.T) { stage.do(life{shell{t}, l.repository, l.tag}) }) {
			l.report()
			return
		}
	}
}

func (l life) helm(verb, flags string) {
	l.t.Helper()
	l.run("helm %s sop-operator charts/sop-operator -n %s --timeout 3m --set-string image.repository=%s,image.tag=%s %s", verb, system, l.repository, l.tag, flags)
}

func (l life) install() {
	for _, name := range []string{system, team, doomed} {
		l.namespace(name)
	}
	l.run("kubectl -n default apply -f %speer.yaml", data)
	l.run("kubectl -n %s create configmap sops --from-file %shello.SOP.toml", system, data)
	l.provideVolume(system, archive, onlyRootWrites)
	l.helm("install", "--set archive.enabled=true --set sops.namespace="+team+",sops.configMap.name=sops,sops.configMap.folders={hello},audit.url=http://sop-e2e-peer.default.svc/cgi-bin/log")
	l.run("kubectl -n %s apply -f %steam.yaml", team, data)

	l.await("True", "kubectl -n %s get sops hello -o jsonpath={.status.conditions[?(@.type==\"Synced\")].status}", team)
	l.run("kubectl -n %s rollout status deployment/sop-operator", system)
	l.await(os.Getenv("VERSION"), "kubectl -n %s exec deployment/sop-operator -- /usr/local/bin/sop-operator version", system)
	l.run("kubectl -n %s create rolebinding viewers --clusterrole=view --user=viewer", team)
	l.run("kubectl -n %s create rolebinding editors --clusterrole=edit --user=editor", team)
	for right, want := range map[string]string{
		"list sopruns --as viewer": "yes", "create sopruns --as viewer": "no", "create sopruns --as editor": "yes",
		"patch sopapprovals --as editor": "no", "create sops --as editor": "no", "get secrets --as system:serviceaccount:" + system + ":sop-operator": "no",
	} {
		got, _ := l.try("", "kubectl -n %s auth can-i %s", team, right) // It exits with 1 for no.
		l.equal(right+" "+got, right+" "+want)
	}
}

// park sends a webhook from a Pod, and returns its run once that waits at its gate.
func (l life) park(namespace, name string, seconds int) string {
	l.t.Helper()
	l.run("kubectl -n %s wait sops/change --for=condition=Listening --timeout=%s", namespace, patience)
	token := l.run(`kubectl -n %s get secret sop-adapter-webhook -o go-template={{.data.token|base64decode}}`, namespace)
	answer := l.await("runs", `kubectl -n default exec sop-e2e-peer -- wget -qO- --header X-Webhook-Secret:%s --header Idempotency-Key:%s --post-data {"name":%[2]q,"seconds":%d} http://sop-adapter-webhook.%s.svc/change`,
		token, name, seconds, namespace)
	run := regexp.MustCompile(`change-[a-z0-9]+`).FindString(answer)
	l.await("Pending", "kubectl -n %s get sopapproval %s-0 -o jsonpath={.status.phase}", namespace, run)
	return run
}

func (l life) approve(run string) {
	l.t.Helper()
	for _, user := range []string{"sre-1", "sre-2"} {
		l.run(`kubectl -n %s patch sopapproval %s-0 --as %s --as-group sre --type merge -p {"spec":{"decision":"approve"}}`, team, run, user)
	}
}

// completes checks that each step was done once.
func (l life) completes(run, name string) {
	l.t.Helper()
	l.await("Completed", "kubectl -n %s get soprun %s -o jsonpath={.status.phase}", team, run)
	l.equal(l.run("kubectl -n %s get soprun %s -o jsonpath={.status.steps[*].status}/{.status.ledger[*].by}", team, run), "Completed Completed/sre-1 sre-2")
	l.equal(fmt.Sprint(strings.Count(l.run("kubectl sop logs -n %s %s", team, run), "user 65532 begins "+name), strings.Count(l.run(peerLog), "changed "+name)), "1 1")
}

func (l life) runFromWebhook() {
	run := l.park(team, "first", 0)
	l.approve(run)
	l.completes(run, "first")
	l.await(`"type":"io.sop-operator.run.ended","subject":"`+run, peerLog)
	l.await(l.run("kubectl -n %s get soprun %s -o jsonpath={.metadata.uid}", team, run), "kubectl -n %s get soprun %s -o jsonpath={.metadata.annotations}", team, run)
	l.await(`sop_operator_runs_total{outcome="Completed",sop="change"`, "kubectl get --raw /api/v1/namespaces/%s/pods/%s:8080/proxy/metrics", system, l.leader())
}

func (l life) useNode() {
	l.run("kubectl -n %s apply -f %snode.yaml", team, data)
	l.run("kubectl -n %s wait sops/read --for=condition=Listening --timeout=%s", team, patience)
	for _, sop := range []string{"write", "small", "absent"} {
		l.run("kubectl sop run -n %s %s", team, sop)
	}
	for sop, want := range map[string]string{"read": "from-a-step", "small": "memory", "absent": "cannot be pulled"} {
		l.await(want, "kubectl -n %s get sopruns -l sop-operator.io/sop=%s -o jsonpath={..content}{..status.message}", team, sop)
	}
	l.await("2 of 2 replicas", "kubectl sop doctor -n %s", team)
}

func (l life) leader() string {
	l.t.Helper()
	pod, _, _ := strings.Cut(l.await("_", "kubectl -n %s get lease sop-operator -o jsonpath={.spec.holderIdentity}", system), "_")
	return pod
}

func (l life) loseLeader() {
	run := l.park(team, "second", 8)
	l.approve(run)
	l.await("Executing", "kubectl -n %s get soprun %s -o jsonpath={.status.reason}", team, run)
	old := l.leader()
	l.run("kubectl -n %s delete pod %s", system, old)
	l.completes(run, "second")
	if l.leader() == old {
		l.t.Fatal("the lease is still the old leader's")
	}
}

// upgrade also narrows the installation to a list of namespaces.
func (l life) upgrade() {
	run, trusted, old := l.park(team, "third", 0), l.run(bundle), l.leader()
	l.helm("upgrade", "--reuse-values --wait --set watchNamespaces={"+team+","+doomed+","+pooled+"}")
	l.run("kubectl -n %s wait pod/%s --for=delete --timeout=%s", system, old, patience)
	l.equal(l.run(bundle), trusted)
	l.approve(run)
	l.completes(run, "third")
	l.await(`"type":"io.sop-operator.run.ended","subject":"`+run, peerLog)
	got, _ := l.try("", "kubectl -n default auth can-i list pods --as system:serviceaccount:%s:sop-operator", system)
	l.equal(got, "no")
	if _, err := l.try("", "kubectl sop doctor -n default"); err == nil || !strings.Contains(err.Error(), "Add default to the chart's watchNamespaces") {
		l.t.Fatalf("in a namespace that is not served, doctor says: %v", err)
	}
}

// share has a second installation serve a namespace of its own, and leave the first one's objects untouched.
func (l life) share() {
	const everything = "kubectl -n " + team + " get sops,sopruns,sopapprovals,deployments -o jsonpath={..resourceVersion}"
	l.namespace(other)
	l.run("kubectl -n %s wait sops --all --for=condition=Ready", team)
	parked := l.park(team, "shared", 0)
	l.run("kubectl -n %s wait sopapproval/%s-0 --for=jsonpath={.status.quorum}=2", team, parked)
	before := l.run(everything)
	l.run("helm install other charts/sop-operator -n %s --set-string image.repository=%s,image.tag=%s --set crds.install=false,replicas=1,watchNamespaces={%[1]s}", other, l.repository, l.tag)
	l.run("kubectl -n %s apply -f %steam.yaml", other, data)
	run := l.park(other, "other", 0)
	l.run("kubectl sop deny -n %s %s --as sre-1 --as-group sre", other, run)
	l.await("Cancelled", "kubectl -n %s get soprun %s -o jsonpath={.status.phase}", other, run)
	// Neither manager may even look into the other's namespace.
	for namespace, account := range map[string]string{team: other + ":sop-operator-other", other: system + ":sop-operator"} {
		got, _ := l.try("", "kubectl -n %s auth can-i list sopruns --as system:serviceaccount:%s", namespace, account)
		l.equal(got, "no")
	}
	l.run("helm uninstall other -n %s", other)
	l.equal(l.run(everything), before)
	l.approve(parked)
	l.completes(parked, "shared")
}

func (l life) deleteNamespace() {
	l.run("kubectl -n %s apply -f %steam.yaml", doomed, data)
	l.park(doomed, "never", 0)
	// This leaves a ticket in the namespace.
	l.run("kubectl sop runs -n %s", doomed)
	l.run("kubectl -n %s scale deployment sop-operator %s --replicas=0", system, archive)
	for _, component := range []string{"manager", "archive"} {
		l.run("kubectl -n %s wait pods -l app.kubernetes.io/component=%s --for=delete --timeout=%s", system, component, patience)
	}
	if _, err := l.try("", "kubectl sop doctor -n %s", team); err == nil || !strings.Contains(err.Error(), "0 of 0 replicas") {
		l.t.Fatalf("with the manager down, doctor says: %v", err)
	}
	l.run("kubectl delete namespace %s --timeout=%s", doomed, patience)
}

func (l life) uninstall() {
	const objects = "kubectl get sops,sopruns,sopapprovals,sopconfigs,sopfreezes,validatingadmissionpolicies,validatingadmissionpolicybindings -A -o name"
	before := l.run(objects)
	l.run("helm uninstall sop-operator -n %s --wait", system)
	l.equal(l.run(objects), before)
	l.equal(l.run("kubectl get validatingwebhookconfiguration/sop-operator mutatingwebhookconfiguration/sop-operator clusterrole/sop-operator-manager --ignore-not-found -o name"), "")
	l.archiveIsGoneButItsData()
	l.removeWaitingJobs()
}

// kustomize takes over what the chart has left.
func (l life) kustomize() {
	manifests := regexp.MustCompile(`(image|value): sop-operator:\S+`).ReplaceAllString(l.run("kubectl kustomize config"), "$1: "+l.repository+":"+l.tag)
	if _, err := l.try(manifests, "kubectl apply --server-side --force-conflicts -f -"); err != nil {
		l.t.Fatal(err)
	}
	l.await("2 of 2 replicas", "kubectl sop doctor -n %s", team)
	run := l.park(team, "fourth", 0)
	l.approve(run)
	l.completes(run, "fourth")
}

func (l life) removeAll() {
	for _, command := range []string{
		"helm uninstall sop-operator --ignore-not-found -n " + system,
		"kubectl delete --ignore-not-found --wait=false -k config",
		"kubectl delete --ignore-not-found --wait=false -f config/archive",
		"kubectl delete --ignore-not-found --wait=false persistentvolumes -l " + volumeLabel,
		"kubectl delete --ignore-not-found --wait=false namespace " + team + " " + doomed + " " + other + " " + pooled,
		"helm uninstall other --ignore-not-found -n " + other,
		deletePolicies("other"),
		"kubectl delete --ignore-not-found --wait=false -n default -f " + data + "peer.yaml",
	} {
		if _, err := l.try("", "%s", command); err != nil {
			l.t.Error(err)
		}
	}
}

// deletePolicies returns the command that removes the admission policies which a release leaves behind.
func deletePolicies(release string) string {
	names := []string{
		"", "operator-only", "approvals", "runs", "metadata", "adapter-leases", "console-sessions", "configs",
		"archive-tickets",
	}
	return "kubectl delete --ignore-not-found validatingadmissionpolicies,validatingadmissionpolicybindings" +
		strings.Join(names, " sop-operator-"+release+"-")
}
