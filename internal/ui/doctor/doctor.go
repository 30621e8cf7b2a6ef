// Package doctor finds out why the operator does not work in a namespace, with the rights that its caller has.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/kube/webhookprobe"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
)

// Verdict is how a check has turned out.
type Verdict string

// The verdicts. Unknown is for a check that the caller may not make.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Broken  Verdict = "broken"
	Unknown Verdict = "unknown"
)

// Finding is the result of a check.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy,omitempty"`
}

const reinstall = "Install or upgrade the chart: helm upgrade --install sop-operator charts/sop-operator -n sop-operator-system"

// Cluster is the API server, as the caller may use it.
type Cluster interface {
	client.Client
	ResourcesInCategory(ctx context.Context, category string) ([]string, error)
	ArchiveProblem(ctx context.Context) (string, error)
}

type doctor struct {
	Cluster
	namespace string
}

// Examine makes every check. It changes nothing.
func Examine(ctx context.Context, c Cluster, namespace string) (findings []Finding) {
	d := doctor{c, namespace}
	for _, check := range []struct {
		name string
		make func(context.Context) ([]Finding, error)
	}{
		{"CRDs", d.crds},
		{"category", d.category},
		{"policies", d.policies},
		{"webhook", d.webhook},
		{"manager", d.manager},
		{"adapters", d.adapters},
		{"config", d.config},
		{"archive", d.archive},
		{"rights", d.rights},
	} {
		found, err := check.make(ctx)
		if apierrors.IsForbidden(err) {
			found = one(Unknown, "you may not look: "+err.Error(), "Ask an admin to run this.")
		} else if err != nil {
			found = one(Broken, err.Error(), "Check your kubeconfig, and that the API server answers.")
		}
		for _, f := range found {
			f.Check = check.name
			findings = append(findings, f)
		}
		// Every other check needs them.
		if findings[0].Verdict == Broken {
			break
		}
	}
	return findings
}

func one(verdict Verdict, message, remedy string) []Finding {
	return []Finding{{Verdict: verdict, Message: message, Remedy: remedy}}
}

func (d doctor) crds(context.Context) ([]Finding, error) {
	for _, kind := range []string{"SOP", "SOPRun", "SOPApproval", "SOPConfig", "SOPFreeze"} {
		if _, err := d.RESTMapper().RESTMapping(schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: kind}, v1alpha1.GroupVersion.Version); meta.IsNoMatchError(err) {
			return one(Broken, fmt.Sprintf("the API server does not serve %s in %s", kind, v1alpha1.GroupVersion), reinstall), nil
		} else if err != nil {
			return nil, err
		}
	}
	return one(OK, "the five kinds are served", ""), nil
}

func (d doctor) policies(ctx context.Context) ([]Finding, error) {
	var bindings admissionv1.ValidatingAdmissionPolicyBindingList
	if err := d.List(ctx, &bindings); err != nil {
		return nil, err
	}
	for _, suffix := range policySuffixes {
		i := slices.IndexFunc(bindings.Items, func(b admissionv1.ValidatingAdmissionPolicyBinding) bool {
			return strings.HasPrefix(b.Name, "sop-operator") && strings.HasSuffix(b.Name, suffix) && (b.Spec.MatchResources == nil || d.selects(b.Spec.MatchResources.NamespaceSelector))
		})
		if i < 0 || apierrors.IsNotFound(d.Get(ctx, client.ObjectKey{Name: bindings.Items[i].Spec.PolicyName}, &admissionv1.ValidatingAdmissionPolicy{})) {
			return one(Broken, "the admission policy sop-operator"+suffix+" does not hold here, so only the webhook guards the gates", reinstall), nil
		}
	}
	return one(OK, "the admission policies are bound", ""), nil
}

// policySuffixes follow the installation's name in the names of its admission policies.
var policySuffixes = []string{
	"-operator-only", "-approvals", "-runs", "-metadata", "-adapter-leases", "-console-sessions", "-configs",
}

// selects goes by the one label that the chart uses.
func (d doctor) selects(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(labels.Set{corev1.LabelMetadataName: d.namespace})
}

func (d doctor) webhook(ctx context.Context) ([]Finding, error) {
	switch err := webhookprobe.Check(ctx, d, d.namespace); {
	case err == nil:
		return one(OK, "the API server reaches the manager", ""), nil
	case errors.Is(err, webhookprobe.ErrNoWebhooks):
		return one(Broken, err.Error(), "Add "+d.namespace+" to the chart's watchNamespaces, or install the chart."), nil
	case strings.Contains(err.Error(), "x509"):
		return one(Broken, err.Error(), "The manager writes the CA bundle within seconds: read its log. With cert-manager, look at the Certificate and the cainjector."), nil
	case strings.Contains(err.Error(), "failed calling webhook"):
		return one(Broken, err.Error(), "If the manager is ready, let the API server reach its Pods on port 9443: look at firewalls and NetworkPolicies."), nil
	default:
		return nil, err
	}
}

func (d doctor) manager(ctx context.Context) ([]Finding, error) {
	var deployments appsv1.DeploymentList
	if err := d.List(ctx, &deployments, client.MatchingLabels{"app.kubernetes.io/name": "sop-operator", "app.kubernetes.io/component": "manager"}); apierrors.IsForbidden(err) || err == nil && len(deployments.Items) == 0 {
		return d.managerByItsWork(ctx)
	} else if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, m := range deployments.Items {
		f := Finding{Verdict: OK, Message: fmt.Sprintf("%s/%s has %d of %d replicas ready", m.Namespace, m.Name, m.Status.ReadyReplicas, *m.Spec.Replicas)}
		if m.Status.ReadyReplicas < max(*m.Spec.Replicas, 1) {
			f.Verdict, f.Remedy = Warning, fmt.Sprintf("kubectl -n %s describe deployment %s, and kubectl -n %[1]s logs deployment/%[2]s", m.Namespace, m.Name)
			var pods corev1.PodList
			_ = d.List(ctx, &pods, client.InNamespace(m.Namespace), client.MatchingLabels(m.Spec.Selector.MatchLabels)) // They only add the cause.
			for i := range pods.Items {
				if obstacle := podspec.ObstacleOf(&pods.Items[i]); obstacle.Cause != "" {
					f.Message += "; " + obstacle.Cause
					break
				}
			}
		}
		if m.Status.ReadyReplicas == 0 {
			f.Verdict = Broken
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// managerByItsWork is for a caller who sees no Deployment of the manager's.
func (d doctor) managerByItsWork(ctx context.Context) ([]Finding, error) {
	var sops v1alpha1.SOPList
	if err := d.List(ctx, &sops, client.InNamespace(d.namespace)); err != nil {
		return nil, err
	}
	for _, sop := range sops.Items {
		if sop.Status.ObservedGeneration != sop.Generation {
			return one(Warning, "it has not seen the latest version of the SOP "+sop.Name, "If that stays so, ask an admin whether the manager runs."), nil
		}
	}
	if len(sops.Items) == 0 {
		return one(Unknown, "you see no Deployment of it, and there is no SOP that it could have looked at", ""), nil
	}
	return one(OK, "it has seen every SOP here", ""), nil
}

var remedies = map[adapterplan.Standing]string{
	adapterplan.Starting:     "If that stays so: kubectl -n %s get pods -l sop-operator.io/component=adapter",
	adapterplan.Blocked:      "kubectl -n %s describe pods -l sop-operator.io/component=adapter",
	adapterplan.NotConnected: "Mend the channel, its Secret or its server; the adapter tries again by itself. kubectl -n %s edit sopconfig default",
	adapterplan.NoChannel:    "kubectl -n %s edit sopconfig default",
}

func (d doctor) adapters(ctx context.Context) (findings []Finding, err error) {
	var sops v1alpha1.SOPList
	if err := d.List(ctx, &sops, client.InNamespace(d.namespace)); err != nil {
		return nil, err
	}
	for _, sop := range sops.Items {
		if c := meta.FindStatusCondition(sop.Status.Conditions, v1alpha1.ConditionListening); c != nil && adapterplan.Standing(c.Reason) != adapterplan.Connected {
			f := Finding{Verdict: Broken, Message: sop.Name + ": " + c.Message, Remedy: fmt.Sprintf(remedies[adapterplan.Standing(c.Reason)], d.namespace)}
			if adapterplan.Standing(c.Reason) == adapterplan.Starting {
				f.Verdict = Warning
			}
			findings = append(findings, f)
		}
	}
	if findings == nil {
		findings = one(OK, "no trigger lacks its source", "")
	}
	return findings, nil
}

func (d doctor) config(ctx context.Context) (findings []Finding, err error) {
	var config v1alpha1.SOPConfig
	if err := d.Get(ctx, client.ObjectKey{Namespace: d.namespace, Name: v1alpha1.ConfigName}, &config); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	for _, warning := range config.Status.Warnings {
		findings = append(findings, Finding{Verdict: Warning, Message: warning, Remedy: fmt.Sprintf(remedies[adapterplan.NoChannel], d.namespace)})
	}
	if findings == nil {
		findings = one(OK, "no setting has a warning", "")
	}
	return findings, nil
}

func (d doctor) rights(ctx context.Context) ([]Finding, error) {
	var has, lacks []string
	for _, r := range []struct{ role, verb, resource string }{
		{"viewer", "list", "sopruns"},
		{"runner", "create", "sopruns"},
		{"approver", "patch", "sopapprovals"},
		{"author", "create", "sops"},
		{"freezer", "create", "sopfreezes"},
		{"admin", "patch", "sopconfigs"},
	} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: d.namespace, Group: v1alpha1.GroupVersion.Group, Resource: r.resource, Verb: r.verb,
		}}}
		if err := d.Create(ctx, review); err != nil {
			return nil, err
		}
		if review.Status.Allowed {
			has = append(has, r.role)
		} else {
			lacks = append(lacks, r.role)
		}
	}
	f := Finding{Verdict: OK, Message: fmt.Sprintf("in %s you are: %s", d.namespace, cmp.Or(strings.Join(has, ", "), "nothing"))}
	if lacks != nil {
		f.Remedy = fmt.Sprintf("For %s, an admin runs: kubectl -n %s create rolebinding NAME --clusterrole=sop-operator-ROLE --user=YOU", strings.Join(lacks, ", "), d.namespace)
	}
	if has == nil {
		f.Verdict = Broken
	}
	return []Finding{f}, nil
}
