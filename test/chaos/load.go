package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
	"github.com/sop-operator/sop-operator/test/rig"
)

const (
	// mostUnderWay bounds the triggers that are not done, so the faults are spread over the work of a long test.
	mostUnderWay = 400
	// sendEvery is the least time between two triggers, and lookEvery how often someone looks at their run.
	sendEvery = 20 * time.Millisecond
	lookEvery = 300 * time.Millisecond
)

// load sends the triggers, and does what people do about their runs.
type load struct {
	*rig.Rig
	history    *history
	brokers    map[way]broker
	probe      probe
	clients    map[string]client.Client
	url, token string

	// people has everyone who has still something to do, and underWay a token for each trigger that is not done.
	people       sync.WaitGroup
	underWay     chan struct{}
	done         atomic.Int64
	strandedRuns int

	mutex  sync.Mutex
	record checker.Record
}

func newLoad(r *rig.Rig, history *history, brokers map[way]broker) *load {
	return &load{
		Rig:      r,
		history:  history,
		brokers:  brokers,
		probe:    probe{r.Dir},
		clients:  map[string]client.Client{},
		underWay: make(chan struct{}, mostUnderWay),
		record:   checker.Record{SOPs: map[string]checker.Rules{}, Total: total, Unanswered: map[string]bool{}},
	}
}

func (l *load) actsFile() string { return filepath.Join(l.Dir, "acts") }

// note changes the record.
func (l *load) note(change func(*checker.Record)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(&l.record)
}

// sendAll returns once the last trigger is on its way.
func (l *load) sendAll(ctx context.Context, triggers []trigger) error {
	for _, t := range triggers {
		select {
		case l.underWay <- struct{}{}:
		case <-time.After(patience):
			return fmt.Errorf("none of %d triggers was done within %s", mostUnderWay, patience)
		case <-ctx.Done():
			return ctx.Err()
		}
		l.people.Go(func() {
			l.send(ctx, t)
			l.done.Add(1)
			<-l.underWay
		})
		time.Sleep(sendEvery)
	}
	return nil
}

// send returns once the trigger's run has ended, or is left at its gate.
func (l *load) send(ctx context.Context, t trigger) {
	insist(ctx, func(ctx context.Context) error { return l.deliver(ctx, t) })
	l.note(func(record *checker.Record) {
		record.Accepted = append(record.Accepted, t.id)
		record.Unanswered[t.id] = t.fallsShort()
	})
	l.attend(ctx, t)
	if t.resumers > 0 {
		l.resume(ctx, t)
	}
}

// deliver uses the client in place of a broker that was skipped.
func (l *load) deliver(ctx context.Context, t trigger) error {
	items := append([]string{}, t.items...)
	payload, err := json.Marshal(map[string]any{"id": t.id, "key": t.key, "items": items, "seconds": t.seconds})
	if err != nil {
		return err
	}
	if b, exists := l.brokers[t.via]; exists {
		return b.publish(ctx, t.sop, t.id, string(payload))
	}
	if t.via != byWebhook {
		return l.Client.Create(ctx, &v1alpha1.SOPRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: t.id},
			Spec:       v1alpha1.SOPRunSpec{SOP: t.sop, Payload: &apiextensionsv1.JSON{Raw: payload}},
		})
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url+"/"+t.sop, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header = http.Header{"X-Webhook-Secret": {l.token}, "Idempotency-Key": {t.id}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// attend cancels a trigger's run, or votes at its gates, until it has ended or is left at a gate.
func (l *load) attend(ctx context.Context, t trigger) {
	const approve = `{"spec": {"decision": "approve"}}`
	// A step that is tried again is asked about again.
	for answered := ""; ctx.Err() == nil; time.Sleep(lookEvery) {
		run, asks := l.history.run(t.id)
		switch {
		case run.Ended():
			return
		case t.cancel && run.Status.Phase != "" && run.Status.CurrentStep >= t.cancelFrom:
			mergePatch(ctx, l.Client, &v1alpha1.SOPRun{}, run.Metadata.Name, `{"spec": {"cancel": true}}`)
			l.awaitRun(ctx, t.id, checker.Write.Ended)
			return
		case asks && run.Status.Approval != answered:
			answered = run.Status.Approval
			for _, voter := range t.voters {
				mergePatch(ctx, l.clients[voter], &v1alpha1.SOPApproval{}, answered, approve)
			}
			if t.fallsShort() {
				return
			}
		}
	}
}

// awaitRun waits until a trigger's run is as wanted. If it never is, the checker says so.
func (l *load) awaitRun(ctx context.Context, id string, wanted func(checker.Write) bool) {
	for ; ctx.Err() == nil; time.Sleep(lookEvery) {
		if run, _ := l.history.run(id); wanted(run) {
			return
		}
	}
}
