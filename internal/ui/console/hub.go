package console

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/sop-operator/sop-operator/internal/kube/changes"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
)

// unusedLife is how long a namespace is followed after someone has last looked at it.
const unusedLife = 15 * time.Minute

// Hub has the pages of the hosted console. It follows each namespace once for everyone, with the console's own account.
// So its caller must have checked that a person may list a namespace, before it asks for their pages.
type Hub struct {
	// follow starts the watches of a namespace, and returns what stops them.
	follow  func(*live, string) context.CancelFunc
	changes changes.Notifier

	mutex    sync.Mutex
	followed map[string]*followed
}

type followed struct {
	*live
	stop   context.CancelFunc
	usedAt time.Time
}

// NewHub returns one that follows namespaces until ctx ends.
func NewHub(ctx context.Context, own *userclient.Client) *Hub {
	h := &Hub{followed: map[string]*followed{}}
	h.follow = func(l *live, namespace string) context.CancelFunc {
		ctx, stop := context.WithCancel(ctx)
		l.start(ctx, own.In(namespace))
		return stop
	}
	go wait.Until(h.dropUnused, time.Minute, ctx.Done())
	return h
}

func (h *Hub) liveOf(namespace string) *live {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	entry := h.followed[namespace]
	if entry == nil {
		entry = &followed{live: &live{changes: &h.changes}}
		entry.stop = h.follow(entry.live, namespace)
		h.followed[namespace] = entry
	}
	entry.usedAt = time.Now()
	return entry.live
}

func (h *Hub) dropUnused() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for namespace, entry := range h.followed {
		if time.Since(entry.usedAt) > unusedLife {
			entry.stop()
			delete(h.followed, namespace)
		}
	}
}

// PathOf returns the address of the page of a namespace.
func PathOf(namespace string) string { return "/namespaces/" + namespace + "/" }

func (h *Hub) scopeFor(account Account, person *userclient.Client) *scope {
	return &scope{Options: Options{Cluster: person}, live: h.liveOf(person.Namespace), changes: &h.changes, account: &account}
}

// Namespace returns the views and actions of one namespace, which use a person's own client.
func (h *Hub) Namespace(account Account, person *userclient.Client) http.Handler {
	return h.scopeFor(account, person).pages()
}

// All returns the views that cover several namespaces. It takes the person's client for each.
func (h *Hub) All(account Account, person []*userclient.Client) http.Handler {
	all := &scope{changes: &h.changes, account: &account}
	for _, c := range person {
		one := h.scopeFor(account, c)
		one.link = PathOf(c.Namespace)
		all.others = append(all.others, one)
	}
	return all.pages()
}

// Refusal returns what takes the place of a namespace that a person may not see.
func (h *Hub) Refusal(account Account, cause error) http.Handler {
	empty := &scope{changes: &h.changes, account: &account, isRefused: true}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /changes", empty.awaitChange)
	routes.Handle("GET /views/", empty.show("", func(*http.Request) (page, error) { return page{}, cause }))
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		httpapi.Answer(w, 0, "", httpapi.Failf(http.StatusForbidden, "%v", cause))
	})
	return routes
}
