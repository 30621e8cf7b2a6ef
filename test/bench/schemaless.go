package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/test/rig"
)

const schemalessGroup, schemalessRuns = "bench.sop-operator.io", "schemalessruns"

// schemalessCRD stores runs as ours does, and knows nothing of their fields.
const schemalessCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: schemalessruns.bench.sop-operator.io}
spec:
  group: bench.sop-operator.io
  names: {kind: SOPRun, plural: schemalessruns}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// installSchemaless creates that CRD, and a client that stores runs in it.
func (b *bench) installSchemaless(ctx context.Context) (err error) {
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(schemalessCRD), crd); err != nil {
		return err
	}
	if err := b.api.Create(ctx, crd); err != nil {
		return err
	}
	version := schema.GroupVersion{Group: schemalessGroup, Version: v1alpha1.GroupVersion.Version}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version, &v1alpha1.SOPRun{}, &v1alpha1.SOPRunList{})
	metav1.AddToGroupVersion(scheme, version)
	b.schemaless, err = client.New(b.Config(devcluster.Admin.Name), client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	return rig.Until(ctx, patience, "the CRD with no schema", func() bool {
		return b.schemaless.List(ctx, &v1alpha1.SOPRunList{}) == nil
	})
}
