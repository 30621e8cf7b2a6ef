package console

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// tenant is a namespace as a deployment serves it.
type tenant struct {
	testenv.Namespace
	console *deployment
}

// newTenant returns a namespace that has opted in, if the mode needs that.
func (d *deployment) newTenant(t *testing.T) tenant {
	t.Helper()
	ns := tenant{Namespace: testenv.NewNamespace(t), console: d}
	if d.mode == hosted.ModeVouch {
		ns.optIn()
	}
	return ns
}

func (ns tenant) optIn() {
	ns.T.Helper()
	ns.CreateNamed(&rbacv1.RoleBinding{
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: consoleAccount},
		Subjects: []rbacv1.Subject{
			{Kind: "ServiceAccount", Namespace: devcluster.OperatorNamespace, Name: consoleAccount},
		},
	}, consoleAccount)
}

// path returns that of something below the namespace's page.
func (ns tenant) path(rest string) string { return "/namespaces/" + ns.Name + "/" + rest }

// url is path with the console's origin.
func (ns tenant) url(rest string) string { return ns.console.URL + ns.path(rest) }

// nameOf returns what RBAC, an approval group and the record call a person.
func (d *deployment) nameOf(who account) string {
	if d.mode == hosted.ModeVouch {
		return "console:" + who.Claims.Email
	}
	return who.Claims.Email
}

// groupName returns what RBAC and the record call a group of the issuer.
func (d *deployment) groupName(group string) string {
	if d.mode == hosted.ModeVouch {
		return "console-group:" + group
	}
	return group
}

// groupMember returns a group of the issuer as a member of an approval group.
func (d *deployment) groupMember(group string) string {
	if d.mode == hosted.ModeVouch {
		return d.groupName(group)
	}
	return "group:" + group
}

// allow gives a person of the console some of the operator's roles, such as runner.
func (ns tenant) allow(who account, roles ...string) {
	ns.T.Helper()
	for _, role := range roles {
		ns.bind(role, rbacv1.Subject{Kind: rbacv1.UserKind, Name: ns.console.nameOf(who)})
	}
}

// allowGroup gives a role to a group of the issuer.
func (ns tenant) allowGroup(group, role string) {
	ns.T.Helper()
	ns.bind(role, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: ns.console.groupName(group)})
}

// bind returns once the API server applies the binding, because a console remembers a refusal for a while.
func (ns tenant) bind(role string, subject rbacv1.Subject) {
	ns.T.Helper()
	// The subject may have rights from before. A user who has no others shows that this binding is in force.
	mark := rbacv1.Subject{Kind: rbacv1.UserKind, Name: "mark-" + rand.Text()}
	must.Succeed(ns.T, ns.Create(ns.T.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, GenerateName: role + "-"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sop-operator-" + role},
		Subjects:   []rbacv1.Subject{subject, mark},
	}))
	must.Eventually(ns.T, func() error {
		if !ns.May(mark.Name, "list sopruns") {
			return fmt.Errorf("the role %s is not in force", role)
		}
		return nil
	})
}

// newPerson registers an account, and gives it some roles.
func (ns tenant) newPerson(name string, roles ...string) account {
	ns.T.Helper()
	who := newAccount(ns.Namespace, name)
	ns.allow(who, roles...)
	return who
}

// guardedStep waits at a gate of the policy prod.
const guardedStep = testenv.GatedStep + "- policy: prod\n"

// prodPolicy is testenv.ProdPolicy for members with colons in them.
func prodPolicy(policy string, members ...string) string {
	return testenv.ProdPolicy(strings.Trim(jsonvalue.Compact(members), "[]"), policy)
}

// park defines an SOP with these steps, starts it as the admin, and returns its gate.
func (ns tenant) park(sop, steps string) *v1alpha1.SOPApproval {
	ns.T.Helper()
	ns.Define(sop, "", steps)
	return ns.AwaitGate(ns.Start(sop, ""))
}

// voters returns who has voted at a gate so far.
func (ns tenant) voters(gate *v1alpha1.SOPApproval) (names []string) {
	ns.T.Helper()
	var now v1alpha1.SOPApproval
	must.Succeed(ns.T, ns.Get(ns.T.Context(), ns.Key(gate.Name), &now))
	for _, vote := range now.Spec.Votes {
		names = append(names, vote.User)
	}
	return names
}
