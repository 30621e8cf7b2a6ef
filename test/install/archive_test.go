package install

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/repo"
)

const (
	withArchive = standard + "--set archive.enabled=true,"
	allExtras   = "monitoring.serviceMonitor=true,monitoring.alerts=true,networkPolicy.enabled=true"

	archiveDeployment = "Deployment sop-operator-system/sop-operator-archive"
	archiveClaim      = "PersistentVolumeClaim sop-operator-system/sop-operator-archive kept"
	archiveRules      = "PrometheusRule sop-operator-system/sop-operator-archive"
	archiveNetwork    = "NetworkPolicy sop-operator-system/sop-operator-archive"
)

func TestTheArchiveIsOffUnlessItIsEnabled(t *testing.T) {
	for _, flags := range []string{"", ",archive=null", ",archive.keySecret=key,archive.retentionDays=7"} {
		for key, object := range render(t, standard+"--set "+allExtras+flags) {
			if strings.Contains(key, "archive") || strings.Contains(object, "sop_operator_archive") {
				t.Errorf("with %q, %s is for the archive", flags, key)
			}
		}
	}
}

func TestTheChartInstallsTheArchiveOfConfig(t *testing.T) {
	objects := render(t, withArchive+allExtras)
	files, err := filepath.Glob(repo.Path("config", "archive", "*.yaml"))
	must.Succeed(t, err)
	must.Equal(t, len(files) > 0, true)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must.Succeed(t, err)
		for key, want := range decode(t, string(text)) {
			if strings.HasPrefix(key, "CustomResourceDefinition") || strings.HasPrefix(key, "ValidatingAdmissionPolicy") {
				key += " kept"
			}
			must.Equal(t, objects[key], want)
		}
	}
	must.Contain(t, objects[archiveDeployment], `"type":"Recreate"`, `"fsGroup":65532`, `"claimName":"sop-operator-archive"`)
	must.Contain(t, objects[archiveClaim], `"storage":"10Gi"`)
	must.Contain(t, objects[archiveNetwork], `{"port":"webhooks"}`, `{"port":6443}`)
	must.Contain(t, objects[archiveRules], "SOPArchiveIsDown")
	must.Contain(t, objects["Service sop-operator-system/sop-operator-archive"],
		`"publishNotReadyAddresses":true`, `{"name":"https","port":443,`, `{"name":"metrics",`)
}

// chartWithFirstDefaults returns today's chart with the values of the first release. With --reuse-values, Helm takes
// the defaults of the installed release in place of today's.
func chartWithFirstDefaults(t *testing.T) string {
	t.Helper()
	chart := t.TempDir()
	must.Succeed(t, os.CopyFS(chart, os.DirFS(repo.Path("charts", "sop-operator"))))
	released, err := filepath.Glob(repo.Path("test", "compat", "testdata", "*0.1.0", "chart", "values.yaml"))
	must.Succeed(t, err)
	must.Equal(t, len(released), 1)
	values, err := os.ReadFile(released[0])
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(filepath.Join(chart, "values.yaml"), values, 0o600))
	return chart
}

func TestTheArchiveHasItsDefaultsAfterAnUpgradeFromTheFirstRelease(t *testing.T) {
	chart := chartWithFirstDefaults(t)
	for _, flags := range []string{"", ",archive.enabled=true", ",archive.enabled=true,archive.storage.storageClassName=fast"} {
		command := standard + "--set " + allExtras + flags
		upgraded := render(t, strings.Replace(command, "charts/sop-operator", chart, 1))
		for key, want := range render(t, command) {
			if strings.Contains(key, "archive") {
				must.Equal(t, upgraded[key], want)
			}
		}
		must.Equal(t, upgraded[archiveDeployment] != "", flags != "")
	}
}

func TestASecondArchiveSharesNothing(t *testing.T) {
	first := render(t, withArchive+"watchNamespaces={a},"+allExtras)
	second := render(t, template+"blue charts/sop-operator -n blue --set watchNamespaces={b},crds.install=false,"+
		"archive.enabled=true,archive.installCRD=false,"+allExtras)
	for key, object := range second {
		switch {
		case first[key] != "" || strings.Contains(object, "sop-operator-system"):
			t.Errorf("%s is the first installation's", key)
		case strings.HasPrefix(key, "ClusterRoleBinding") && !strings.HasSuffix(key, "-cluster"):
			t.Errorf("%s grants in other namespaces", key)
		}
	}
	const name, served = "sop-operator-blue-archive", `"values":["b","blue"]`
	validating := second["ValidatingWebhookConfiguration /"+name]
	must.Equal(t, strings.Count(validating, served), 2)
	must.Equal(t, strings.Count(validating, "'system:serviceaccount:blue:sop-operator-blue'"), 2)
	must.Contain(t, second["MutatingWebhookConfiguration /"+name], served, `"name":"`+name+`","namespace":"blue"`)
	must.Contain(t, second["ValidatingAdmissionPolicyBinding /"+name+"-tickets kept"], served, `"policyName":"`+name+`-tickets"`)
	must.Contain(t, second["Role blue/"+name+"-proxy"], "https:"+name+":https")
	must.Contain(t, second["Deployment blue/"+name], "--watch-namespaces=b,blue", "--name="+name)
	for _, namespace := range []string{"b", "blue"} {
		must.Contain(t, second["RoleBinding "+namespace+"/"+name], `"kind":"ServiceAccount"`)
		must.Contain(t, second["RoleBinding "+namespace+"/"+name+"-tickets"], "system:authenticated")
	}
}

func TestANamespaceMayBeNamedLikeTheArchive(t *testing.T) {
	objects := render(t, template+"system charts/sop-operator -n sop-operator-archive --set archive.enabled=true")
	must.Contain(t, objects["ValidatingWebhookConfiguration /sop-operator-system-archive"],
		`"name":"sop-operator-system-archive","namespace":"sop-operator-archive"`,
		"'system:serviceaccount:sop-operator-archive:sop-operator-system'")
}

func TestAnArchiveOnPostgreSQLHasNoClaimAndMayReachItsDatabase(t *testing.T) {
	objects := render(t, withArchive+"archive.databaseSecret=database,"+allExtras)
	must.Contain(t, objects[archiveDeployment],
		`{"name":"SOP_OPERATOR_DATABASE_URL","valueFrom":{"secretKeyRef":{"key":"url","name":"database"}}}`)
	must.Contain(t, objects[archiveNetwork], `"policyTypes":["Ingress"]`)
	must.Equal(t, objects[archiveClaim], "")
	must.Equal(t, strings.Contains(objects[archiveDeployment], "persistentVolumeClaim"), false)
}

func TestTheArchivesValues(t *testing.T) {
	objects := render(t, withArchive+"archive.storage.existingClaim=mine,archive.keySecret=my-key,archive.retentionDays=400,"+
		"archive.resources.limits.memory=1Gi,pods.user=1000,pods.labels.team=a,"+allExtras)
	must.Contain(t, objects[archiveDeployment], `"claimName":"mine"`, "--key-secret=my-key", "--retention-days=400",
		`"limits":{"memory":"1Gi"}`, `"fsGroup":1000`, `"team":"a"`)
	must.Contain(t, objects["Role sop-operator-system/sop-operator-archive-own"],
		`{"apiGroups":[""],"resourceNames":["my-key"],"resources":["secrets"],"verbs":["get"]}`)
	must.Contain(t, objects[archiveRules], `persistentvolumeclaim=\"mine\"`)
	must.Equal(t, objects[archiveClaim], "")

	objects = render(t, withArchive+"archive.storage.size=1Ti,archive.storage.storageClassName=fast")
	must.Contain(t, objects[archiveClaim], `"storage":"1Ti"`, `"storageClassName":"fast"`)
}

func TestTheArchiveCanShareANodesNetworkWithAManager(t *testing.T) {
	objects := render(t, withArchive+"hostNetwork=true,ports.webhooks=19443")
	ports := map[int32]bool{}
	for _, key := range []string{archiveDeployment, "Deployment sop-operator-system/sop-operator"} {
		var deployment appsv1.Deployment
		must.Succeed(t, json.Unmarshal([]byte(objects[key]), &deployment))
		must.Equal(t, deployment.Spec.Template.Spec.HostNetwork, true)
		for _, port := range deployment.Spec.Template.Spec.Containers[0].Ports {
			ports[port.ContainerPort] = true
		}
	}
	must.Equal(t, slices.Sorted(maps.Keys(ports)), []int32{8080, 8081, 8090, 8091, 19443, 19453})
	must.Contain(t, objects[archiveDeployment], "--bind-address=:19453")
}

func TestTheChartRefusesBadValuesForTheArchive(t *testing.T) {
	for flags, reason := range map[string]string{
		"archive.retentionDays=-1":                                 "retentionDays",
		"archive.retentionDays=70000":                              "retentionDays",
		"archive.storage.size=large":                               "size",
		"archive.database=url":                                     "database",
		"archive.databaseSecret=postgres://db":                     "databaseSecret",
		"archive.databaseSecret=a,archive.storage.existingClaim=b": "only one of",
		"hostNetwork=true,ports.metrics=65530":                     "ports.metrics",
	} {
		output, err := run(t, withArchive+flags)
		must.Refuse(t, err)
		must.Contain(t, output, reason)
	}
}
