// Package userclient is what a user does to the runs of one namespace, under their
// own identity. The command line, the MCP server and the console all go through it.
package userclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
)

// Client acts in one namespace.
type Client struct {
	client.WithWatch
	Namespace string
	config    *rest.Config
	passes    *passes
	// vouched is set where the hosted console speaks for the user.
	vouched *vouched
}

// New sends no request yet.
func New(config *rest.Config, namespace string) (*Client, error) {
	return newClient(config, namespace, client.Options{Scheme: apiclient.NewScheme()})
}

func newClient(config *rest.Config, namespace string, options client.Options) (*Client, error) {
	c, err := client.NewWithWatch(config, options)
	return &Client{WithWatch: c, Namespace: namespace, config: config, passes: &passes{kept: map[access]pass{}}}, err
}

// In returns a client of the same user for another namespace.
func (c *Client) In(namespace string) *Client {
	other := *c
	other.Namespace = namespace
	other.passes = &passes{kept: map[access]pass{}}
	return &other
}

// WithToken returns a client of the same cluster that has only this token as its credential.
func (c *Client) WithToken(token string) (*Client, error) {
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken = token
	return newClient(config, c.Namespace, client.Options{Scheme: c.Scheme(), Mapper: c.RESTMapper()})
}

// May reports whether the user has a right.
func (c *Client) May(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	if c.vouched != nil {
		return c.vouched.may(ctx, right)
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// createRun creates a run in the user's name.
func (c *Client) createRun(ctx context.Context, run *v1alpha1.SOPRun) error {
	run.Annotations = c.vouched.annotations()
	return c.Create(ctx, run)
}

// Key returns that of an object in the namespace.
func (c *Client) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.Namespace, Name: name}
}

// SOP reads one by the name of its object.
func (c *Client) SOP(ctx context.Context, name string) (*v1alpha1.SOP, error) {
	sop := &v1alpha1.SOP{}
	return sop, c.Get(ctx, c.Key(name), sop)
}

// Run reads one.
func (c *Client) Run(ctx context.Context, name string) (*v1alpha1.SOPRun, error) {
	run := &v1alpha1.SOPRun{}
	return run, c.Get(ctx, c.Key(name), run)
}

// patchSpec merges fields into the spec of the very object that was read: if another has taken its name
// since, the patch is refused. So is one with a field that an older operator would drop in silence.
func patchSpec[Spec any](ctx context.Context, c *Client, object client.Object, spec Spec, options ...client.PatchOption) error {
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     Spec              `json:"spec"`
	}{metav1.ObjectMeta{UID: object.GetUID(), Annotations: c.vouched.annotations()}, spec})
	if err != nil {
		return err
	}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch), append(options, client.FieldValidation(metav1.FieldValidationStrict))...)
}

// Explain puts an error of the API server's into a user's words.
func Explain(err error) error {
	switch {
	case err == nil:
		return nil
	case meta.IsNoMatchError(err):
		return errors.New("sop-operator is not installed in this cluster")
	case apiclient.Refusal(err) != err.Error():
		return fmt.Errorf("refused: %s", apiclient.Refusal(err))
	}
	return err
}
