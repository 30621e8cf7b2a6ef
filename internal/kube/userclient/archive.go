package userclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/archiveapi"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// ErrNoArchive says that the namespace has no archive, or that its installation has none.
var ErrNoArchive = errors.New("no archive is installed for this namespace; an admin turns it on with archive.enabled in the chart")

// ArchiveError says why an archive that is installed did not answer.
type ArchiveError struct{ Cause string }

func (e ArchiveError) Error() string { return "the archive cannot be read: " + e.Cause }

// access is what a ticket is for.
type access struct{ allNamespaces, logs bool }

// pass is a ticket that has been stored, with the way to the archive.
type pass struct {
	proof   archiveapi.Proof
	problem string
	url     string
	client  *http.Client
	renewAt time.Time
}

// passes keeps tickets for half their life, so that a long list needs few.
type passes struct {
	mutex sync.Mutex
	kept  map[access]pass
}

func (c *Client) pass(ctx context.Context, wanted access) (pass, error) {
	c.passes.mutex.Lock()
	defer c.passes.mutex.Unlock()
	if kept := c.passes.kept[wanted]; time.Now().Before(kept.renewAt) {
		return kept, nil
	}
	fresh, err := c.newPass(ctx, wanted)
	if err == nil {
		c.passes.kept[wanted] = fresh
	}
	return fresh, err
}

func (c *Client) newPass(ctx context.Context, wanted access, options ...client.CreateOption) (pass, error) {
	if err := c.vouched.checkTicket(ctx, c.Namespace, wanted); err != nil {
		return pass{}, err
	}
	secret := rand.Text()
	object := archiveapi.NewObject()
	object.SetNamespace(c.Namespace)
	object.SetGenerateName("reader-")
	object.Object["spec"] = map[string]any{"secretHash": archiveapi.HashOf(secret), "allNamespaces": wanted.allNamespaces, "logs": wanted.logs}
	if err := c.Create(ctx, object, options...); err != nil {
		return pass{}, explainTicket(err)
	}
	ticket, err := archiveapi.TicketOf(object)
	address := ticket.Spec.Address
	if err != nil {
		return pass{}, err
	}
	if address == nil {
		// No archive has seen the ticket, so none will delete it. Whoever could create it here is usually an admin.
		_ = c.Delete(ctx, object)
		return pass{}, ErrNoArchive
	}

	config, path := c.config, address.ProxyPath
	if address.URL != "" {
		// The user's own credentials go to the API server and nowhere else.
		config, path = &rest.Config{Host: address.URL, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(address.CA)}}, ""
	}
	server, _, errURL := rest.DefaultServerUrlFor(config)
	httpClient, errClient := rest.HTTPClientFor(config)
	if err := cmp.Or(errURL, errClient); err != nil {
		return pass{}, err
	}
	return pass{
		proof:   archiveapi.Proof{Namespace: ticket.Namespace, Name: ticket.Name, Secret: secret},
		problem: ticket.Spec.Problem, url: server.JoinPath(path).String(), client: httpClient, renewAt: time.Now().Add(archiveapi.TicketLife / 2),
	}, nil
}

func explainTicket(err error) error {
	switch {
	case apiclient.Denied(err):
		return err
	case meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		// The right to create tickets comes with the archive.
		return ErrNoArchive
	default:
		return ArchiveError{err.Error()}
	}
}

// errNotKept is the archive's answer for a log that it does not have.
var errNotKept = errors.New("the archive does not have it")

func (c *Client) askArchive(ctx context.Context, wanted access, path, parameter, value string) (io.ReadCloser, error) {
	pass, err := c.pass(ctx, wanted)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, pass.url+path+"?"+url.Values{parameter: {value}}.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(archiveapi.HeaderTicket, jsonvalue.Compact(pass.proof))
	response, err := pass.client.Do(request)
	if err != nil {
		return nil, ArchiveError{outbound.WithoutURL(err).Error()}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusGone {
		return nil, errNotKept
	}
	message, _ := io.ReadAll(io.LimitReader(response.Body, 2000)) // The status says enough without it.
	return nil, ArchiveError{cmp.Or(strings.TrimSpace(string(message)), response.Status)}
}

// ArchiveProblem says why the archive is not storing runs, or nothing if it is. It stores no ticket.
func (c *Client) ArchiveProblem(ctx context.Context) (string, error) {
	pass, err := c.newPass(ctx, access{}, client.DryRunAll)
	return pass.problem, err
}

func (c *Client) archivedPage(ctx context.Context, allNamespaces bool, query archiveapi.Query) (page archiveapi.Page, err error) {
	body, err := c.askArchive(ctx, access{allNamespaces: allNamespaces}, archiveapi.PathRuns, archiveapi.ParameterQuery, jsonvalue.Compact(query))
	if err != nil {
		return page, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&page); err != nil {
		return page, ArchiveError{err.Error()}
	}
	for i := range page.Runs {
		found := &page.Runs[i]
		found.Summary.Archived = true
		if found.Record != nil {
			found.Record.Archived = true
		}
	}
	return page, nil
}

// Evidence opens an export of the runs that a filter selects.
func (c *Client) Evidence(ctx context.Context, allNamespaces bool, filter record.Filter) (io.ReadCloser, error) {
	query := jsonvalue.Compact(archiveapi.Query{Filter: filter})
	return c.askArchive(ctx, access{allNamespaces: allNamespaces}, archiveapi.PathEvidence, archiveapi.ParameterQuery, query)
}

// EvidenceKeys opens the public keys that the archive has signed with, in PEM.
func (c *Client) EvidenceKeys(ctx context.Context) (io.ReadCloser, error) {
	return c.askArchive(ctx, access{}, archiveapi.PathKeys, archiveapi.ParameterQuery, "")
}

// archivedLog opens the end of the log of a Pod that is gone. It returns the given error if there is none.
func (c *Client) archivedLog(ctx context.Context, pod string, gone error) (io.ReadCloser, error) {
	log, err := c.askArchive(ctx, access{logs: true}, archiveapi.PathLog, archiveapi.ParameterPod, pod)
	if errors.Is(err, ErrNoArchive) || errors.Is(err, errNotKept) {
		return nil, gone
	}
	return log, err
}
