package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
)

// Explain puts an error into a user's words.
func Explain(err error) string {
	switch {
	case isOperatorDown(err):
		return "the operator does not answer, and the cluster takes no change without it; try again in a moment"
	case errors.Is(err, context.DeadlineExceeded):
		return "the cluster does not answer in time"
	case utilnet.IsConnectionRefused(err):
		return "the cluster does not answer: it refuses the connection"
	case errors.Is(err, io.EOF) && unreachable(err) || utilnet.IsConnectionReset(err):
		return "the cluster does not answer: the connection broke"
	case unreachable(err):
		return "the cluster does not answer: " + rootCause(err).Error()
	default:
		return inPlainWords(err)
	}
}

// isOperatorDown reports whether the API server could not reach one of the operator's webhooks.
func isOperatorDown(err error) bool {
	return apierrors.IsInternalError(err) && failedWebhook.MatchString(err.Error())
}

var (
	failedWebhook = regexp.MustCompile(`failed calling webhook "[^"]*\.sop-operator\.io"`)
	missingRight  = regexp.MustCompile(`User "(.*)" cannot (\w+) resource "([^"]+)"`)
)

// resourceNouns are the users' words for the resources.
var resourceNouns = map[string]string{"sops": "SOP", "sopruns": "run", "sopapprovals": "approval"}

// inPlainWords rewords the API server's own messages, and keeps what an error has added around them.
func inPlainWords(err error) string {
	text := userclient.Explain(err).Error()
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		return text
	}
	return strings.Replace(text, status.Error(), rewordStatus(status), 1)
}

func rewordStatus(status *apierrors.StatusError) string {
	details := cmp.Or(status.Status().Details, &metav1.StatusDetails{})
	noun, isOurs := resourceNouns[details.Kind]
	right := missingRight.FindStringSubmatch(status.Error())
	_, forbiddenBecause, _ := strings.Cut(status.Error(), " is forbidden: ")
	switch {
	case apierrors.IsForbidden(status) && right != nil:
		return fmt.Sprintf("%s does not have the right to %s %s in this namespace", right[1], right[2], right[3])
	case apierrors.IsForbidden(status) && forbiddenBecause != "":
		return forbiddenBecause
	case apierrors.IsNotFound(status) && isOurs:
		return fmt.Sprintf("the %s %s was not found", noun, details.Name)
	default:
		return status.Error()
	}
}

// unreachable reports whether a request got no whole answer from the API server.
func unreachable(err error) bool {
	_, failedOnTheWay := errors.AsType[*url.Error](err)
	return failedOnTheWay ||
		errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsConnectionReset(err)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
