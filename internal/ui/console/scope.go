package console

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/sop-operator/sop-operator/internal/kube/changes"
)

// scope is what one person sees on a page: a namespace, a folder, both, or several namespaces.
// The views and the actions are its methods.
type scope struct {
	Options
	live    *live
	changes *changes.Notifier
	// link goes before "#/" in a link to a page of this namespace. It is empty on the pages of one namespace.
	link string
	// others are the namespaces of a page that covers several. Such a page has no Cluster of its own.
	others []*scope
	// account is nil on loopback, where nobody signs in.
	account *Account
	// isRefused is set in the place of a namespace that the person may not see.
	isRefused bool
}

// Account is the person who has signed in to the hosted console.
type Account struct {
	// Name is the one that they are known by at the issuer.
	Name string
	// VoteRefusal is set if the sign-in is too old for a vote.
	VoteRefusal error
}

// namespaces returns those that a list covers.
func (s *scope) namespaces() []*scope {
	if s.Cluster != nil {
		return []*scope{s}
	}
	return s.others
}

// version grows with each change in the namespaces that the page covers.
func (s *scope) version() (sum int64) {
	for _, namespace := range s.namespaces() {
		sum += namespace.live.version.Load()
	}
	return sum
}

// problem says why what the page shows may be out of date.
func (s *scope) problem() error {
	for _, namespace := range s.namespaces() {
		if err := namespace.live.problem(); err != nil {
			return err
		}
	}
	return nil
}

// awaitChange answers once the version is past the given one. It does so after a few seconds in any case, for what no
// watch reports: the folder, logs and the time.
func (s *scope) awaitChange(w http.ResponseWriter, r *http.Request) {
	defer w.WriteHeader(http.StatusNoContent)
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		next := s.changes.Next("")
		if r.FormValue("since") != strconv.FormatInt(s.version(), 10) {
			return
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}
