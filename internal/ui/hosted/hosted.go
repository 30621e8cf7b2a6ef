// Package hosted serves the console to people who sign in. Each request acts as its person, and never as the console.
package hosted

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/ui/console"
	"github.com/sop-operator/sop-operator/internal/ui/signin"
)

// Mode says how the API server learns who a person is.
type Mode string

const (
	// ModeToken passes the person's own token on.
	ModeToken Mode = "token"
	// ModeVouch has the console speak for them, in the namespaces that opt in.
	ModeVouch Mode = "vouch"
)

// Options configure Serve.
type Options struct {
	// URL is the console's origin, as ParseURL returns it.
	URL      *url.URL
	Mode     Mode
	Provider signin.Provider
	// SessionLifetime is how long a session lasts, and VoteAge how old a sign-in may be for a vote.
	SessionLifetime, VoteAge time.Duration
	// Namespace is the operator's own. Namespaces are those that it serves, or none for all.
	Namespace  string
	Namespaces []string
	// Routes are served beside the console's own.
	Routes map[string]http.Handler
}

// The defaults of Options.
const (
	DefaultSessionLifetime = 8 * time.Hour
	DefaultVoteAge         = 15 * time.Minute
)

// ParseURL checks the address at which browsers reach the console.
func ParseURL(text string) (*url.URL, error) {
	if _, err := notice.NewLinks(text); err != nil {
		return nil, err
	}
	origin, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err == nil && origin.Scheme != "https" && !isLoopback(origin) {
		return nil, errors.New("it must begin with https://, or anyone on the way could take over a session")
	}
	return origin, err
}

func isLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

type server struct {
	Options
	// own has the console's account.
	own        *userclient.Client
	signIn     *signin.Service
	pages      *console.Hub
	namespaces *directory
	// visitors has a *visitor for each token that is in use.
	visitors *cache.LRUExpireCache
}

// Serve answers until ctx ends. config has the console's own account.
func Serve(ctx context.Context, listener net.Listener, config *rest.Config, options Options) error {
	if options.Mode != ModeToken && options.Mode != ModeVouch {
		return fmt.Errorf("the mode is %q, and must be %s or %s", options.Mode, ModeToken, ModeVouch)
	}
	if options.SessionLifetime <= 0 || options.VoteAge <= 0 {
		return errors.New("the lifetime of a session and the age of a sign-in must be more than zero")
	}
	// Every request reads its session, and the API server shares its time out fairly by itself.
	config = rest.CopyConfig(config)
	config.QPS = -1
	own, err := userclient.New(config, options.Namespace)
	if err != nil {
		return err
	}
	s := &server{
		Options:  options,
		own:      own,
		pages:    console.NewHub(ctx, own),
		visitors: cache.NewLRUExpireCache(mostVisitors),
	}
	s.namespaces, err = watchNamespaces(ctx, config, own, options)
	if err != nil {
		return err
	}
	s.signIn = signin.New(signin.Options{
		URL:        options.URL,
		Provider:   options.Provider,
		Accept:     s.accept,
		NeedsToken: options.Mode == ModeToken,
		Lifetime:   options.SessionLifetime,
		VoteAge:    options.VoteAge,
		Client:     own,
		Namespace:  options.Namespace,
		Clock:      clock.RealClock{},
	})
	go s.signIn.Sweep(ctx)
	return console.Serve(ctx, listener, s.routes())
}

// accept tells someone at the sign-in, and not on each page, if the API server does not know them.
func (s *server) accept(ctx context.Context, person signin.Person) error {
	v, err := s.visitorFor(person)
	if err != nil {
		return err
	}
	name, err := v.client.User(ctx)
	if apierrors.IsUnauthorized(err) {
		return errors.New("the API server does not accept the token of your identity provider; " +
			"an admin must make it trust that issuer and client, or give the console the mode vouch")
	}
	if err != nil {
		return fmt.Errorf("the cluster does not say who you are: %w", err)
	}
	return signin.CheckName(name)
}
