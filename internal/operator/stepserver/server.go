// Package stepserver is the manager's side of the step protocol. It runs on every replica,
// and only ever stores claims and results: the leader takes the run on from there.
package stepserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/sop-operator/sop-operator/internal/kube/changes"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create

type server struct {
	// Client reads from the cache, and live from the API server.
	client.Client
	live    client.Reader
	clock   clock.PassiveClock
	reviews *utilcache.Expiring
	// listedFreezes has, for the UID of a serving Pod, the freezes that the API server has just listed.
	listedFreezes *utilcache.Expiring
	changes       changes.Notifier
	// central is the operator's own namespace.
	central string
	links   notice.Links
	// stopping ends the polls, which would hold up a shutdown.
	stopping <-chan struct{}
}

// Setup serves the endpoints beside the admission webhooks, until ctx ends.
func Setup(ctx context.Context, mgr ctrl.Manager, clock clock.PassiveClock, central string, links notice.Links) error {
	s := &server{
		Client:        mgr.GetClient(),
		live:          mgr.GetAPIReader(),
		clock:         clock,
		reviews:       utilcache.NewExpiring(),
		listedFreezes: utilcache.NewExpiring(),
		central:       central,
		links:         links,
		stopping:      ctx.Done(),
	}
	hooks := mgr.GetWebhookServer()
	serve(s, hooks, protocol.Claim, s.claim)
	serve(s, hooks, protocol.Report, s.report)
	serve(s, hooks, protocol.ReportProgress, s.progress)
	serve(s, hooks, protocol.AwaitWork, s.awaitWork)
	serve(s, hooks, protocol.AwaitStop, s.awaitStop)
	serve(s, hooks, protocol.Poll, forWorkers(s.poll))
	serve(s, hooks, protocol.FetchNotice, forWorkers(s.fetchNotice))
	serve(s, hooks, protocol.ReportNotice, forWorkers(s.reportNotice))
	return s.watch(ctx, mgr.GetCache())
}

type handler[Request, Answer any] func(context.Context, *corev1.Pod, Request) (Answer, error)

var errShuttingDown = errors.New("the manager is shutting down")

// refusal is an error that no repeat of the request will mend.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func serve[Request, Answer any](s *server, hooks webhook.Server, endpoint protocol.Endpoint[Request, Answer], handle handler[Request, Answer]) {
	hooks.Register(string(endpoint), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pod, err := s.caller(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		var request Request
		var answer Answer
		if err = json.NewDecoder(http.MaxBytesReader(w, r.Body, int64(limits.Run))).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err = handle(r.Context(), pod, request)
		if _, refused := errors.AsType[refusal](err); refused {
			http.Error(w, err.Error(), http.StatusConflict)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer) // A caller that misses the answer asks again.
		}
	}))
}

func forWorkers[Request, Answer any](handle handler[Request, Answer]) handler[Request, Answer] {
	return func(ctx context.Context, pod *corev1.Pod, request Request) (answer Answer, err error) {
		if podspec.ComponentOf(pod) != podspec.Worker {
			return answer, refusef("Pod %s is not a worker", pod.Name)
		}
		return handle(ctx, pod, request)
	}
}
