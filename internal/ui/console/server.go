// Package console has the pages of the web console. Server serves them on loopback, with its user's kubeconfig, and
// Hub has them for people who have signed in.
//
// The page itself holds no data. Its script fetches each view as HTML, and merges that into what is shown.
package console

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/sop-operator/sop-operator/internal/folder/authoring"
	"github.com/sop-operator/sop-operator/internal/kube/changes"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/ui/authoringapi"
)

// Options say what there is to show. Either may be nil.
type Options struct {
	Cluster *userclient.Client
	Folder  *authoring.Folder
}

// Server is one launch of the console on loopback. The page sends its token in a header. So no cookie exists that
// another page, even one on another port of this machine, could ride on or read.
type Server struct {
	// Token opens everything but the empty page.
	Token    string
	listener net.Listener
	scope
}

// New returns a server for a listener on loopback.
func New(listener net.Listener, options Options) *Server {
	notifier := &changes.Notifier{}
	shown := scope{Options: options, live: &live{changes: notifier}, changes: notifier}
	return &Server{Token: rand.Text(), listener: listener, scope: shown}
}

// URL has the token in its fragment, which a browser sends to nobody.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/#token=" + s.Token }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	if s.Cluster != nil {
		s.live.start(ctx, s.Cluster)
		go s.live.keepProbing(ctx, s.Cluster)
	}
	return Serve(ctx, s.listener, s.routes())
}

func (s *Server) routes() http.Handler {
	private := s.pages()
	authoringapi.Register(private, s.Folder)
	routes := http.NewServeMux()
	RegisterFiles(routes)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")):
			httpapi.Answer(w, 0, "", errForeign)
		case !httpapi.HasToken(r, s.Token):
			httpapi.Answer(w, 0, "", httpapi.Failf(http.StatusUnauthorized, "give the token that kubectl sop ui printed, as Authorization: Bearer"))
		default:
			private.ServeHTTP(w, r)
		}
	})
	return WithSecurityHeaders(guard(routes))
}

var errForeign = httpapi.Failf(http.StatusForbidden, "the console answers only its own page, at 127.0.0.1 or localhost")

// guard keeps other pages out: also one whose name has been made to resolve to loopback.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		if host != "127.0.0.1" && host != "localhost" || origin != "" && origin != "http://"+r.Host {
			httpapi.Answer(w, 0, "", errForeign)
			return
		}
		next.ServeHTTP(w, r)
	})
}
