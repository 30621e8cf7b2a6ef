package devcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/folder/configfile"
	"github.com/sop-operator/sop-operator/internal/folder/sopfile"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/foldersync"
	"github.com/sop-operator/sop-operator/internal/kube/sopconfig"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

const (
	readyFile = "ready.json"
	// importTimeout bounds the wait for SOPs that the API server may never accept.
	importTimeout = 30 * time.Second
)

// Ready is the content of ready.json.
type Ready struct {
	ManagerPID   int64  `json:"managerPID"`
	WebhookURL   string `json:"webhookURL"`
	WebhookToken string `json:"webhookToken"`
	ConsoleURL   string `json:"consoleURL"`
}

// Options configure Run.
type Options struct {
	StateDir string
	// SOPsDir is imported, unless it is empty.
	SOPsDir string
	// Config becomes the SOPConfig and its Secrets, unless it is nil.
	Config *configfile.Config
	// Users may run and approve.
	Users []User
	// Program is the path of sop-operator, for the manager and the Pods.
	Program string
	Out     io.Writer
}

// Run serves a cluster with the operator in it until ctx ends.
func Run(ctx context.Context, options Options) error {
	c, err := StartControlPlane(ctx, options.StateDir, options.Users)
	if err == nil {
		defer c.Stop()
		err = (&dev{ControlPlane: c, Options: options}).run(ctx)
	}
	if ctx.Err() != nil {
		return nil // Whatever was under way was meant to stop.
	}
	return err
}

type dev struct {
	*ControlPlane
	Options
	consoleURL string
}

func (d *dev) run(ctx context.Context) error {
	addresses, err := FreeAddresses(2)
	if err != nil {
		return err
	}
	if err := d.Install(ctx, addresses[0]); err != nil {
		return err
	}
	if err := d.furnish(ctx); err != nil {
		return err
	}
	gateway, err := d.startGateway(ctx)
	if err != nil {
		return err
	}
	d.consoleURL, err = d.startConsole(ctx)
	if err != nil {
		return err
	}
	manager, err := d.startManager(addresses[0])
	if err != nil {
		return err
	}
	archive, err := d.startArchive(ctx, addresses[1])
	if err != nil {
		return err
	}
	if err := await(ctx, d.webhooksAnswer, manager); err != nil {
		return err
	}
	if err := await(ctx, d.archiveAnswers, archive); err != nil {
		return err
	}
	if err := d.keepPublicKeys(ctx); err != nil {
		return err
	}
	// After the manager, so that it stops before it: the Pods can still report.
	if err := d.StartLauncher(ctx, d.Program); err != nil {
		return err
	}
	if err := d.awaitImport(ctx); err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	if err := retry(starting, gateway.listening); err != nil {
		fmt.Fprintf(d.Out, "Not listening yet: %s\n", untrusted.Text(err.Error()))
	}
	return d.keepReadyFile(ctx, manager, gateway)
}

// furnish sets up the namespace default, and writes the kubeconfigs.
func (d *dev) furnish(ctx context.Context) error {
	const namespace = metav1.NamespaceDefault
	users := filepath.Join(d.dir, "users")
	// An earlier start's tokens are no longer valid.
	stale, _ := fs.Glob(os.DirFS(users), "*.kubeconfig")
	err := os.MkdirAll(users, 0o700)
	for _, name := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(users, name)))
	}
	var names []string
	for _, user := range d.Users {
		names = append(names, user.Name)
		err = errors.Join(err, d.WriteKubeconfig(filepath.Join(users, user.Name+".kubeconfig"), user.Name, namespace))
	}
	if d.Options.Config != nil {
		err = errors.Join(err, d.configure(ctx, namespace))
	}
	return errors.Join(err,
		d.Grant(ctx, namespace, "runner", names...),
		d.Grant(ctx, namespace, "approver", names...),
		d.Grant(ctx, namespace, "logs", names...),
		d.Grant(ctx, namespace, "proposer", names...),
		d.WriteKubeconfig(filepath.Join(d.dir, "kubeconfig"), Admin.Name, namespace),
	)
}

func (d *dev) configure(ctx context.Context, namespace string) (err error) {
	for _, credential := range d.Options.Config.Credentials {
		value, known := credential.Value()
		if !known {
			fmt.Fprintf(d.Out, "The file does not have %s in the clear. To set it:\n  %s\n", untrusted.Text(credential.From), credential.Command())
			continue
		}
		err = errors.Join(err, apiclient.Apply(ctx, d.Client, &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: credential.Ref.Name},
			Data:       map[string][]byte{credential.Ref.Key: []byte(value)},
		}, fieldOwner))
	}
	config := d.Options.Config.Object()
	config.Namespace = namespace
	return errors.Join(err, apiclient.Apply(ctx, d.Client, config, fieldOwner))
}

func (d *dev) startManager(webhookAddress string) (*Process, error) {
	kubeconfig := filepath.Join(d.CertDir(), "manager.kubeconfig")
	if err := d.WriteKubeconfig(kubeconfig, Manager.Name, OperatorNamespace); err != nil {
		return nil, err
	}
	// The lock on the state folder already makes this the only manager, and
	// without a lease to wait for, a restart is immediate.
	command := []string{d.Program, "manager",
		"--kubeconfig=" + kubeconfig, "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0",
		"--webhook-bind-address=" + webhookAddress, "--webhook-cert-dir=" + d.CertDir(), "--url=https://" + webhookAddress,
		"--console-url=" + d.consoleURL}
	if d.SOPsDir != "" {
		dir, err := filepath.Abs(d.SOPsDir)
		if err != nil {
			return nil, err
		}
		command = append(command, "--sops-dir="+dir, "--sops-namespace="+metav1.NamespaceDefault)
	}
	return d.Run("manager", command...)
}

// awaitImport holds ready.json back until the folder's SOPs can be run, and
// names those that cannot.
func (d *dev) awaitImport(ctx context.Context) error {
	if d.SOPsDir == "" {
		return nil
	}
	s, err := sopconfig.Settings(ctx, d.Client, metav1.NamespaceDefault)
	if err != nil {
		return err
	}
	tree, err := sopfile.LoadTree(d.SOPsDir, s.DefaultExecutionMode)
	if err != nil {
		fmt.Fprintf(d.Out, "Nothing is imported until it can be read: %v\n", err)
	}
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	for _, loaded := range tree.SOPs {
		if len(loaded.Errors) > 0 {
			fmt.Fprintf(d.Out, "Not imported: %s\n", untrusted.Text(loaded.Errors[0].String()))
		} else if err := retry(ctx, func(ctx context.Context) error { return d.imported(ctx, loaded.Object()) }); err != nil {
			fmt.Fprintf(d.Out, "Not imported yet: %s; see logs/manager.log\n", untrusted.Text(loaded.Folder))
		}
	}
	return nil
}

func (d *dev) imported(ctx context.Context, want *v1alpha1.SOP) error {
	have := &v1alpha1.SOP{}
	if err := d.Client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: want.Name}, have); err != nil {
		return err
	}
	if have.Status.ObservedGeneration != have.Generation || (foldersync.Sync{Owner: foldersync.Manager}).Owns(have) && len(foldersync.Differences(have, want)) > 0 {
		return errors.New("not up to date")
	}
	return nil
}

// keepReadyFile writes ready.json again whenever a restarted manager answers, or the token has been replaced.
func (d *dev) keepReadyFile(ctx context.Context, manager *Process, gateway *gateway) error {
	var announced Ready
	ready, seconds := Ready{WebhookURL: gateway.url, ConsoleURL: d.consoleURL}, time.Tick(time.Second)
	for ticks := time.Tick(pollInterval); ctx.Err() == nil; <-ticks {
		select {
		case <-seconds:
			gateway.refreshToken(ctx)
			_ = d.keepPublicKeys(ctx) // The file stays as it is until the next try.
		default:
		}
		ready.ManagerPID, ready.WebhookToken = manager.pid.Load(), *gateway.token.Load()
		if ready.ManagerPID == 0 || ready == announced || d.webhooksAnswer(ctx) != nil {
			continue
		}
		data, err := json.Marshal(ready)
		if err == nil {
			err = renameio.WriteFile(filepath.Join(d.dir, readyFile), append(data, '\n'), 0o600)
		}
		if err != nil {
			return err
		}
		if announced.ManagerPID == 0 {
			fmt.Fprintf(d.Out, "The cluster is ready. To use it:\n\n  export KUBECONFIG=%s\n\n", filepath.Join(d.dir, "kubeconfig"))
			fmt.Fprintf(d.Out, "The console is at %s\n\n", d.consoleURL)
		} else if announced.ManagerPID != ready.ManagerPID {
			fmt.Fprintf(d.Out, "The manager ended and was started again; see %s\n", manager.logPath())
		}
		announced = ready
	}
	return nil
}
