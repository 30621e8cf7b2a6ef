package userclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/spec/params"
)

// RunName returns the name of the run that one request for an SOP creates. The key tells that request from any other.
func RunName(sop, key string) string {
	// The whole name is no longer than a generated one may be.
	const longestPrefix = 52
	prefix := strings.TrimRight(sop[:min(len(sop), longestPrefix)], ".-")
	digest := sha256.Sum256([]byte(sop + "/" + key))
	return fmt.Sprintf("%s-%x", prefix, digest[:5])
}

// StartOnce creates the run with the name RunName(sop, key). So a request that is repeated creates no second run.
func (c *Client) StartOnce(ctx context.Context, sop, key string, request params.Request) error {
	return c.createRun(ctx, &v1alpha1.SOPRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: RunName(sop, key)},
		Spec:       request.RunOf(sop),
	})
}

// User returns the caller's name, as votes, reports and cancels record it.
func (c *Client) User(ctx context.Context) (string, error) {
	if c.vouched != nil {
		return c.vouched.person.Username, nil
	}
	self := &authenticationv1.SelfSubjectReview{}
	err := c.Create(ctx, self)
	return self.Status.UserInfo.Username, err
}

// ownRefusal is an error with which this client has turned a request down itself.
type ownRefusal struct{ error }

// Refused reports whether the error of a write proves that nothing was stored.
// After any other error, such as a timeout or a broken connection, the write may have taken effect.
func Refused(err error) bool {
	if _, isOwn := errors.AsType[ownRefusal](err); isOwn {
		return true
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op == "dial"
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return false
	}
	// Admission comes before storage, whatever status it fails with.
	inAdmission := apiclient.Refusal(err) != err.Error() || strings.Contains(err.Error(), "failed calling webhook")
	code := status.Status().Code
	return inAdmission || code < http.StatusInternalServerError && code != http.StatusRequestTimeout
}
