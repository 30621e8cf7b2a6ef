// Package archive keeps every run, signs a statement about it, and answers its readers. It is a Deployment of its own.
//
// Runs never wait for it. The one thing that does is their pruning, which its webhook refuses until they are stored.
package archive

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/trim"
	"github.com/sop-operator/sop-operator/internal/operator/archive/store"
	"github.com/sop-operator/sop-operator/internal/operator/certs"
)

// Options configure an archive.
type Options struct {
	// Database is the URL of a PostgreSQL database, or the path of an SQLite file.
	Database string
	// Retention is for how long a run is kept after it was stored. 0 is for ever.
	Retention time.Duration
	// Namespace is the operator's own. Name is that of the archive's Service and webhook configurations,
	// and begins those of its Secrets.
	Namespace, Name string
	// KeySecret names a Secret with an admin's own signing key. Without one, the archive makes a key.
	KeySecret string
	// Namespaces are those to follow. None is all.
	Namespaces []string
	// The addresses are host:port. "0" turns metrics or probes off.
	Address, MetricsAddress, ProbeAddress string
	// CertDir holds tls.crt, tls.key and ca.crt, for a local cluster, whose readers then come straight to Address.
	// Without it the archive makes them, and readers come through the API server.
	CertDir string
	Clock   clock.PassiveClock
}

// archive is what the parts have in common.
type archive struct {
	Options
	// live reads from the API server, and cache has the runs. Of a large one that has ended, it has a trimmed copy.
	live   client.Client
	cache  client.Reader
	pods   corev1client.PodsGetter
	store  *store.Store
	keys   *keyring
	health *health
}

// Run serves an archive until ctx ends. It starts, and says what is wrong, even if its database is away.
func Run(ctx context.Context, restConfig *rest.Config, options Options) error {
	if err := takeUpRestored(options.Database); err != nil {
		return fmt.Errorf("taking up the restored database: %w", err)
	}
	restConfig = rest.CopyConfig(restConfig)
	restConfig.QPS = -1
	a := &archive{Options: options, health: newHealth()}
	var errClient, errPods, errStore error
	a.live, errClient = client.New(restConfig, client.Options{Scheme: apiclient.NewScheme()})
	a.pods, errPods = corev1client.NewForConfig(restConfig)
	a.store, errStore = store.Open(options.Database)
	if err := errors.Join(errClient, errPods, errStore); err != nil {
		return err
	}
	defer a.store.Close()
	a.keys = &keyring{archive: a}

	server, err := certs.NewListener(restConfig, certs.ListenerOptions{
		Address: options.Address, CertDir: options.CertDir, Clock: options.Clock,
		Name: options.Name, Namespace: options.Namespace, Host: options.Name + "." + options.Namespace + ".svc",
	})
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme: apiclient.NewScheme(),
		Cache: cache.Options{
			DefaultNamespaces: apiclient.CacheNamespaces(options.Namespaces),
			DefaultTransform:  cache.TransformStripManagedFields(),
			NewInformer:       trim.NewInformer,
		},
		WebhookServer:          server.Server,
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress: options.ProbeAddress,
		// Names are checked for the whole process, in which Run may be called again.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	a.cache = mgr.GetCache()
	if err := metrics.Registry.Register(a.health); err != nil {
		return err
	}
	defer metrics.Registry.Unregister(a.health)

	intake := newIntake(a)
	intake.serveWebhooks(mgr.GetWebhookServer())
	a.serveTickets(mgr.GetWebhookServer(), server.CA)
	a.serveReaders(mgr.GetWebhookServer())
	if err := errors.Join(
		server.AddTo(ctx, mgr),
		intake.setup(mgr),
		a.setupTicketExpiry(mgr),
		mgr.Add(manager.RunnableFunc(intake.maintain)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("storage", func(*http.Request) error { return a.health.problem() }),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (a *archive) notary() (store.Notary, error) {
	signer, err := a.keys.signer()
	return store.Notary{Signer: signer, Now: a.Clock.Now()}, err
}

// hasExpired reports whether a run ended longer ago than the archive keeps runs.
func (a *archive) hasExpired(run *v1alpha1.SOPRun) bool {
	end := run.Status.FinishedAt
	return a.Retention > 0 && end != nil && a.Clock.Since(end.Time) > a.Retention
}
