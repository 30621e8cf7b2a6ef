package hosted

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
)

// directory knows the namespaces that the console offers. Most people may not list namespaces themselves.
type directory struct {
	// signs have the objects that show a namespace to be in use.
	signs []cache.SharedIndexInformer
	// served limits the namespaces, unless it is empty.
	served []string
}

func watchNamespaces(
	ctx context.Context, config *rest.Config, own *userclient.Client, options Options,
) (*directory, error) {
	names, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	d := &directory{served: options.Namespaces}
	watch := func(resource schema.GroupVersionResource, selector fields.Selector) {
		byNamespace := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
		only := func(list *metav1.ListOptions) { list.FieldSelector = selector.String() }
		informer := metadatainformer.NewFilteredMetadataInformer(
			names, resource, metav1.NamespaceAll, 0, byNamespace, only,
		).Informer()
		go informer.RunWithContext(ctx)
		d.signs = append(d.signs, informer)
	}

	switch {
	case options.Mode == ModeVouch:
		// A namespace opts in with a RoleBinding that has the name of the console's account.
		user, err := own.User(ctx)
		if err != nil {
			return nil, fmt.Errorf("asking for the console's own name: %w", err)
		}
		account := user[strings.LastIndex(user, ":")+1:]
		named := fields.OneTermEqualSelector("metadata.name", account)
		watch(rbacv1.SchemeGroupVersion.WithResource("rolebindings"), named)
	case len(options.Namespaces) == 0:
		watch(v1alpha1.GroupVersion.WithResource("sops"), fields.Everything())
		// A gate can outlast its SOP.
		watch(v1alpha1.GroupVersion.WithResource("sopapprovals"), fields.Everything())
	}
	return d, nil
}

func (d *directory) isReady() bool {
	return !slices.ContainsFunc(d.signs, func(informer cache.SharedIndexInformer) bool { return !informer.HasSynced() })
}

// list returns the namespaces in order.
func (d *directory) list() []string {
	if len(d.signs) == 0 {
		return slices.Sorted(slices.Values(d.served))
	}
	var found []string
	for _, informer := range d.signs {
		found = append(found, informer.GetIndexer().ListIndexFuncValues(cache.NamespaceIndex)...)
	}
	found = slices.DeleteFunc(found, func(namespace string) bool { return !d.serves(namespace) })
	slices.Sort(found)
	return slices.Compact(found)
}

func (d *directory) serves(namespace string) bool {
	return len(d.served) == 0 || slices.Contains(d.served, namespace)
}
