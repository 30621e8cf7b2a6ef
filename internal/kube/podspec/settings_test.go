package podspec

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/podsettings"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
)

func installationWith(t *testing.T, text string) Installation {
	t.Helper()
	settings, err := podsettings.ParseDefaults(text)
	must.Succeed(t, err)
	return Installation{Image: "operator", StepImage: DefaultStepImage, Pods: settings}
}

func stepTemplate(in Installation, does v1alpha1.Capability, agent v1alpha1.Agent) corev1.PodTemplateSpec {
	run := &v1alpha1.SOPRun{Status: v1alpha1.SOPRunStatus{Definition: &v1alpha1.SOPSpec{}, Attempt: &v1alpha1.Attempt{}}}
	step := v1alpha1.Step{Kind: v1alpha1.KindCapability, Capability: does}
	return Job(run, assignment.Assignment{Step: step, Access: assignment.Access{Agent: agent}}, "", 0, in).Spec.Template
}

func TestEveryPodGetsTheSettings(t *testing.T) {
	in := installationWith(t, `{labels: {team: a}, annotations: {note: b}, nodeSelector: {pool: c}, tolerations: [{key: d}],
priorityClassName: e, imagePullSecrets: [f], user: 1000, env: [{name: HTTPS_PROXY, secretKeyRef: {name: proxy, key: url}}]}`)
	in.Pods.CABundle = "the CA"
	spec := adapterplan.Spec{Key: adapterplan.Webhook}
	worker := Deployment(&v1alpha1.SOPConfig{}, in).Spec
	adapter := AdapterOf(spec, AdapterLease(spec, time.Time{}), v1alpha1.PodConfig{}, in).Deployment.Spec
	step := stepTemplate(in, v1alpha1.CapabilityShellExec, v1alpha1.Agent{})
	for _, template := range []corev1.PodTemplateSpec{worker.Template, adapter.Template, step} {
		must.Contain(t, jsonvalue.Compact(template),
			`"team":"a"`, `"note":"b"`, `"nodeSelector":{"pool":"c"}`, `"tolerations":[{"key":"d"}]`, `"priorityClassName":"e"`,
			`"imagePullSecrets":[{"name":"f"}]`, `"runAsUser":1000`, `"fsGroup":1000`, `"name":"HTTPS_PROXY"`, `"value":"the CA"`,
			// Mounted, and so redacted.
			`"path":"proxy/url"`)
	}
	must.Equal(t, worker.Selector.MatchLabels["team"]+adapter.Selector.MatchLabels["team"], "")
	must.Equal(t, step.Annotations["karpenter.sh/do-not-disrupt"], "true")

	cluster := jsonvalue.Compact(stepTemplate(in, v1alpha1.CapabilityK8sGet, v1alpha1.Agent{}))
	must.Contain(t, cluster, `"pool":"c"`)
	must.Equal(t, strings.Contains(cluster, "proxy") || strings.Contains(cluster, "the CA"), false)
}

func TestAnAgentsVariablesWinOverAllButTheOperators(t *testing.T) {
	in := installationWith(t, `env: [{name: A, value: shared}]`)
	agent := v1alpha1.Agent{Env: []v1alpha1.EnvVar{{Name: "A", Value: "own"}, {Name: "SOP_OPERATOR_CA_BUNDLE", Value: "forged"}}}
	env := jsonvalue.Compact(stepTemplate(in, v1alpha1.CapabilityShellExec, agent).Spec.Containers[0].Env)
	must.Contain(t, env, `{"name":"A","value":"own"}`)
	must.Equal(t, strings.Contains(env, "shared") || strings.Contains(env, "forged"), false)
}

func TestAPodWithoutAUserStillRefusesRoot(t *testing.T) {
	pod := stepTemplate(installationWith(t, "user: none"), v1alpha1.CapabilityShellExec, v1alpha1.Agent{}).Spec
	must.Equal(t, jsonvalue.Compact(pod.SecurityContext),
		`{"runAsNonRoot":true,"fsGroupChangePolicy":"OnRootMismatch","seccompProfile":{"type":"RuntimeDefault"}}`)
}

func TestOnlyASidecarThatOutlivesItsStepHoldsAPod(t *testing.T) {
	ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3}}
	pod := &corev1.Pod{Status: corev1.PodStatus{
		Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "mesh"}, {Name: "step"}},
	}}
	must.Equal(t, HeldBySidecar(pod), false)
	pod.Status.ContainerStatuses[1].State = ended
	must.Equal(t, HeldBySidecar(pod), true)
	pod.Status.ContainerStatuses[0].State = ended
	must.Equal(t, HeldBySidecar(pod), false)

	pod.Spec.ActiveDeadlineSeconds = new(SidecarDeadline)
	pod.Status.Reason = "DeadlineExceeded"
	must.Equal(t, Ending(pod), "its container step exited with status 3")
}

func TestAPodFromOutdatedSettingsGetsNoWork(t *testing.T) {
	var before v1alpha1.SOPConfigSpec
	after := v1alpha1.SOPConfigSpec{Pods: v1alpha1.PodSettings{PriorityClassName: "high"}}
	pod := stepTemplate(Installation{}.For(after), v1alpha1.CapabilityShellExec, v1alpha1.Agent{})
	must.Equal(t, pod.Annotations[AnnotationAccess], StepAccess(assignment.Access{}, after))
	must.Equal(t, pod.Annotations[AnnotationAccess] == StepAccess(assignment.Access{}, before), false)
	must.Equal(t, WorkerAccess(after) == WorkerAccess(before), false)
}
