package main

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// openRequests has a token for each try that is under way. Hundreds of tries at once would keep an API server that has
// fallen behind from catching up.
var openRequests = make(chan struct{}, 8)

// insist tries as a careful client does, until there is an answer that says yes or no.
func insist(ctx context.Context, try func(context.Context) error) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		openRequests <- struct{}{}
		one, cancel := context.WithTimeout(ctx, 15*time.Second)
		err := try(one)
		cancel()
		<-openRequests
		// An API server that has just started forbids all, in words of its own.
		denied := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "denied the request")
		if err == nil || apierrors.IsAlreadyExists(err) || denied {
			return
		}
	}
}

// mergePatch insists on a patch to the named object, which has the kind of the empty one.
func mergePatch(ctx context.Context, c client.Client, empty client.Object, name, patch string) {
	empty.SetNamespace(namespace)
	empty.SetName(name)
	insist(ctx, func(ctx context.Context) error {
		return c.Patch(ctx, empty, client.RawPatch(types.MergePatchType, []byte(patch)))
	})
}
