package userclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/archiveapi"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// vouched is a person whom the API server does not know, and for whom the hosted console speaks.
type vouched struct {
	console client.Client
	person  authenticationv1.UserInfo
}

// VouchingFor returns a client that uses the account of c, which is the console's, for a person and their groups.
// It sends only the requests that RBAC allows under their prefixed names, and its writes are recorded as theirs.
func (c *Client) VouchingFor(name string, groups []string) (*Client, error) {
	v := &vouched{console: c.WithWatch, person: authenticationv1.UserInfo{Username: approval.ConsoleUser(name)}}
	for _, group := range groups {
		v.person.Groups = append(v.person.Groups, approval.ConsoleGroup(group))
	}
	config := rest.CopyConfig(c.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return rightsCheck{v, next} })
	vouching, err := newClient(config, c.Namespace, client.Options{Scheme: c.Scheme(), Mapper: c.RESTMapper()})
	vouching.vouched = v
	return vouching, err
}

// annotations returns those that tell the webhook whose write it is. Without a vouched person, there are none.
func (v *vouched) annotations() map[string]string {
	if v == nil {
		return nil
	}
	return map[string]string{v1alpha1.AnnotationVouchedFor: jsonvalue.Compact(v.person)}
}

func (v *vouched) may(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	return apiclient.May(ctx, v.console, v.person, right)
}

// require returns the API server's kind of error if the person lacks a right.
func (v *vouched) require(ctx context.Context, right authorizationv1.ResourceAttributes) error {
	allowed, err := v.may(ctx, right)
	if allowed || err != nil {
		return err
	}
	cause := fmt.Errorf("%s may not %s %s in the namespace %s",
		v.person.Username, right.Verb, path.Join(right.Resource, right.Subresource), right.Namespace)
	return apierrors.NewForbidden(schema.GroupResource{Group: right.Group, Resource: right.Resource}, right.Name, cause)
}

// checkTicket asks of the person what the archive asks of the console.
func (v *vouched) checkTicket(ctx context.Context, namespace string, wanted access) error {
	if v == nil {
		return nil
	}
	if wanted.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	runs := authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Group: v1alpha1.GroupVersion.Group, Resource: "sopruns"}
	if err := v.require(ctx, runs); err != nil || !wanted.logs {
		return err
	}
	return v.require(ctx, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "pods", Subresource: "log"})
}

// rightsCheck is below every client that is made from a configuration, so no request can go around it.
type rightsCheck struct {
	*vouched
	next http.RoundTripper
}

var requestParser = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (c rightsCheck) RoundTrip(r *http.Request) (*http.Response, error) {
	err := c.check(r)
	if err == nil {
		return c.next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close() // It is in memory.
	}
	// Whatever has failed, the request was not sent. An answer says so, where an error would leave its outcome open.
	status := apierrors.NewTooManyRequests("your rights cannot be checked: "+err.Error(), 0).Status()
	if refusal, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && apierrors.IsForbidden(err) {
		status = refusal.Status()
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &http.Response{
		StatusCode: int(status.Code),
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewBufferString(jsonvalue.Compact(status))),
		Request:    r,
	}, nil
}

func (c rightsCheck) check(r *http.Request) error {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil {
		return err
	}
	// checkTicket has decided on these.
	isTicket := info.APIGroup == archiveapi.TicketKind.Group && info.Verb == "create"
	usesTicket := info.Resource == "services" && info.Subresource == "proxy" && r.Header.Get(archiveapi.HeaderTicket) != ""
	if isTicket || usesTicket {
		return nil
	}
	return c.require(r.Context(), authorizationv1.ResourceAttributes{
		Namespace:   info.Namespace,
		Verb:        info.Verb,
		Group:       info.APIGroup,
		Resource:    info.Resource,
		Subresource: info.Subresource,
		Name:        info.Name,
	})
}
