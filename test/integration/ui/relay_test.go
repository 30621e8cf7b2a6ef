package ui

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// relay passes requests on to a server of the test, as a network does that can fail.
type relay struct {
	server *httptest.Server
	proxy  *httputil.ReverseProxy
	state  atomic.Int32
}

// The states of a relay. One that loses a write, or its reply, is down from then on.
const (
	up int32 = iota
	down
	losesWrite
	losesReply
)

func newRelay(t *testing.T, target string, transport http.RoundTripper) *relay {
	t.Helper()
	address, err := url.Parse(target)
	must.Succeed(t, err)
	r := &relay{proxy: httputil.NewSingleHostReverseProxy(address)}
	r.proxy.Transport = transport
	r.proxy.FlushInterval = -1
	r.proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	r.server = httptest.NewServer(r)
	t.Cleanup(func() {
		r.fail()
		r.server.Close()
	})
	return r
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	path := request.URL.Path
	isWrite := request.Method != http.MethodGet && (strings.HasPrefix(path, "/actions/") || strings.Contains(path, "/namespaces/"))
	isDryRun := request.URL.Query().Has("dryRun")
	state := r.state.Load()
	if state != down && (state == up || !isWrite || isDryRun) {
		r.proxy.ServeHTTP(w, request)
		return
	}
	if state == losesReply {
		r.proxy.ServeHTTP(httptest.NewRecorder(), request)
	}
	r.state.CompareAndSwap(state, down)
	panic(http.ErrAbortHandler)
}

// fail also breaks the connections that are open.
func (r *relay) fail() {
	r.state.Store(down)
	r.server.CloseClientConnections()
}

func (r *relay) restore() { r.state.Store(up) }

// withClusterRelay starts a console that reaches the API server through a relay.
func withClusterRelay(ns testenv.Namespace) (string, *relay) {
	ns.T.Helper()
	config := testenv.Plane.Config(ns.User)
	transport, err := rest.TransportFor(config)
	must.Succeed(ns.T, err)
	r := newRelay(ns.T, config.Host, transport)
	address, _ := startConsole(ns, "--server", r.server.URL)
	return address, r
}

// withBrowserRelay starts a console that the browser reaches through a relay.
func withBrowserRelay(ns testenv.Namespace) (string, *relay) {
	ns.T.Helper()
	address, _ := startConsole(ns)
	origin, token, _ := strings.Cut(address, "/#")
	r := newRelay(ns.T, origin, http.DefaultTransport)
	return r.server.URL + "/#" + token, r
}
