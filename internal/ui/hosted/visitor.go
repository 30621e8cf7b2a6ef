package hosted

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/ui/signin"
)

const (
	mostVisitors = 1000
	visitorLife  = time.Hour
	// verdictLife is how long someone still sees a namespace's lists after they have lost the right to.
	verdictLife = 20 * time.Second
	// parallelChecks bounds the access reviews of one page.
	parallelChecks = 16
)

// cachedResources are those that the console reads with its own account, and keeps for everyone.
var cachedResources = []string{"sopruns", "sopapprovals", "sops", "sopfreezes"}

// visitor is a person with a token, and what the cluster has lately said about their rights.
type visitor struct {
	client *userclient.Client

	mutex    sync.Mutex
	verdicts map[string]verdict
}

// verdict says whether a visitor may see a namespace.
type verdict struct {
	// client acts in the namespace. It is nil if refusal is set.
	client  *userclient.Client
	refusal error
	at      time.Time
}

func (s *server) visitorFor(person signin.Person) (*visitor, error) {
	if known, found := s.visitors.Get(person.Token); found {
		return known.(*visitor), nil
	}
	v := &visitor{verdicts: map[string]verdict{}}
	var err error
	if s.Mode == ModeVouch {
		v.client, err = s.own.VouchingFor(person.Name, person.Groups)
	} else {
		v.client, err = s.own.WithToken(person.Token)
	}
	if err != nil {
		return nil, err
	}
	s.visitors.Add(person.Token, v, visitorLife)
	return v, nil
}

// enter returns the visitor's client for a namespace, if they may list all that the console caches of it.
// Otherwise the error is a Forbidden.
func (v *visitor) enter(ctx context.Context, namespace string) (*userclient.Client, error) {
	v.mutex.Lock()
	earlier := v.verdicts[namespace]
	v.mutex.Unlock()
	if time.Since(earlier.at) < verdictLife {
		return earlier.client, earlier.refusal
	}

	latest := verdict{at: time.Now(), refusal: v.checkRights(ctx, namespace)}
	if latest.refusal != nil && !apierrors.IsForbidden(latest.refusal) {
		return nil, latest.refusal
	}
	if latest.refusal == nil {
		// The earlier client has the tickets for the archive.
		latest.client = earlier.client
		if latest.client == nil {
			latest.client = v.client.In(namespace)
		}
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.verdicts[namespace] = latest
	return latest.client, latest.refusal
}

func (v *visitor) checkRights(ctx context.Context, namespace string) error {
	for _, resource := range cachedResources {
		right := authorizationv1.ResourceAttributes{
			Namespace: namespace,
			Verb:      "list",
			Group:     v1alpha1.GroupVersion.Group,
			Resource:  resource,
		}
		allowed, err := v.client.May(ctx, right)
		if err != nil {
			return err
		}
		if !allowed {
			return notOffered(namespace)
		}
	}
	return nil
}

// notOffered is the same for a namespace that is another tenant's and for one that does not exist.
func notOffered(namespace string) error {
	refusal := apierrors.NewForbidden(v1alpha1.GroupVersion.WithResource("sopruns").GroupResource(), "", nil)
	refusal.ErrStatus.Message = fmt.Sprintf("you may not list the SOPs, runs, approvals and freezes "+
		"of the namespace %.70q, or this console does not serve it", namespace)
	return refusal
}

// enterAll returns the visitor's clients for those of the namespaces that they may see.
func (v *visitor) enterAll(ctx context.Context, namespaces []string) ([]*userclient.Client, error) {
	clients := make([]*userclient.Client, len(namespaces))
	var checks errgroup.Group
	checks.SetLimit(parallelChecks)
	for i, namespace := range namespaces {
		checks.Go(func() error {
			var err error
			clients[i], err = v.enter(ctx, namespace)
			if apierrors.IsForbidden(err) {
				return nil
			}
			return err
		})
	}
	if err := checks.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(clients, func(c *userclient.Client) bool { return c == nil }), nil
}
