package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
)

// server returns a client for the API server's own endpoints.
func (b *bench) server() rest.Interface {
	return discovery.NewDiscoveryClientForConfigOrDie(b.Config(devcluster.Admin.Name)).RESTClient()
}

// serverCPU returns the CPU time that the API server has had.
func (b *bench) serverCPU(ctx context.Context) (time.Duration, error) {
	metrics, err := b.server().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(metrics)) {
		if seconds, found := strings.CutPrefix(line, "process_cpu_seconds_total "); found {
			return time.ParseDuration(strings.TrimSpace(seconds) + "s")
		}
	}
	return 0, errors.New("the API server does not report its CPU time")
}

// profile calls work. With -profiles, it also saves the CPU profiles of five seconds from then on.
func (b *bench) profile(ctx context.Context, name string, work func() error) error {
	if b.profiles == "" {
		return work()
	}
	manager := discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: "http://" + b.manager.Profiles})
	var group errgroup.Group
	for program, api := range map[string]rest.Interface{"manager": manager.RESTClient(), "apiserver": b.server()} {
		group.Go(func() error {
			profile, err := api.Get().AbsPath("/debug/pprof/profile").Param("seconds", "5").DoRaw(ctx)
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(b.profiles, name+"-"+program+".pprof"), profile, 0o600)
		})
	}
	group.Go(work)
	return group.Wait()
}
