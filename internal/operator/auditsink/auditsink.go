// Package auditsink sends each audit record as a CloudEvent, at least once, and
// then lets the run be pruned. It is a Deployment of its own, since the manager calls nothing outside.
package auditsink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/run/audit"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
)

// Options configure a sink.
type Options struct {
	// URL takes the events. TokenFile has the bearer token for it, if there is one.
	URL, TokenFile string
	// Namespaces are those to follow. None is all.
	Namespaces []string
	// The addresses are host:port. "0" turns them off.
	MetricsAddress, ProbeAddress string
}

// Run sends records until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	config = rest.CopyConfig(config)
	config.QPS = -1
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: apiclient.NewScheme(),
		Cache: cache.Options{
			DefaultNamespaces: apiclient.CacheNamespaces(options.Namespaces),
			DefaultTransform:  cache.TransformStripManagedFields(),
			NewInformer:       trim.NewInformer,
		},
		NewClient:              trim.NewClient,
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress: options.ProbeAddress,
	})
	if err != nil {
		return err
	}
	s := &sink{Client: mgr.GetClient(), Options: options, delivered: map[client.ObjectKey]map[string]bool{}}
	s.tries = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{Name: "sop_operator_audit_records_total", Help: "Tries to send an audit record."}, []string{"outcome"})
	if err := errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping),
		ctrl.NewControllerManagedBy(mgr).Named("audit").For(&v1alpha1.SOPRun{}).WithOptions(controller.Options{
			MaxConcurrentReconciles: 4, RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](time.Second, 5*time.Minute),
		}).Complete(s),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type sink struct {
	client.Client
	Options
	tries *prometheus.CounterVec

	mutex sync.Mutex
	// delivered has the ids of each unmarked run's records. A sink that starts again sends those again.
	delivered map[client.ObjectKey]map[string]bool
}

func (s *sink) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	run := &v1alpha1.SOPRun{}
	if err := s.Get(ctx, req.NamespacedName, run, trim.Accept); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	delivered := s.deliveredOf(req.NamespacedName, run.UID != "" && !run.Spec.IsItem() && !audit.Delivered(run))
	if delivered == nil {
		return ctrl.Result{}, nil
	}
	if err := trim.Fill(ctx, s, run); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for _, record := range audit.Timeline(run) {
		if delivered[record.ID] {
			continue
		}
		if err := s.send(ctx, record); err != nil {
			s.tries.WithLabelValues("failed").Inc()
			if refusal, ok := errors.AsType[*outbound.Refusal](err); ok && refusal.RetryAfter > 0 {
				return ctrl.Result{RequeueAfter: refusal.RetryAfter}, nil
			}
			return ctrl.Result{}, fmt.Errorf("sending %s: %w", record.ID, err)
		}
		s.tries.WithLabelValues("delivered").Inc()
		delivered[record.ID] = true
	}
	if !run.Status.Phase.Finished() {
		return ctrl.Result{}, nil
	}
	patch := client.MergeFromWithOptions(run.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, v1alpha1.AnnotationAudited, string(run.UID))
	return ctrl.Result{}, client.IgnoreNotFound(s.Patch(ctx, run, patch))
}

// deliveredOf returns nil for a run that needs nothing more. One reconcile at a time has a run's set.
func (s *sink) deliveredOf(key client.ObjectKey, open bool) map[string]bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !open {
		delete(s.delivered, key)
	} else if s.delivered[key] == nil {
		s.delivered[key] = map[string]bool{}
	}
	return s.delivered[key]
}

// cloudEvent is version 1.0, in the structured mode.
type cloudEvent struct {
	Version     string             `json:"specversion"`
	ID          string             `json:"id"`
	Source      string             `json:"source"`
	Type        string             `json:"type"`
	Subject     string             `json:"subject"`
	Time        v1alpha1.Timestamp `json:"time"`
	ContentType string             `json:"datacontenttype"`
	Data        audit.Record       `json:"data"`
}

func (s *sink) send(ctx context.Context, record audit.Record) error {
	body, err := json.Marshal(cloudEvent{
		Version: "1.0", ID: record.ID, Source: "/apis/" + v1alpha1.GroupVersion.Group + "/namespaces/" + record.Namespace, Type: "io.sop-operator." + string(record.Event),
		Subject: record.Run, Time: record.At, ContentType: "application/json", Data: record,
	})
	header := http.Header{"Content-Type": {"application/cloudevents+json; charset=utf-8"}}
	if s.TokenFile != "" && err == nil {
		var token []byte
		token, err = os.ReadFile(s.TokenFile)
		header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	response, err := outbound.Request{Method: http.MethodPost, URL: s.URL, Header: header, Body: body}.Send(ctx, outbound.Direct)
	if err == nil && response.Status/100 != 2 {
		return response.Refusal()
	}
	return err
}
