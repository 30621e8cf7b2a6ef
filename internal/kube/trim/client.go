package trim

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrTrimmed is the refusal to write a trimmed copy.
var ErrTrimmed = errors.New("a trimmed copy cannot be written, since that would erase what it lacks")

// Accept is an option of Get, for a caller that can do with a trimmed copy. It spares a read of the API server.
var Accept client.GetOption = accept{}

type accept struct{}

func (accept) ApplyToGet(*client.GetOptions) {}

// Fill turns a trimmed copy into the whole object, and leaves any other as it is.
// It returns a conflict if the object has changed since the copy was made.
func Fill(ctx context.Context, reader client.Reader, object client.Object) error {
	if !Is(object) {
		return nil
	}
	version := object.GetResourceVersion()
	if err := reader.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	if object.GetResourceVersion() != version {
		return apierrors.NewConflict(schema.GroupResource{}, object.GetName(), errors.New("the cache is behind"))
	}
	return nil
}

// NewClient makes the client of a manager whose cache has trimmed copies.
func NewClient(config *rest.Config, options client.Options) (client.Client, error) {
	cached, err := client.New(config, options)
	if err != nil {
		return nil, err
	}
	options.Cache = nil
	live, err := client.New(config, options)
	if err != nil {
		return nil, err
	}
	return guardedClient{Client: cached, live: live}, nil
}

type guardedClient struct {
	client.Client
	live client.Reader
}

func (c guardedClient) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	if err := c.Client.Get(ctx, key, object, options...); err != nil {
		return err
	}
	if !Is(object) || slices.Contains(options, Accept) {
		return nil
	}
	return c.live.Get(ctx, key, object)
}

func (c guardedClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if Is(object) {
		return ErrTrimmed
	}
	return c.Client.Create(ctx, object, options...)
}

func (c guardedClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if Is(object) {
		return ErrTrimmed
	}
	return c.Client.Update(ctx, object, options...)
}

func (c guardedClient) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	if Is(object) {
		return ErrTrimmed
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

func (c guardedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c guardedClient) SubResource(name string) client.SubResourceClient {
	return guardedSubResource{c.Client.SubResource(name)}
}

type guardedSubResource struct {
	client.SubResourceClient
}

func (c guardedSubResource) Update(
	ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption,
) error {
	if Is(object) {
		return ErrTrimmed
	}
	return c.SubResourceClient.Update(ctx, object, options...)
}

func (c guardedSubResource) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
) error {
	if Is(object) {
		return ErrTrimmed
	}
	return c.SubResourceClient.Patch(ctx, object, patch, options...)
}
