package changes

import (
	"encoding/base64"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const makeFast = `{kind: cm, name: a, patch: {data: {mode: fast}}}`

func TestAVoteHoldsForTheDifferenceThatItWasShown(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	run := start(ns, k8sStep(v1alpha1.CapabilityK8sPatch, makeFast, asDeployer...))
	gate := awaitRevision(ns, run, 0)
	must.Contain(t, gate.Spec.Preview, "ConfigMap "+ns.Name+"/a is changed", "\n-  mode: slow\n+  mode: fast\n")
	must.Contain(t, ns.Run(run).Status.Gates[0].PreviewDigest, "sha256:")
	for _, command := range [][]string{testenv.Plugin("pending", run), testenv.Plugin("status", run), {"describe", "sopapproval", gate.Name}} {
		ns.As("alice").Expect(0, command, "-  mode: slow", "+  mode: fast")
	}
	must.Refuse(t, ns.As("alice").PatchApproval(gate.Name, `"preview":"nothing changes"`))

	setKey(ns, "a", "mode", "off")
	approve(ns, gate)
	gate = awaitRevision(ns, run, 1)
	must.Equal(t, modes(ns), "a=off b=slow c=slow")
	must.Equal(t, gate.Spec.Cause, v1alpha1.CausePreviewChanged)
	must.Contain(t, gate.Spec.Preview, "\n-  mode: \"off\"\n+  mode: fast\n")
	must.Contain(t, gate.Spec.PreviewChange, "\nwas: -  mode: slow\nnow: -  mode: \"off\"")

	// Another field is no part of the difference.
	setKey(ns, "a", "owner", "bob")
	approve(ns, gate)
	done := ns.AwaitPhase(run, v1alpha1.RunCompleted)
	must.Equal(t, modes(ns), "a=fast b=slow c=slow")
	must.Equal(t, testenv.Ledger(done), "alice approve #0, alice approve #1")
	must.Contain(t, testenv.OutputText(done, 1), `"data":{"mode":"fast","owner":"bob"}`)
	mustLack(t, testenv.OutputText(done, 1), "managedFields")
	ns.Expect(0, []string{"get", "cm", "a", "-o", "jsonpath={.metadata.managedFields[*].manager}"}, "sop/job")

	var jobs batchv1.JobList
	must.Succeed(t, ns.List(t.Context(), &jobs, client.InNamespace(ns.Name)))
	must.Equal(t, len(jobs.Items) > 0, true)
	for _, job := range jobs.Items {
		pod := job.Spec.Template.Spec
		must.Equal(t, pod.ServiceAccountName, "deployer")
		must.Equal(t, len(pod.InitContainers)+len(pod.Containers[0].Command), 0)
	}
}

func TestAFanOutAsksAgainForTheRest(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	with := `{kind: cm, name: "${{ item }}", patch: {data: {mode: fast}}}`
	run := start(ns, k8sStep(v1alpha1.CapabilityK8sPatch, with, append([]string{`for_each: ["a", "b", "c"]`}, asDeployer...)...))
	gate := awaitRevision(ns, run, 0)
	must.Contain(t, gate.Spec.Preview, "=== a\n", "=== b\n", "=== c\n")

	setKey(ns, "b", "mode", "medium")
	approve(ns, gate)
	gate = awaitRevision(ns, run, 1)
	must.Equal(t, modes(ns), "a=fast b=medium c=slow")
	must.Contain(t, gate.Spec.Preview, "=== b\n", "-  mode: medium", "=== c\n")
	mustLack(t, gate.Spec.Preview, "=== a")
	must.Equal(t, len(gate.Spec.Plan[0].Items), 2)

	approve(ns, gate)
	done := ns.AwaitPhase(run, v1alpha1.RunCompleted)
	must.Equal(t, modes(ns), "a=fast b=fast c=fast")
	must.Equal(t, len(done.Status.Steps[0].Items), 3)
	awaitNoItemRuns(ns)
	ns.AwaitRuns(1)
}

// awaitNoItemRuns waits for the deletion of the items' runs, which follows the write that stores their results.
func awaitNoItemRuns(ns testenv.Namespace) {
	ns.T.Helper()
	var runs v1alpha1.SOPRunList
	must.Succeed(ns.T, ns.List(ns.T.Context(), &runs, client.InNamespace(ns.Name)))
	for _, run := range runs.Items {
		if run.Spec.IsItem() {
			ns.AwaitGone(&v1alpha1.SOPRun{}, run.Name)
		}
	}
}

func TestADenialOfTheRestKeepsWhatWasDone(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	run := start(ns, `1. **Change**
- for_each: ["a", "b"]
- policy: prod
- agent: deployer
- preview: kubectl get cm ${{ item }} -o jsonpath={.data.mode}
- run: kubectl patch cm ${{ item }} -p '{"data":{"mode":"fast"}}'
`)
	gate := awaitRevision(ns, run, 0)
	must.Equal(t, gate.Spec.Preview, "=== a\nslow\n\n=== b\nslow")
	setKey(ns, "b", "mode", "medium")
	approve(ns, gate)
	must.Succeed(t, ns.As("alice").PatchApproval(awaitRevision(ns, run, 1).Name, testenv.Deny))
	must.Equal(t, len(ns.AwaitPhase(run, v1alpha1.RunCancelled).Status.Steps[0].Items), 1)
	must.Equal(t, modes(ns), "a=fast b=medium c=slow")

	awaitNoItemRuns(ns)
	ns.As("carol").Expect(0, testenv.Plugin("resume", run))
	for _, resumed := range ns.AwaitRuns(2) {
		if resumed.Name != run {
			gate = ns.AwaitGate(resumed.Name)
		}
	}
	must.Equal(t, gate.Spec.Preview, "=== b\nmedium")
	approve(ns, gate)
	ns.AwaitPhase(gate.Spec.Run, v1alpha1.RunCompleted)
	must.Equal(t, modes(ns), "a=fast b=fast c=slow")
}

func TestAPreviewScriptHasNeitherTheStepsAccountNorItsWorkspace(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	run := start(ns, `1. **Plan**
- agent: writer
- run: echo saved >plan
2. **Apply**
- policy: prod
- agent: writer
- preview: cat plan; echo changed >plan; kubectl auth can-i patch configmaps || true
- run: cat plan
`)
	gate := awaitRevision(ns, run, 0)
	must.Equal(t, gate.Spec.Preview, "saved\nno")
	approve(ns, gate)
	must.Equal(t, testenv.OutputText(ns.AwaitPhase(run, v1alpha1.RunCompleted), 2), "saved")
}

func TestAPreviewTakesNeitherAWaitingPodNorAKeptOne(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	ns.Configure("agents: {default: {pool: {size: 1}}}")
	ns.Define("job", testenv.Format2, `1. **Plan**
- run: echo planned
2. **Apply**
- requires_confirmation: true
- preview: echo plan
- run: echo applied
`)
	run := ns.Start("job", "")
	approve(ns, awaitRevision(ns, run, 0))
	done := ns.AwaitPhase(run, v1alpha1.RunCompleted)
	must.Equal(t, testenv.OutputText(done, 2), "applied")

	// Besides the Pods of the two steps, one has made the preview, and one has made it again after the vote.
	var pods corev1.PodList
	must.Succeed(t, ns.List(t.Context(), &pods, client.InNamespace(ns.Name)))
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return podspec.ComponentOf(&pod) != podspec.Step })
	must.Equal(t, len(pods.Items), 4)
}

func TestAPreviewScriptNeverRunsAsAReservedAgent(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	const step = "**Apply**\n- policy: prod\n- preview: kubectl delete cm a\n- run: true\n"
	must.Refuse(t, ns.Create(t.Context(), ns.Parse("job", testenv.Format2, "1. "+step+"- preview_agent: deployer\n")), "name another agent in preview_agent")

	// The agent becomes reserved under a run that has passed a gate of that very policy.
	run := start(ns, "1. **Ask**\n- kind: checkpoint\n- policy: prod\n2. "+step+"- preview_agent: writer\n")
	gate := awaitRevision(ns, run, 0)
	ns.Configure(testenv.ProdPolicy("alice", "quorum: 1") + "agents: {writer: {serviceAccountName: deployer, requiresPolicy: prod}}")
	approve(ns, gate)
	must.Contain(t, ns.AwaitPhase(run, v1alpha1.RunFailed).Status.Message, "the preview failed", `"writer" is reserved`)
	must.Equal(t, modes(ns), "a=slow b=slow c=slow")
}

func TestALongPreviewIsComparedWhole(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	run := start(ns, "1. **Apply**\n- policy: prod\n- preview: seq 100000; kubectl get cm a -o jsonpath={.data.mode}\n- run: true\n")
	gate := awaitRevision(ns, run, 0)
	must.Contain(t, gate.Spec.Preview, "1\n2\n3\n", "too long to show, 588899 bytes in all")
	setKey(ns, "a", "mode", "fast")
	approve(ns, gate)
	must.Equal(t, awaitRevision(ns, run, 1).Spec.PreviewChange, "The preview differs in a part that is not shown.")
}

func TestASecretsValuesAreInNoDifferenceOutputOrError(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	ns.Expect(0, []string{"create", "secret", "generic", "db", "--save-config", "--from-literal=password=old-hunter2", "--from-literal=user=kept-admin"})
	run := start(ns, k8sStep(v1alpha1.CapabilityK8sPatch, `{kind: secret, name: db, patch: {stringData: {password: "${{ 'new' + '-hunter3' }}"}}}`, asDeployer...)+
		"2. **Read**\n- capability: k8s.get\n- with: {kind = 'secrets', selector = '!none'}\n"+
		"3. **Break**\n- agent: deployer\n- capability: k8s.patch\n- with: {kind = 'Secret', name = 'db', type = 'merge', patch = {immutable = 'maybe'}}\n")
	gate := awaitRevision(ns, run, 0)
	must.Contain(t, gate.Spec.Preview, "\n+  password: '[redacted] (another value)'\n", "\n   user: '[redacted]'\n")
	approve(ns, gate)
	failed := ns.AwaitPhase(run, v1alpha1.RunFailed)
	must.Equal(t, testenv.Attempts(failed), "1 Completed, 2 Completed, 3 Failed")
	must.Contain(t, testenv.OutputText(failed, 2), `"data":{"password":"[redacted]","user":"[redacted]"}`)

	all := jsonvalue.Compact(failed) + jsonvalue.Compact(gate) + ns.Expect(0, testenv.Plugin("logs", run))
	for _, value := range []string{"old-hunter2", "new-hunter3", "kept-admin"} {
		mustLack(t, all, value, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	ns.Expect(0, []string{"get", "secret", "db", "-o", "yaml"}, base64.StdEncoding.EncodeToString([]byte("new-hunter3")))
}

func TestAMissingRightIsNamed(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	run := start(ns, k8sStep(v1alpha1.CapabilityK8sPatch, makeFast, "policy: prod", "on_failure: continue")+"2. **Next**\n- capability: noop\n")
	failed := ns.AwaitPhase(run, v1alpha1.RunFailed)
	must.Contain(t, failed.Status.Message, `the service account reader of the agent "default" may not patch configmaps in the namespace `+ns.Name)
	must.Equal(t, len(failed.Status.Gates), 0)
}

func TestAStepWaitsUntilAnObjectIsReady(t *testing.T) {
	t.Parallel()
	ns := newShop(t)
	claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	ns.CreateNamed(claim, "data")
	run := start(ns, k8sStep(v1alpha1.CapabilityK8sGet, "{kind: pvc, name: data}", "until: ready(output)", "every: 1s", "timeout: 5m", "result: output"))
	ns.AwaitReason(run, v1alpha1.RunRunning, v1alpha1.ReasonPolling)
	ns.PatchStatus(claim, `"phase":"Bound"`)
	ns.AwaitPhase(run, v1alpha1.RunCompleted)
}
