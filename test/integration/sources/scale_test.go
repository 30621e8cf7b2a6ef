package sources

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestAmongManySOPsAnEventMayFollowTheApplyAtOnce(t *testing.T) {
	t.Parallel()
	ns := testenv.NewNamespace(t)
	for i := range 30 {
		ns.Define(fmt.Sprint("other-", i), testenv.WebhookTrigger(fmt.Sprint("/other-", i), ""), testenv.GatedStep)
	}
	ns.AwaitListening("other-29", adapterplan.Connected)
	endpoint := ns.Endpoint(adapterplan.Webhook)

	endpoint.Post(http.StatusNotFound, "/new", "{}", endpoint.Token)
	sop := ns.Define("new", testenv.WebhookTrigger("/new", ""), testenv.GatedStep)
	must.Equal(t, len(endpoint.Send("/new", "{}")), 1)

	const move = `{"spec": {"triggers": [{"type": "webhook", "path": "/moved"}]}}`
	must.Succeed(t, ns.Patch(t.Context(), sop, client.RawPatch(types.MergePatchType, []byte(move))))
	must.Equal(t, len(endpoint.Send("/moved", "{}")), 1)
}

func TestTheAlertsOfANotificationKeepTheirOrderAndTheQueuesBound(t *testing.T) {
	t.Parallel()
	const room = 40
	ns := testenv.NewNamespace(t)
	ns.Configure(cancelResolved + fmt.Sprint("maxQueuedRuns: ", room))
	for _, sop := range []string{"even", "odd"} {
		trigger := testenv.WebhookTrigger("/alerts", fmt.Sprintf(`condition = '$.labels.sop == "%s"'`, sop))
		paused := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"suspend": true}}`))
		defined := ns.Listen(sop, "admission_policy = 'hold'"+trigger, testenv.GatedStep)
		must.Succeed(t, ns.Patch(t.Context(), defined, paused))
	}
	ns.RestartAdapter(adapterplan.Webhook)
	var alerts, wantIDs []string
	for i := range 2*room + 10 {
		label := fmt.Sprintf(`"labels": {"sop": %q, `, []string{"even", "odd"}[i%2])
		alerts = append(alerts, strings.Replace(firing(fmt.Sprint(i)), `"labels": {`, label, 1))
		wantIDs = append(wantIDs, fmt.Sprint(i, "/2030-01-01T00:00:00Z/firing"))
	}
	endpoint := ns.Endpoint(adapterplan.Webhook)

	body := `{"alerts": [` + strings.Join(alerts, ",") + `]}`
	for range 2 {
		endpoint.Post(http.StatusServiceUnavailable, "/alerts", body, endpoint.Token)
	}

	runs := ns.AwaitRuns(2 * room)
	slices.SortFunc(runs, func(a, b v1alpha1.SOPRun) int { return a.Spec.QueuedAt.Compare(b.Spec.QueuedAt.Time) })
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.Spec.Trigger.ID)
	}
	must.Equal(t, ids, wantIDs[:2*room])
}
