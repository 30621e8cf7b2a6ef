package console

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

const consoleAccount = "sop-operator-console"

// installConsole applies the RBAC of both modes, and returns the path of a kubeconfig for the console's account.
var installConsole = sync.OnceValues(func() (string, error) {
	if err := testenv.Plane.InstallConsole(context.Background()); err != nil {
		return "", err
	}
	path := filepath.Join(testenv.Scratch, "console.kubeconfig")
	return path, testenv.Plane.WriteKubeconfig(path, devcluster.Console.Name, devcluster.OperatorNamespace)
})

// keepOnlyRightsOf leaves the console's account what an installation with one mode gives it, until the test ends.
// That test cannot be parallel.
func keepOnlyRightsOf(t *testing.T, mode hosted.Mode) {
	t.Helper()
	_, err := installConsole()
	must.Succeed(t, err)
	const label = "sop-operator.io/console-mode"
	selector, err := labels.Parse(fmt.Sprintf("%s, %[1]s != %s", label, mode))
	must.Succeed(t, err)
	var others rbacv1.ClusterRoleBindingList
	admin := testenv.Plane.Client
	must.Succeed(t, admin.List(t.Context(), &others, client.MatchingLabelsSelector{Selector: selector}))
	must.Equal(t, len(others.Items), 1)

	binding := &others.Items[0]
	must.Succeed(t, admin.Delete(t.Context(), binding))
	t.Cleanup(func() {
		binding.ObjectMeta = metav1.ObjectMeta{Name: binding.Name, Labels: binding.Labels}
		must.Succeed(t, admin.Create(context.WithoutCancel(t.Context()), binding))
	})
}
