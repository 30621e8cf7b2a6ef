package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/rig"
)

const adapterToken = "token-of-the-benchmark"

// adapterProcess is a real adapter under its own account and role. The benchmark starts it, so that it has no Pod.
type adapterProcess struct {
	*devcluster.Process
	url string
}

// startAdapter returns once an adapter has read the SOPs and the runs. env has more variables, as NAME=value.
func (b *bench) startAdapter(ctx context.Context, spec adapterplan.Spec, env ...string) (*adapterProcess, error) {
	name := spec.Namespace + "-" + spec.Key.Name()
	kubeconfig := filepath.Join(b.Dir, name+".kubeconfig")
	secrets := filepath.Join(b.Dir, name+".secrets")
	addresses, err := devcluster.FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(b.admitAdapter(ctx, spec, kubeconfig), writeSecrets(spec, secrets)); err != nil {
		return nil, err
	}
	command := append([]string{"env"}, env...)
	command = append(command,
		"KUBECONFIG="+kubeconfig,
		protocol.EnvSecrets+"="+secrets,
		adapterplan.EnvSpec+"="+jsonvalue.Compact(spec),
		adapterplan.EnvEvents+"="+addresses[0],
		adapterplan.EnvProbes+"="+addresses[1],
		b.Program, "adapter")
	process, err := b.Run(name, command...)
	if err != nil {
		return nil, err
	}
	connected := func() bool {
		return strings.Contains(rig.Get("http://"+addresses[1]+"/metrics"), "\nsop_operator_adapter_connected 1")
	}
	adapter := &adapterProcess{Process: process, url: "http://" + addresses[0]}
	return adapter, rig.Until(ctx, patience, "the adapter "+name, connected)
}

// admitAdapter makes an adapter's Lease and RoleBinding, unless the manager has, and a kubeconfig for its account.
func (b *bench) admitAdapter(ctx context.Context, spec adapterplan.Spec, kubeconfig string) error {
	lease := podspec.AdapterLease(spec, time.Now())
	binding := podspec.AdapterOf(spec, lease, v1alpha1.PodConfig{}, podspec.Installation{}).Binding
	binding.OwnerReferences = nil
	if err := errors.Join(
		client.IgnoreAlreadyExists(b.api.Create(ctx, lease)),
		client.IgnoreAlreadyExists(b.api.Create(ctx, binding)),
		b.WriteKubeconfig(kubeconfig, devcluster.Admin.Name, spec.Namespace),
	); err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return err
	}
	config.AuthInfos[devcluster.Admin.Name].Impersonate = spec.Key.User(spec.Namespace)
	return clientcmd.WriteToFile(*config, kubeconfig)
}

func writeSecrets(spec adapterplan.Spec, dir string) error {
	for _, ref := range spec.Secrets() {
		if err := os.MkdirAll(filepath.Join(dir, ref.Name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, ref.Name, ref.Key), []byte(adapterToken), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// post sends a request with the token, and returns the status and the runs of the answer.
func (a *adapterProcess) post(ctx context.Context, path, body string) (status int, runs []string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	// Both the webhook adapter and that of a forge take the token in this header. Only the forge's reads the event.
	request.Header.Set("X-Gitlab-Token", adapterToken)
	request.Header.Set("X-GitHub-Event", "issues")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	var answer httpapi.Runs
	err = json.NewDecoder(response.Body).Decode(&answer)
	return response.StatusCode, answer.Runs, err
}

// expect is post that fails unless the answer has a status.
func (a *adapterProcess) expect(ctx context.Context, want int, path, body string) error {
	status, _, err := a.post(ctx, path, body)
	if err == nil && status != want {
		return fmt.Errorf("%s was answered with %d, and not %d", path, status, want)
	}
	return err
}

// cpuTime returns what the adapter's threads have had. It is finer than the ticks that usage counts, and needs Linux.
func (a *adapterProcess) cpuTime() (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", a.PID())) // The pattern is well-formed.
	for _, file := range files {
		var used time.Duration
		text, _ := os.ReadFile(file) // A thread that has ended counts as 0.
		_, _ = fmt.Sscan(string(text), &used)
		total += used
	}
	return total
}
