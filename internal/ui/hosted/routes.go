package hosted

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/ui/console"
	"github.com/sop-operator/sop-operator/internal/ui/signin"
)

// headerHosted tells the page's script that people sign in here.
const headerHosted = "Console-Hosted"

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	for pattern, handler := range s.Routes {
		routes.Handle(pattern, handler)
	}
	s.signIn.Register(routes)
	console.RegisterFiles(routes)
	routes.HandleFunc("GET /namespaces/{namespace}/{$}", console.ServePage)
	routes.HandleFunc("GET /namespaces/{namespace}/approvals/{name}", s.followLink)
	routes.HandleFunc("GET /namespaces/{namespace}/runs/{name}", s.followLink)
	routes.Handle("/namespaces/{namespace}/", s.asVisitor(s.oneNamespace))
	routes.Handle("/", s.asVisitor(s.allNamespaces))

	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		httpapi.Answer(w, 0, "", httpapi.Failf(http.StatusForbidden, "the console takes no request from another site"))
	}))

	outer := http.NewServeMux()
	outer.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	outer.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.namespaces.isReady() {
			http.Error(w, "the namespaces have not been listed yet", http.StatusServiceUnavailable)
		}
	})
	outer.Handle("/", console.WithSecurityHeaders(s.atOwnOrigin(protection.Handler(routes))))
	return outer
}

// atOwnOrigin keeps a console on loopback from answering a page whose name has been made to resolve to loopback.
// Elsewhere TLS does that, and a proxy may change the Host.
func (s *server) atOwnOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.URL.Scheme == "http" && r.Host != s.URL.Host {
			http.Redirect(w, r, s.URL.String()+r.URL.RequestURI(), http.StatusSeeOther)
			return
		}
		w.Header().Set(headerHosted, "true")
		next.ServeHTTP(w, r)
	})
}

// followLink leads from a notice to its page. The sign-in for a vote comes first, so that it interrupts nothing.
func (s *server) followLink(w http.ResponseWriter, r *http.Request) {
	base := console.PathOf(url.PathEscape(r.PathValue("namespace")))
	route := strings.TrimPrefix(r.URL.EscapedPath(), base)
	page := base + "#/" + route
	person, err := s.signIn.Person(r)
	if err != nil || strings.HasPrefix(route, "approvals/") && !s.signIn.IsFresh(person) {
		page = signin.Link(page)
	}
	http.Redirect(w, r, s.URL.String()+page, http.StatusSeeOther)
}

// pagesFor returns what answers a visitor's request.
type pagesFor func(*http.Request, *visitor, console.Account) (http.Handler, error)

func (s *server) asVisitor(choose pagesFor) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		pages, err := s.pagesOf(r, choose)
		switch {
		case errors.Is(err, signin.ErrSignedOut) || apierrors.IsUnauthorized(err):
			httpapi.Answer(w, 0, "", httpapi.Failf(http.StatusUnauthorized, "%v", signin.ErrSignedOut))
		case err != nil:
			// Nothing has been passed on, so a form knows that it was not done.
			httpapi.Answer(w, 0, "", httpapi.Failf(http.StatusFailedDependency, "%s", console.Explain(err)))
		default:
			pages.ServeHTTP(w, r)
		}
	}
}

func (s *server) pagesOf(r *http.Request, choose pagesFor) (http.Handler, error) {
	ctx, cancel := context.WithTimeout(r.Context(), httpapi.Patience)
	defer cancel()
	r = r.WithContext(ctx)
	person, err := s.signIn.Person(r)
	if err != nil {
		return nil, err
	}
	v, err := s.visitorFor(person)
	if err != nil {
		return nil, err
	}
	if !s.namespaces.isReady() {
		return nil, errors.New("the console is still starting")
	}
	return choose(r, v, console.Account{Name: person.Name, VoteRefusal: s.signIn.VoteRefusal(person)})
}

func (s *server) oneNamespace(r *http.Request, v *visitor, account console.Account) (http.Handler, error) {
	namespace := r.PathValue("namespace")
	pages, err := s.namespacePages(r.Context(), v, account, namespace)
	if apierrors.IsForbidden(err) {
		pages = s.pages.Refusal(account, err)
	} else if err != nil {
		return nil, err
	}
	return http.StripPrefix(strings.TrimSuffix(console.PathOf(namespace), "/"), pages), nil
}

func (s *server) namespacePages(
	ctx context.Context, v *visitor, account console.Account, namespace string,
) (http.Handler, error) {
	if !slices.Contains(s.namespaces.list(), namespace) {
		return nil, notOffered(namespace)
	}
	c, err := v.enter(ctx, namespace)
	if err != nil {
		return nil, err
	}
	return s.pages.Namespace(account, c), nil
}

func (s *server) allNamespaces(r *http.Request, v *visitor, account console.Account) (http.Handler, error) {
	clients, err := v.enterAll(r.Context(), s.namespaces.list())
	if err != nil {
		return nil, err
	}
	return s.pages.All(account, clients), nil
}
