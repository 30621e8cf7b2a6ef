package approvals

import (
	"fmt"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/spec/params"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

var consoleAccount = devcluster.Console.Name

// optedIn returns a namespace in which the console may vouch, and console:alice may run and approve.
func optedIn(t *testing.T) testenv.Namespace {
	t.Helper()
	must.Succeed(t, testenv.Plane.InstallConsole(t.Context()))
	ns := testenv.NewNamespace(t)
	ns.Expect(0, []string{"create", "rolebinding", "sop-operator-console", "--clusterrole=sop-operator-console", "--user", consoleAccount})
	for _, role := range []string{"runner", "approver"} {
		ns.Expect(0, []string{"create", "rolebinding", "vouched-" + role, "--clusterrole=sop-operator-" + role, "--user=console:alice"})
	}
	must.Eventually(t, func() error {
		if !ns.May("console:alice", "patch sopapprovals") || !ns.May("console:alice", "advance sopruns") {
			return fmt.Errorf("console:alice has no rights in %s yet", ns.Name)
		}
		return nil
	})
	ns.Configure(`approval: {groups: {sre: {members: ["console-group:sre", bob]}}, policies: {prod: {requiredGroup: sre}}}`)
	ns.Define("job", "runners = 'sre'", testenv.GatedStep+"- policy: prod\n")
	ns.Define("manual", "", testenv.PersonStep+"- kind: manual\n- policy: prod\n")
	return ns
}

func vouchedClient(ns testenv.Namespace, name string, groups ...string) *userclient.Client {
	ns.T.Helper()
	own, err := userclient.New(testenv.Plane.Config(consoleAccount), ns.Name)
	must.Succeed(ns.T, err)
	c, err := own.VouchingFor(name, groups)
	must.Succeed(ns.T, err)
	return c
}

func TestTheConsoleWritesInThePersonsNameAndWithinTheirRights(t *testing.T) {
	t.Parallel()
	ns, ctx := optedIn(t), t.Context()
	alice, mallory := vouchedClient(ns, "alice", "sre"), vouchedClient(ns, "mallory", "sre")

	_, err := vouchedClient(ns, "alice").Start(ctx, "job", params.Request{})
	must.Refuse(t, err, "console:alice is not a member", "runners")
	_, err = mallory.Start(ctx, "job", params.Request{})
	must.Refuse(t, err, "console:mallory may not create sopruns")
	must.Equal(t, userclient.Refused(err), true)

	run, err := alice.Start(ctx, "job", params.Request{})
	must.Succeed(t, err)
	must.Equal(t, run.Spec.Requester, "console:alice")
	must.Equal(t, len(run.Annotations), 0)
	gate := ns.AwaitGate(run.Name)
	_, err = mallory.Run(ctx, run.Name)
	must.Refuse(t, err, "console:mallory may not get sopruns")
	_, err = mallory.Vote(ctx, gate, userclient.Answer{Decision: v1alpha1.DecisionApprove})
	must.Refuse(t, err, "console:mallory may not patch sopapprovals")
	_, err = alice.Vote(ctx, gate, userclient.Answer{Decision: v1alpha1.DecisionApprove})
	must.Succeed(t, err)
	ended := ns.AwaitPhase(run.Name, v1alpha1.RunCompleted)
	must.Equal(t, testenv.Ledger(ended), "console:alice approve #0")
	must.Equal(t, ended.Status.Ledger[0].Via, consoleAccount)

	reported := ns.AwaitPhase(ns.Start("manual", ""), v1alpha1.RunRunning)
	_, err = vouchedClient(ns, "alice").Report(ctx, reported, v1alpha1.Report{Attempt: 1})
	must.Refuse(t, err, "console:alice is not a member")
	_, err = alice.Report(ctx, reported, v1alpha1.Report{Attempt: 1})
	must.Succeed(t, err)
	must.Equal(t, ns.AwaitPhase(reported.Name, v1alpha1.RunCompleted).Status.Steps[0].By, "console:alice")

	cancelled := ns.AwaitPhase(ns.Start("manual", ""), v1alpha1.RunRunning)
	for _, how := range []userclient.Cancellation{{}, {}, {Force: true}} {
		_, err = alice.Cancel(ctx, cancelled, how)
		must.Succeed(t, err)
	}
	must.Equal(t, []string{cancelled.Spec.CancelledBy, cancelled.Spec.ForcedBy}, []string{"console:alice", "console:alice"})
}

// voteFor patches an approval as the console does.
func voteFor(ns testenv.Namespace, approval, claim string) error {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}},"spec":{"decision":"approve"}}`, v1alpha1.AnnotationVouchedFor, claim)
	return ns.Patch(ns.T.Context(), &v1alpha1.SOPApproval{ObjectMeta: ns.Meta(approval)}, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func TestTheConsoleSpeaksOnlyForItsOwnKindOfMember(t *testing.T) {
	ns := optedIn(t)
	console := ns.As(consoleAccount)
	run := ns.As("bob").Start("job", "")
	gate := ns.AwaitGate(run).Name
	manual := ns.AwaitPhase(ns.Start("manual", ""), v1alpha1.RunRunning).Name
	const member = `{"username":"console:alice","groups":["console-group:sre"]}`

	must.Refuse(t, console.PatchApproval(gate, testenv.Approve), "nothing in its own name")
	must.Refuse(t, console.Create(t.Context(), ns.NewRun("job", "")), "nothing in its own name")
	must.Refuse(t, voteFor(console, gate, `{"username":"bob"}`), "speaks only for")
	must.Refuse(t, voteFor(console, gate, `{"username":"console:alice","groups":["sre"]}`), "speaks only for")
	must.Refuse(t, voteFor(ns.As("carol"), gate, member), "the console's alone")
	ns.Expect(1, []string{"patch", "sopapproval", gate, "--as=console:alice", "--type=merge", "-p", `{"spec":{"decision":"approve"}}`}, "kept for people")

	restore := testenv.DeleteWebhooks(ns)
	vote := func(user, groups, via string) string {
		return testenv.Votes(fmt.Sprintf(`{"user":%q,"groups":[%s],"via":%q,"decision":"approve","at":"2000-01-01T00:00:00Z"}`, user, groups, via))
	}
	must.Refuse(t, console.PatchApproval(gate, testenv.Votes(testenv.VoteBy(consoleAccount, ""))), "must name its caller")
	must.Refuse(t, console.PatchApproval(gate, vote("bob", "", consoleAccount)), "speaks only for")
	must.Refuse(t, console.PatchApproval(gate, vote("channel:slack:U1", "", consoleAccount)), "speaks only for")
	must.Refuse(t, console.PatchApproval(gate, vote("console:alice", `"sre"`, consoleAccount)), "speaks only for")
	must.Refuse(t, ns.As("carol").PatchApproval(gate, vote("console:alice", `"console-group:sre"`, "carol")), "own channel")
	must.Refuse(t, ns.As("carol").PatchApproval(gate, vote("console:alice", `"console-group:sre"`, consoleAccount)), "own channel")
	ns.Expect(1, []string{"patch", "soprun", manual, "--as=console:alice", "--type=merge", "-p", `{"spec":{"cancel":true,"cancelledBy":"console:alice"}}`}, "kept for people")

	for _, requester := range []string{"", "bob", consoleAccount} {
		forged := ns.NewRun("job", "")
		forged.Spec.Requester = requester
		must.Refuse(t, console.Create(t.Context(), forged), "speaks only for")
	}
	forged := ns.NewRun("job", "")
	forged.Spec.Requester = "console:alice"
	must.Refuse(t, ns.As("carol").Create(t.Context(), forged), "must name the caller")
	forged.Spec.RequesterGroups = []string{"sre"}
	must.Refuse(t, console.Create(t.Context(), forged), "own groups")
	must.Refuse(t, console.PatchRun(manual, `"cancel":true,"cancelledBy":"bob"`), "speaks only for")
	must.Refuse(t, console.PatchRun(manual, `"cancel":true,"cancelledBy":"console:alice","forceCancel":true,"forcedBy":"bob"`), "forcedBy")
	must.Refuse(t, console.PatchRun(manual, `"acceptedReport":{"attempt":1,"by":"bob","at":"2000-01-01T00:00:00Z"}`), "speaks only for")

	restore()
	must.Succeed(t, voteFor(console, gate, member))
	must.Equal(t, testenv.Ledger(ns.AwaitPhase(run, v1alpha1.RunCompleted)), "console:alice approve #0")
}

func TestOnlyTheConsoleWritesSessionsAndItWritesNoOtherLease(t *testing.T) {
	t.Parallel()
	admin := optedIn(t)
	console, ctx := admin.As(consoleAccount), t.Context()
	lease := func(name string) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: devcluster.OperatorNamespace, Name: name}}
	}
	must.Refuse(t, admin.Create(ctx, lease("console-session-forged")), "only the console")
	must.Refuse(t, console.Create(ctx, lease("a-leader")), "no Lease but its sessions")
	must.Succeed(t, admin.Create(ctx, lease("a-leader")))
	must.Refuse(t, console.Delete(ctx, lease("a-leader")), "no Lease but its sessions")
	must.Succeed(t, console.Create(ctx, lease("console-session-own")))
	must.Succeed(t, admin.Delete(ctx, lease("console-session-own")))
}
