// Package devcluster runs a real kube-apiserver and etcd on loopback, with the
// operator installed. It is behind `sop-operator dev` and the tests.
package devcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
)

const (
	loopback = "127.0.0.1"
	// etcd has no authentication, so it listens on sockets in the state
	// folder, and not on a port that every local user could reach. The paths
	// are relative, since a socket's path must be short.
	etcdClientURL = "unix://etcd.sock:0"
	etcdPeerURL   = "unix://etcd-peer.sock:0"
)

// ControlPlane is a running API server with its etcd.
type ControlPlane struct {
	// Client acts as Admin.
	Client       client.Client
	Etcd, Server *Process

	dir         string
	address     string
	certificate []byte
	tokens      map[string]string
	extraFlags  []string
	lock        *flock.Flock
	// stops end what was started, in the order of starting.
	stops []func()
}

// StartControlPlane keeps its data in dir, and finds there what it stored before.
// extraFlags are more flags for the API server.
func StartControlPlane(
	ctx context.Context, dir string, users []User, extraFlags ...string,
) (_ *ControlPlane, err error) {
	c := &ControlPlane{tokens: map[string]string{}, extraFlags: extraFlags}
	if c.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	for _, folder := range []string{c.CertDir(), filepath.Join(c.dir, "logs")} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	c.lock = flock.New(filepath.Join(c.dir, "lock"))
	if locked, err := c.lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("%s is in use by another sop-operator dev", dir), err)
	}
	if err := c.start(ctx, users); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context, users []User) error {
	etcdPath, errEtcd := findBinary("etcd")
	serverPath, errServer := findBinary("kube-apiserver")
	addresses, errAddress := FreeAddresses(1)
	if err := errors.Join(errEtcd, errServer, errAddress, removeIfThere(filepath.Join(c.dir, readyFile)), c.issueCredentials(users)); err != nil {
		return err
	}
	c.address = addresses[0]

	etcd, err := c.Run("etcd", etcdPath, "--data-dir=etcd",
		"--listen-client-urls="+etcdClientURL, "--advertise-client-urls="+etcdClientURL,
		"--listen-peer-urls="+etcdPeerURL, "--initial-advertise-peer-urls="+etcdPeerURL, "--initial-cluster=default="+etcdPeerURL)
	if err != nil {
		return err
	}
	server, err := c.Run("kube-apiserver", append([]string{serverPath}, c.serverFlags(ctx, etcdPath)...)...)
	if err != nil {
		return err
	}
	c.Etcd, c.Server = etcd, server
	probe, err := discovery.NewDiscoveryClientForConfig(c.Config(Admin.Name))
	if err != nil {
		return err
	}
	ready := func(ctx context.Context) error { return probe.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() }
	if err := await(ctx, ready, etcd, server); err != nil {
		return err
	}
	c.Client, err = client.New(c.Config(Admin.Name), client.Options{Scheme: apiclient.NewScheme()})
	return err
}

func (c *ControlPlane) serverFlags(ctx context.Context, etcdPath string) []string {
	_, port, _ := net.SplitHostPort(c.address)
	pki := func(name string) string { return filepath.Join(c.CertDir(), name) }
	flags := []string{
		"--etcd-servers=" + etcdClientURL,
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + port,
		"--tls-cert-file=" + pki(certFile), "--tls-private-key-file=" + pki(keyFile),
		"--token-auth-file=" + pki(tokensFile), "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + pki(accountKeyFile), "--service-account-signing-key-file=" + pki(accountKeyFile),
		"--service-cluster-ip-range=10.0.0.0/16", "--endpoint-reconciler-type=none",
		"--kubelet-client-certificate=" + pki(certFile), "--kubelet-client-key=" + pki(keyFile),
		// Both add finalizers that only kube-controller-manager would remove.
		"--enable-garbage-collector=false", "--disable-admission-plugins=StorageObjectInUseProtection",
		"--shutdown-watch-termination-grace-period=1s",
	}
	// Distributions still ship etcd 3.4, which cannot serve a list as a watch.
	if version, _ := exec.CommandContext(ctx, etcdPath, "--version").Output(); bytes.Contains(version, []byte("Version: 3.4.")) {
		flags = append(flags, "--feature-gates=WatchList=false")
	}
	return append(flags, c.extraFlags...)
}

// Run keeps a program running until Stop, with its output in the logs.
func (c *ControlPlane) Run(name string, command ...string) (*Process, error) {
	p, err := start(name, c.dir, command...)
	if err == nil {
		c.stops = append(c.stops, p.stop)
	}
	return p, err
}

// Stop ends every process, the last one started first. The data stays.
func (c *ControlPlane) Stop() {
	_ = removeIfThere(filepath.Join(c.dir, readyFile)) // The next start removes it too.
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	_ = c.lock.Close() // The lock ends with the process in any case.
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// FreeAddresses returns n different loopback addresses that nothing listens on.
func FreeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
