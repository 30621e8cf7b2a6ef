package kubernetes

import (
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// The earlier state is read from the API server's history, for each change that needs it.
// So the adapter keeps no copy of the objects, and knows as much after a restart as before.

// lister is the part of a client that reads the history.
type lister interface {
	List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error)
}

// stateBefore returns an object as it was before a change, which is nil for a new one. An error may pass.
func stateBefore(ctx context.Context, history lister, change v1alpha1.Change, object *unstructured.Unstructured) (state map[string]any, known bool, err error) {
	if change == v1alpha1.ChangeCreated {
		return nil, true, nil
	}
	if change == v1alpha1.ChangeDeleted {
		// The watch gives the last state that was stored.
		return object.Object, true, nil
	}
	revision := revisionOf(object)
	if revision <= 1 {
		return nil, false, nil
	}
	// The version of the stream's previous event would do too, but a quiet kind's has often left the history.
	list, err := history.List(ctx, metav1.ListOptions{
		FieldSelector:        fields.OneTermEqualSelector("metadata.name", object.GetName()).String(),
		ResourceVersion:      strconv.FormatUint(revision-1, 10),
		ResourceVersionMatch: metav1.ResourceVersionMatchExact,
	})
	if lacksHistory(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("reading the earlier state of %s: %w", object.GetName(), err)
	}
	for _, earlier := range list.Items {
		// An aggregated API server may ignore the options, and answer with the present.
		if earlier.GetUID() == object.GetUID() && revisionOf(&earlier) < revision {
			earlier.SetManagedFields(nil)
			return earlier.Object, true, nil
		}
	}
	return nil, false, nil
}

// revisionOf returns an object's resource version as a number, or 0 where the server's versions are none.
func revisionOf(object *unstructured.Unstructured) uint64 {
	revision, err := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	if err != nil {
		return 0
	}
	return revision
}

// lacksHistory reports whether the API server has forgotten a version, or cannot list at one.
func lacksHistory(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsInvalid(err) || apierrors.IsMethodNotSupported(err)
}
