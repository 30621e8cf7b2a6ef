// Package launcher stands in for a node and kube-controller-manager where there
// is only an API server. It makes real Pod objects for the operator's Jobs and
// Deployments, and runs their containers as local processes.
//
// Images and resource limits are not applied, and nothing is isolated. A volume
// is a folder, and its mount path is rewritten in arguments and variables. A port is
// a loopback address, which replaces a variable with the value :<port>.
package launcher

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
)

const nodeName = "dev"

// Options configure a launcher.
type Options struct {
	// Dir holds the Pods' volumes and logs.
	Dir string
	// Entrypoint runs a container that has no command, and Path is every container's PATH.
	Entrypoint, Path string
	// Certificate serves logs, and is the one that the API server must show for them.
	Certificate tls.Certificate
	Log         logr.Logger
}

type launcher struct {
	Options
	// Client reads from the cache, and live from the API server.
	client.Client
	live   client.Reader
	server *rest.Config
	ports  ports
}

// Start returns once the launcher runs. stop ends it, and every process that it started.
func Start(ctx context.Context, admin *rest.Config, options Options) (stop func(), err error) {
	ours := cache.ByObject{Label: podspec.Managed()}
	mgr, err := ctrl.NewManager(admin, ctrl.Options{
		Scheme: apiclient.NewScheme(), Logger: options.Log, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.Pod{}: ours, &batchv1.Job{}: ours, &appsv1.Deployment{}: ours}},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 4},
	})
	if err != nil {
		return nil, err
	}
	// Commands compare the workspace with the real path of their working directory.
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	if options.Dir, err = filepath.EvalSymlinks(options.Dir); err != nil {
		return nil, err
	}
	l := &launcher{Options: options, Client: mgr.GetClient(), live: mgr.GetAPIReader(), server: admin, ports: ports{addresses: map[string]string{}}}
	node := &node{launcher: l, pods: map[client.ObjectKey]*sandbox{}}
	err = errors.Join(
		node.setup(ctx, mgr),
		jobs{l}.setup(mgr),
		deployments{l}.setup(mgr),
		l.setupCollectors(ctx, mgr),
		node.serveLogs(ctx, mgr),
	)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := mgr.Start(running); err != nil {
			options.Log.Error(err, "The launcher has stopped")
		}
	}()
	return func() { cancel(); <-done; node.shutDown() }, nil
}

// createPod makes a Pod from a template, on the launcher's node.
func (l *launcher) createPod(ctx context.Context, owner client.Object, name string, template corev1.PodTemplateSpec) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: "default"}}
	if l.Get(ctx, client.ObjectKeyFromObject(account), &corev1.ServiceAccount{}) != nil {
		if err := l.Create(ctx, account); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
	pod.Namespace, pod.Name, pod.Spec.NodeName = owner.GetNamespace(), name, nodeName
	if err := errors.Join(l.ports.assign(owner, pod), controllerutil.SetControllerReference(owner, pod, l.Scheme())); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(l.Create(ctx, pod))
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
