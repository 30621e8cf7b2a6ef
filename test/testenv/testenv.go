// Package testenv runs the operator on a real kube-apiserver and etcd, for the tests in test/integration.
//
// The tests of a package share one control plane and one manager, which runs in the test's process under its real
// RBAC. Each test has a namespace of its own. Those that stop the manager or change the cluster do not call
// t.Parallel, and so run alone.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/repo"
)

// Main sets these before the first test.
var (
	// Plane is the API server with its etcd.
	Plane *devcluster.ControlPlane
	// Manager is the operator's manager.
	Manager *ManagerProcess
	// Scratch is the folder with the cluster's state, the kubeconfigs and the logs. It is kept if a test fails.
	Scratch string
)

// Options are what differs between the test packages.
type Options struct {
	// LeaderElect has the manager run its controllers only while it holds the Lease.
	LeaderElect bool
	// Prepare starts what the API server depends on, until ctx ends, and returns more flags for it.
	Prepare func(ctx context.Context) (serverFlags []string, err error)
}

// Main is the TestMain of a package: it starts the cluster, runs the tests, and exits.
func Main(m *testing.M, options Options) {
	var err error
	Scratch, err = os.MkdirTemp("", "sop-integration")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if err := runTests(context.Background(), m, options); err != nil {
		fmt.Fprintf(os.Stderr, "%v\nThe logs are in %s\n", err, Scratch)
		os.Exit(1)
	}
	if err := os.RemoveAll(Scratch); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(ctx context.Context, m *testing.M, options Options) error {
	programs, err := repo.BuildPrograms(ctx)
	if err != nil {
		return err
	}
	managerLog := filepath.Join(Scratch, "manager.log")
	if err := errors.Join(setEnvironment(programs), logTo(managerLog)); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var serverFlags []string
	if options.Prepare != nil {
		serverFlags, err = options.Prepare(ctx)
		if err != nil {
			return err
		}
	}
	Plane, err = devcluster.StartControlPlane(ctx, filepath.Join(Scratch, "state"), users, serverFlags...)
	if err != nil {
		return err
	}
	defer Plane.Stop()

	Manager, err = installOperator(ctx, options)
	if err != nil {
		return err
	}
	// A test may have restarted the manager, so its stop function is looked up at the end.
	defer func() { Manager.stop() }()

	if err := Plane.StartLauncher(ctx, filepath.Join(programs, "sop-operator")); err != nil {
		return err
	}
	code := m.Run()
	if err := checkForPanics(managerLog); err != nil {
		return err
	}
	if code != 0 {
		return fmt.Errorf("the tests ended with code %d", code)
	}
	return nil
}

// checkForPanics finds what no test may notice: a controller recovers from a panic, and its next try can succeed.
func checkForPanics(logPath string) error {
	logged, err := os.ReadFile(logPath)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(logged)) {
		if strings.Contains(line, `"msg":"Observed a panic"`) {
			return fmt.Errorf("the manager has panicked: %s", line)
		}
	}
	return nil
}

// setEnvironment puts our programs and the control plane's on the PATH, as a user has them.
func setEnvironment(programs string) error {
	path := []string{programs, repo.Path("bin", "k8s"), os.Getenv("PATH")}
	return errors.Join(
		os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator))),
		os.Setenv("KUBECACHEDIR", filepath.Join(Scratch, "cache")),
	)
}

func logTo(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(file, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	return nil
}
