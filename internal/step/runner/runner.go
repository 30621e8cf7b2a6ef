// Package runner is the main loop of the operator's Pods: one that does a single attempt, one that serves a run,
// and the worker's.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/step/protocol"
	"github.com/sop-operator/sop-operator/internal/step/tool"
	"github.com/sop-operator/sop-operator/internal/value/secret"
)

// process is this one, as the manager knows it.
type process struct {
	manager *protocol.Client
	site    tool.Site
	// id is lost with the process, so one that starts again in the same Pod cannot take up a claim.
	id string
}

func newProcess(log io.Writer) (*process, error) {
	manager, err := protocol.NewClient(log)
	if err != nil {
		return nil, err
	}
	workspace, err := os.Getwd()
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, protocol.EnvPrefix) })
	site := tool.Site{Workspace: workspace, Secrets: secret.Store(os.Getenv(protocol.EnvSecrets)), Env: env, Log: log}
	// Without a kubeconfig, this is the Pod's own account.
	site.Cluster = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{})
	return &process{manager: manager, site: site, id: rand.Text()}, err
}

func (p *process) claim(ticket protocol.Ticket) protocol.ClaimRequest {
	return protocol.ClaimRequest{Ticket: ticket, Process: p.id}
}

// report goes on trying for as long as the Pod lives, since nothing else knows the outcome.
func (p *process) report(ctx context.Context, ticket protocol.Ticket, result v1alpha1.Result) (protocol.Next, error) {
	request := protocol.ReportRequest{ClaimRequest: p.claim(ticket), Result: result}
	return protocol.Report.Call(context.WithoutCancel(ctx), p.manager, request)
}

// Inject copies this program to a path, from where a container of any image can run it.
func Inject(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
