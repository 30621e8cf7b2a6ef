// Package rig is a control plane with managers that are processes of their own, for the chaos run and the benchmarks.
package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/folder/sopfile"
	"github.com/sop-operator/sop-operator/test/postgres"
)

// Rig has the operator installed, and no manager yet.
type Rig struct {
	*devcluster.ControlPlane
	// Dir has the state and the logs, and Program is sop-operator.
	Dir, Program string

	// service stands in for the managers' Service.
	service  net.Listener
	mutex    sync.Mutex
	managers []*Manager
	postgres *postgres.Server
}

// Main runs work on a new rig, and exits with 1 if it fails. The logs then stay.
func Main(program string, users []devcluster.User, work func(context.Context, *Rig) error) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	r, err := &Rig{}, error(nil)
	if r.Dir, err = os.MkdirTemp("", "sop-rig"); err == nil {
		r.Program, err = filepath.Abs(program)
	}
	if err == nil {
		err = r.run(ctrl.SetupSignalHandler(), users, work)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "error: %v\nThe logs are in %s\n", err, r.Dir)
		os.Exit(1)
	}
	_ = os.RemoveAll(r.Dir) // It is only temporary.
}

func (r *Rig) run(ctx context.Context, users []devcluster.User, work func(context.Context, *Rig) error) (err error) {
	// A long test writes more than the 2 GiB that etcd allows by default. etcd inherits the variable.
	if err := os.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(int64(8<<30))); err != nil {
		return err
	}
	if r.ControlPlane, err = devcluster.StartControlPlane(ctx, r.Dir, users); err != nil {
		return err
	}
	defer r.Stop()
	if r.service, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go r.forward()
	if err := errors.Join(r.Install(ctx, r.service.Addr().String()), r.WriteKubeconfig(r.Kubeconfig(), devcluster.Manager.Name, "")); err != nil {
		return err
	}
	err = work(ctx, r)
	if r.postgres != nil {
		err = errors.Join(err, r.postgres.Stop())
	}
	return err
}

// Kubeconfig is the managers'.
func (r *Rig) Kubeconfig() string { return filepath.Join(r.Dir, "manager.kubeconfig") }

// Manager is one replica. It is started again whenever it ends.
type Manager struct {
	*devcluster.Process
	webhooks, metrics, probes, Profiles string
}

// StartManager starts one with the default settings, but for these flags.
func (r *Rig) StartManager(name, kubeconfig string, flags ...string) (*Manager, error) {
	addresses, err := devcluster.FreeAddresses(4)
	if err != nil {
		return nil, err
	}
	m := &Manager{webhooks: addresses[0], metrics: addresses[1], probes: addresses[2], Profiles: addresses[3]}
	m.Process, err = r.Run(name, append([]string{r.Program, "manager", "--kubeconfig=" + kubeconfig, "--webhook-cert-dir=" + r.CertDir(), "--url=https://" + r.service.Addr().String(),
		"--webhook-bind-address=" + m.webhooks, "--metrics-bind-address=" + m.metrics, "--health-probe-bind-address=" + m.probes, "--pprof-bind-address=" + m.Profiles}, flags...)...)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.managers = append(r.managers, m)
	return m, err
}

// Get returns a page, or nothing if it does not come within a second.
func Get(url string) string {
	response, err := (&http.Client{Timeout: time.Second}).Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // A part is as good as nothing.
	return string(text)
}

// Ready reports what its readiness probe does.
func (m *Manager) Ready() bool { return Get("http://"+m.probes+"/readyz") == "ok" }

// Leads reports whether it thinks that it is the leader.
func (m *Manager) Leads() bool {
	return strings.Contains(Get("http://"+m.metrics+"/metrics"), `leader_election_master_status{name="sop-operator"} 1`)
}

// forward gives each connection to a ready manager, in turn.
func (r *Rig) forward() {
	for turn := 0; ; turn++ {
		from, err := r.service.Accept()
		if err != nil {
			return
		}
		r.mutex.Lock()
		managers := r.managers
		r.mutex.Unlock()
		go func() {
			defer from.Close()
			for i := range managers {
				if m := managers[(turn+i)%len(managers)]; m.Ready() {
					if to, err := net.Dial("tcp", m.webhooks); err == nil {
						// Either side's end is the other's.
						go func() { _, _ = io.Copy(to, from); _ = to.Close() }()
						_, _ = io.Copy(from, to)
					}
					return
				}
			}
		}()
	}
}

// Until waits for something that must come.
func Until(ctx context.Context, patience time.Duration, what string, done func() bool) error {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return errors.Join(fmt.Errorf("waited in vain for %s", what), ctx.Err())
		}
	}
	return nil
}

// Namespace makes one, with an SOPConfig of this spec unless that is empty.
func (r *Rig) Namespace(ctx context.Context, name, spec string) error {
	err := client.IgnoreAlreadyExists(r.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	if err != nil || spec == "" {
		return err
	}
	config := &v1alpha1.SOPConfig{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: v1alpha1.ConfigName}}
	if err := yaml.UnmarshalStrict([]byte(spec), &config.Spec); err != nil {
		return err
	}
	return r.Client.Create(ctx, config)
}

// Define makes an SOP, from more keys of [sop] and the steps of SOP.md.
func (r *Rig) Define(ctx context.Context, namespace, name, header, steps string) error {
	loaded := sopfile.Parse(name, sopfile.Files{
		Manifest: fmt.Sprintf("[sop]\nname = %q\ndescription = 'Load'\nexecution_mode = 'auto'\n%s\n[[triggers]]\ntype = 'manual'\n", name, header),
		Steps:    "## Steps\n" + steps,
	}, v1alpha1.ModeAuto)
	if len(loaded.Errors) > 0 {
		return fmt.Errorf("%s: %v", name, loaded.Errors)
	}
	sop := loaded.Object()
	sop.Namespace = namespace
	return r.Client.Create(ctx, sop)
}
