// Package webhooks validates SOPs, runs and approvals, and stamps who did what.
package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
)

// +kubebuilder:webhookconfiguration:mutating=true,name=sop-operator
// +kubebuilder:webhookconfiguration:mutating=false,name=sop-operator
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Webhooks answers the API server's admission requests.
type Webhooks struct {
	// Client reads from the cache, and Live from the API server.
	Client client.Client
	Live   client.Reader
	Clock  clock.PassiveClock
	// Operator is the manager's own user name, and Namespace its namespace.
	Operator, Namespace string
	// Backlog returns how many runs wait for an SOP, and how many bytes wait in its namespace.
	Backlog func(namespace, sop string) (runs, bytes int)
}

// Register serves the webhooks at the paths that their markers name.
func (w *Webhooks) Register(server webhook.Server) {
	w.Live = liveReader{w.Live}
	server.Register("/validate-sop", handle(w.validateSOP))
	server.Register("/validate-sopconfig", handle(w.checkConfig))
	server.Register("/validate-sopfreeze", handle(w.validateFreeze))
	server.Register("/mutate-soprun", handle(forCaller(w, w.stampRun)))
	server.Register("/validate-soprun", handle(w.validateRun))
	server.Register("/mutate-sopapproval", handle(forCaller(w, w.castVote)))
	server.Register("/validate-sopapproval", handle(w.validateApproval))
}

// review is one request, and the answer as it takes shape.
type review[T any] struct {
	user authenticationv1.UserInfo
	// via is the console's account, if that speaks for the user.
	via       string
	namespace string
	object    *T
	// old is nil for a create.
	old *T

	// patches are spelt out, because a diff of whole objects would read users'
	// large integers as floats.
	patches  []jsonpatch.Operation
	warnings []string
}

func (r *review[T]) set(path string, value any) {
	r.patches = append(r.patches, jsonpatch.NewOperation("add", path, value))
}

// unset also works for a field that the request does not have.
func (r *review[T]) unset(path string) {
	r.patches = append(r.patches, jsonpatch.NewOperation("add", path, ""), jsonpatch.NewOperation("remove", path, nil))
}

// handle refuses a request with the error that judge returns.
func handle[T any](judge func(context.Context, *review[T]) error) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		r := &review[T]{user: req.UserInfo, namespace: req.Namespace}
		err := json.Unmarshal(req.Object.Raw, &r.object)
		if err == nil && len(req.OldObject.Raw) > 0 {
			err = json.Unmarshal(req.OldObject.Raw, &r.old)
		}
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		err = judge(ctx, r)
		if err == nil {
			return admission.Patched("", r.patches...).WithWarnings(r.warnings...)
		}
		response := admission.Denied(err.Error())
		if _, ok := errors.AsType[unavailable](err); ok {
			response.Result.Code, response.Result.Reason = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable
		} else if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			response.Result.Code, response.Result.Reason = status.ErrStatus.Code, status.ErrStatus.Reason
		}
		return response.WithWarnings(r.warnings...)
	})}
}

func (w *Webhooks) now() v1alpha1.Timestamp { return *v1alpha1.NewTimestamp(w.Clock.Now()) }

// may asks RBAC whether the caller has one of our own verbs on a run.
func (w *Webhooks) may(ctx context.Context, r *review[v1alpha1.SOPRun], verb string) (bool, error) {
	return w.mayOn(ctx, r, verb, r.object.Name)
}

// mayOn is may for any verb, and any run of the namespace.
func (w *Webhooks) mayOn(ctx context.Context, r *review[v1alpha1.SOPRun], verb, name string) (bool, error) {
	right := authorizationv1.ResourceAttributes{Group: v1alpha1.GroupVersion.Group, Resource: "sopruns", Namespace: r.namespace, Name: name, Verb: verb}
	allowed, err := apiclient.May(ctx, w.Client, r.user, right)
	if err != nil {
		return false, unavailable{fmt.Errorf("checking the right to %s: %w", verb, err)}
	}
	return allowed, nil
}
