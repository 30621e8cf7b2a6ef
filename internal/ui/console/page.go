package console

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/folder/authoring"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// section is an entry of the navigation.
type section string

const (
	inInbox    section = "inbox"
	inOverview section = "overview"
	inRuns     section = "runs"
	inSOPs     section = "sops"
	inFolder   section = "folder"
)

// page is a view's title and content.
type page struct {
	Title string
	Body  template.HTML
}

type view func(*http.Request) (page, error)

// templates are parsed at first use, since every command of the CLI links this package.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(helpers).ParseFS(assets, "templates/*.html"))
})

// render spells out control characters and those that turn the direction of text,
// so that what is approved is what was read.
func render[Data any](name, title string, data Data) (page, error) {
	var text strings.Builder
	err := templates().ExecuteTemplate(&text, name, data)
	return page{title, template.HTML(untrusted.Text(text.String()))}, err
}

// frame is all around a page.
type frame struct {
	page
	Section         section
	Namespace, User string
	Dir             string
	HasInbox        bool
	Waiting         int
	// Account is set in the hosted console, and Others on its page for all namespaces.
	Account *Account
	Others  []namespaceLink
	// Problem says why the page, or the one that the browser still shows, may be out of date.
	Problem string
}

type namespaceLink struct{ Name, Link string }

// newFrame returns the navigation around a page.
func (s *scope) newFrame(in section) frame {
	f := frame{Section: in, HasInbox: !s.isFolderOnly() && !s.isRefused, Waiting: s.waiting(), Account: s.account}
	if s.Folder != nil {
		f.Dir = s.Folder.Dir
	}
	if s.Cluster != nil {
		f.Namespace = s.Cluster.Namespace
	}
	if s.Cluster != nil && s.account == nil {
		f.User = *cmp.Or(s.live.user.Load(), new(""))
	}
	for _, other := range s.others {
		f.Others = append(f.Others, namespaceLink{other.Cluster.Namespace, other.link})
	}
	return f
}

func (s *scope) show(in section, build view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// From before the reads, so that no change is missed.
		w.Header().Set("Console-Version", strconv.FormatInt(s.version(), 10))
		ctx, cancel := context.WithTimeout(r.Context(), httpapi.Patience)
		defer cancel()
		content, err := build(r.WithContext(ctx))
		f, status := s.newFrame(in), http.StatusOK
		f.page = content
		if err != nil {
			f.page, status = s.errorPage(err)
		}
		if status == http.StatusServiceUnavailable {
			f.Problem = Explain(err)
		}
		if problem := s.problem(); problem != nil && err == nil && in != inFolder {
			f.Problem = Explain(problem)
		}
		whole, err := render("frame", "", f)
		if err != nil {
			httpapi.Answer(w, 0, "", err)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, string(whole.Body)) // The browser has gone.
	}
}

func notFound(*http.Request) (page, error) {
	return page{}, authoring.Unknown.Errorf("the console has no such page")
}

// errorView takes the place of a view that cannot be shown.
type errorView struct{ Title, Cause, Advice string }

func (s *scope) errorPage(err error) (page, int) {
	v := errorView{Title: "This cannot be shown", Cause: Explain(err), Advice: "The page tries again by itself."}
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, errLoading):
		v.Title = "Loading"
		v.Advice = "A namespace with many runs takes a moment."
	case apierrors.IsNotFound(err) || errors.Is(err, authoring.Unknown):
		v.Title = "Not found"
		v.Advice = "It may have been renamed or deleted. Finished runs are pruned after a while."
		status = http.StatusNotFound
	case apierrors.IsForbidden(err):
		v.Title = "You may not see this"
		v.Advice = "The console has only your own rights. The role sop-operator-viewer lets you read a namespace."
		status = http.StatusForbidden
	case apierrors.IsUnauthorized(err):
		v.Title = "The cluster does not know you"
		v.Advice = "Log in to it again, and restart kubectl sop ui."
		if s.account != nil {
			v.Advice = "Sign out, and sign in again."
		}
		status = http.StatusForbidden
	}
	p, _ := render("error", v.Title, v) // It has nothing that can fail.
	return p, status
}
