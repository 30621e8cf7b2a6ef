package sopconfig

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/freeze"
)

// Freezes returns what the freezes of a namespace, and the shared ones of the operator's own, come to at a time.
func Freezes(ctx context.Context, reader client.Reader, namespace, central string, now time.Time) (freeze.State, error) {
	var local, shared v1alpha1.SOPFreezeList
	var errShared error
	var other sync.WaitGroup
	if namespace != central {
		other.Go(func() { errShared = reader.List(ctx, &shared, client.InNamespace(central)) })
	}
	errLocal := reader.List(ctx, &local, client.InNamespace(namespace))
	other.Wait()
	if errLocal != nil {
		return freeze.State{}, fmt.Errorf("reading the SOPFreezes of %s: %w", namespace, errLocal)
	}
	if errShared != nil {
		return freeze.State{}, fmt.Errorf("reading the shared SOPFreezes: %w", errShared)
	}
	isLocalThere := func(object v1alpha1.SOPFreeze) bool { return !object.Spec.Shared }
	return freeze.At(append(local.Items, slices.DeleteFunc(shared.Items, isLocalThere)...), central, now), nil
}

// FreezeWarnings names the settings of a freeze that will not do what they seem to say.
func FreezeWarnings(ctx context.Context, reader client.Reader, object *v1alpha1.SOPFreeze, central string) ([]string, error) {
	directory, err := Directory(ctx, reader, object.Namespace, central)
	return freeze.Warnings(object, directory.Policies(), central), err
}
