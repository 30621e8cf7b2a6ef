// Package manager puts the controllers, the webhooks and the endpoints for Pods together.
package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/controllers"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/kube/workerindex"
	"github.com/sop-operator/sop-operator/internal/operator/certs"
	"github.com/sop-operator/sop-operator/internal/operator/leader"
	"github.com/sop-operator/sop-operator/internal/operator/stepserver"
	"github.com/sop-operator/sop-operator/internal/operator/webhooks"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/value/version"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=sop-operator-system,roleName=sop-operator-manager-own,resources=leases,verbs=get;create;update

// Options configure a manager.
type Options struct {
	// Namespace is the operator's own.
	Namespace string
	// Namespaces are those that it serves beside that one. None is all.
	Namespaces  []string
	LeaderElect bool
	// AwaitAudit keeps a run until the audit sink has delivered its records.
	AwaitAudit bool
	// SOPsDir is the folder to import into SOPsNamespace. Empty turns the sync off.
	SOPsDir, SOPsNamespace string
	// The addresses are host:port. "0" turns metrics or probes off.
	WebhookAddress, MetricsAddress, ProbeAddress, ProfileAddress string
	// CertDir holds the webhooks' tls.crt and tls.key, and the ca.crt that Pods trust for them.
	// Without it the manager makes them, for the webhook configurations called Name.
	CertDir, Name string
	// URL is where Pods reach the webhooks' address.
	URL string
	// ConsoleURL is the origin of the hosted console, to which notices link. Empty is no links.
	ConsoleURL string
	// Image is the operator's own, and StepImage is for agents that name none.
	Image, StepImage string
	// Pods are the settings for Pods that each SOPConfig adds to.
	Pods  v1alpha1.PodSettings
	Clock clock.PassiveClock
}

// Run runs a manager until ctx ends.
func Run(ctx context.Context, restConfig *rest.Config, options Options) error {
	ctrl.Log.Info("Starting", "version", version.String())
	links, err := notice.NewLinks(options.ConsoleURL)
	if err != nil {
		return fmt.Errorf("--console-url, which is the chart's value console.url: %w", err)
	}
	if len(options.Namespaces) > 0 {
		options.Namespaces = append(slices.Clone(options.Namespaces), options.Namespace)
		if options.SOPsDir != "" && !slices.Contains(options.Namespaces, options.SOPsNamespace) {
			return fmt.Errorf("the folder is to be imported into %s, which is not among the namespaces to watch", options.SOPsNamespace)
		}
	}
	// The API server's priority and fairness paces the manager, not a client-side limit.
	restConfig = rest.CopyConfig(restConfig)
	restConfig.QPS = -1
	address, err := url.Parse(options.URL)
	if err != nil {
		return err
	}
	server, err := certs.NewListener(restConfig, certs.ListenerOptions{
		Address: options.WebhookAddress, CertDir: options.CertDir, Clock: options.Clock,
		Name: options.Name, Namespace: options.Namespace, Host: address.Hostname(),
	})
	if err != nil {
		return err
	}
	var lease *leader.Lease
	if options.LeaderElect {
		if lease, err = leader.New(restConfig, options.Namespace); err != nil {
			return err
		}
	}
	informers := &informerFactory{}
	cacheOptions := cache.Options{
		DefaultNamespaces: apiclient.CacheNamespaces(options.Namespaces),
		ByObject:          controllers.Cached(),
		DefaultTransform:  cache.TransformStripManagedFields(),
		NewInformer:       informers.newInformer,
	}
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:                              apiclient.NewScheme(),
		NewClient:                           trim.NewClient,
		WebhookServer:                       server.Server,
		Cache:                               cacheOptions,
		Metrics:                             metricsserver.Options{BindAddress: options.MetricsAddress},
		PprofBindAddress:                    options.ProfileAddress,
		HealthProbeBindAddress:              options.ProbeAddress,
		LeaderElection:                      options.LeaderElect,
		LeaderElectionID:                    "sop-operator",
		LeaseDuration:                       new(leader.Duration),
		RenewDeadline:                       new(leader.RenewDeadline),
		RetryPeriod:                         new(leader.RetryPeriod),
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
		// Names are checked for the whole process, in which Run may be called again.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}

	if err := server.AddTo(ctx, mgr); err != nil {
		return err
	}
	self := &authenticationv1.SelfSubjectReview{}
	if err := mgr.GetClient().Create(ctx, self); err != nil {
		return fmt.Errorf("asking the API server for the manager's identity: %w", err)
	}
	slots, err := controllers.NewSlots(ctx, mgr.GetCache())
	if err != nil {
		return fmt.Errorf("watching runs (are the CRDs installed?): %w", err)
	}
	informers.slots = slots
	hooks := &webhooks.Webhooks{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Clock: options.Clock,
		Operator: self.Status.UserInfo.Username, Namespace: options.Namespace, Backlog: slots.Backlog,
	}
	hooks.Register(mgr.GetWebhookServer())

	if err := errors.Join(
		workerindex.Register(ctx, mgr.GetFieldIndexer()),
		stepserver.Setup(ctx, mgr, options.Clock, options.Namespace, links),
		controllers.Setup(ctx, mgr, controllers.Options{
			Namespace: options.Namespace, Clock: options.Clock, Slots: slots, SOPsDir: options.SOPsDir, SOPsNamespace: options.SOPsNamespace,
			AwaitAudit: options.AwaitAudit, Lease: lease, Namespaces: options.Namespaces,
			Installation: func() (podspec.Installation, error) {
				ca, err := server.CA()
				return podspec.Installation{
					Image: options.Image, StepImage: options.StepImage, URL: options.URL, CA: string(ca), Pods: options.Pods,
				}, err
			},
		}),
		mgr.AddHealthzCheck("ping", func(*http.Request) error { return nil }),
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
		mgr.AddReadyzCheck("certificate", func(*http.Request) error { _, err := server.CA(); return err }),
		mgr.AddReadyzCheck("runs", func(*http.Request) error {
			if !slots.Synced() {
				return errors.New("the runs have not been read yet")
			}
			return nil
		}),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
