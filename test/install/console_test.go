package install

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/sop-operator/sop-operator/config"
	"github.com/sop-operator/sop-operator/test/must"
)

const (
	consoleValues = "console.enabled=true,console.url=https://sop.example.com," +
		"console.oidc.issuer=https://id.example.com,console.oidc.clientID=sop,"
	withConsole = standard + "--set " + consoleValues

	// theConsole ends the key of each of its objects in the operator's namespace.
	theConsole = " sop-operator-system/sop-operator-console"
	theManager = "Deployment sop-operator-system/sop-operator"
)

func arguments(t *testing.T, deploymentJSON string) []string {
	t.Helper()
	var deployment appsv1.Deployment
	must.Succeed(t, json.Unmarshal([]byte(deploymentJSON), &deployment))
	return deployment.Spec.Template.Spec.Containers[0].Args
}

// consoleBindings returns the keys of the bindings that give a role to the console.
func consoleBindings(objects map[string]string) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if strings.Contains(key, "RoleBinding") && strings.Contains(key, "-console") {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestTheConsolesValuesChangeNothingUnlessItIsEnabled(t *testing.T) {
	want := render(t, standard+"--set "+allExtras)
	must.Equal(t, want["Deployment"+theConsole], "")
	const turnedOff = consoleValues + "console.ingress.enabled=true,console.enabled=false"
	for _, flags := range []string{"console=null", turnedOff} {
		must.Equal(t, render(t, standard+"--set "+allExtras+","+flags), want)
	}
}

func TestTheConsolesDefaults(t *testing.T) {
	objects := render(t, withConsole+"console.url=https://sop.example.com/")
	must.Equal(t, arguments(t, objects["Deployment"+theConsole]), []string{
		"console", "--url=https://sop.example.com", "--listen=:8080", "--namespace=sop-operator-system", "--mode=token",
		"--issuer=https://id.example.com", "--client-id=sop", "--scopes=openid,email,profile",
		"--username-claim=email", "--groups-claim=groups", "--session-lifetime=8h", "--vote-sign-in-age=15m",
	})
	must.Contain(t, objects["Deployment"+theConsole], `"replicas":2`, `"serviceAccountName":"sop-operator-console"`,
		`{"path":"/readyz","port":"http"}`, `"readOnlyRootFilesystem":true`, "topologySpreadConstraints")
	must.Contain(t, objects[theManager], `"--console-url=https://sop.example.com"`)
	must.Contain(t, objects["Service"+theConsole], `{"name":"http","port":80,"targetPort":"http"}`)
	must.Contain(t, objects["PodDisruptionBudget"+theConsole], `"app.kubernetes.io/component":"console"`)
	for _, kind := range []string{"Ingress", "HTTPRoute", "NetworkPolicy"} {
		must.Equal(t, objects[kind+theConsole], "")
	}
}

func TestTheConsoleHasItsDefaultsAfterAnUpgradeFromTheFirstRelease(t *testing.T) {
	chart := chartWithFirstDefaults(t)
	command := withConsole + allExtras + ",console.ingress.enabled=true," +
		"console.oidc.clientSecret.name=client,console.oidc.ca.name=ca"
	upgraded := render(t, strings.Replace(command, "charts/sop-operator", chart, 1))
	for key, want := range render(t, command) {
		if strings.Contains(key, "console") {
			must.Equal(t, upgraded[key], want)
		}
	}
	must.Contain(t, upgraded[theManager], "--console-url=")
}

func TestTheChartInstallsTheConsolesRolesOfConfig(t *testing.T) {
	text, err := config.Console.ReadFile("console/rbac.yaml")
	must.Succeed(t, err)
	for mode, unbound := range map[string]string{"token": "voucher", "vouch": "reader"} {
		want := decode(t, string(text))
		want["ClusterRoleBinding /sop-operator-console-"+unbound] = ""
		objects := render(t, withConsole+"console.mode="+mode)
		for key := range want {
			must.Equal(t, objects[key], want[key])
		}
	}
}

func TestASecondConsoleSharesNothing(t *testing.T) {
	const name = "sop-operator-blue-console"
	for values, bindings := range map[string][]string{
		"console.mode=token": {
			"RoleBinding b/" + name + "-reader",
			"RoleBinding blue/" + name + "-reader",
			"RoleBinding blue/" + name + "-sessions",
		},
		"console.mode=vouch,console.vouchNamespaces={b}": {
			"ClusterRoleBinding /" + name + "-voucher",
			"RoleBinding b/" + name,
			"RoleBinding blue/" + name + "-sessions",
		},
	} {
		objects := render(t, template+"blue charts/sop-operator -n blue --set "+consoleValues+
			"watchNamespaces={b},crds.install=false,"+values)
		must.Equal(t, consoleBindings(objects), bindings)
		for _, key := range bindings {
			must.Contain(t, objects[key], `{"kind":"ServiceAccount","name":"`+name+`","namespace":"blue"}`)
		}
		for key, object := range objects {
			if strings.Contains(object, "sop-operator-console") || strings.Contains(object, "sop-operator-system") {
				t.Errorf("with %s, %s names the first installation", values, key)
			}
		}
		for _, policy := range []string{"approvals", "runs", "console-sessions"} {
			key := "ValidatingAdmissionPolicy /sop-operator-blue-" + policy + " kept"
			must.Contain(t, objects[key], "'system:serviceaccount:blue:"+name+"'")
		}
		must.Contain(t, objects["ClusterRole /"+name+"-voucher"], `"resourceNames":["`+name+`"]`)
		must.Contain(t, objects["Deployment blue/"+name], "--namespace=blue", "--namespaces=b,blue")
	}
}

func TestTheConsolesSignInValues(t *testing.T) {
	objects := render(t, withConsole+"console.oidc.clientID=$(HOME),console.oidc.scopes={openid,groups},"+
		"console.oidc.clientSecret.name=client,console.oidc.clientSecret.key=value,console.oidc.ca.name=company,"+
		"console.oidc.usernameClaim=sub,console.oidc.groupsClaim=,"+
		"console.sessionLifetime=1h30m,console.voteSignInAge=5m")
	must.Contain(t, objects["Deployment"+theConsole],
		`"--client-id=$$(HOME)"`, `"--scopes=openid,groups"`, `"--username-claim=sub"`, `"--groups-claim="`,
		`"--session-lifetime=1h30m"`, `"--vote-sign-in-age=5m"`,
		`"--client-secret-file=/client/secret"`, `{"mountPath":"/client","name":"client","readOnly":true}`,
		`{"items":[{"key":"value","path":"secret"}],"secretName":"client"}`,
		`"--issuer-ca-file=/issuer/ca.crt"`, `{"mountPath":"/issuer","name":"issuer","readOnly":true}`,
		`{"items":[{"key":"ca.crt","path":"ca.crt"}],"name":"company"}`)
}

func TestTheConsoleGetsThePodSettings(t *testing.T) {
	objects := render(t, withConsole+"pods.user=1000,pods.labels.team=a,nodeSelector.pool=b,hostNetwork=true,"+
		"pods.env[0].name=HTTPS_PROXY,pods.env[0].value=proxy,console.replicas=3,console.resources.limits.memory=1Gi")
	deployment := objects["Deployment"+theConsole]
	must.Contain(t, deployment, `"runAsUser":1000`, `"team":"a"`, `"nodeSelector":{"pool":"b"}`,
		`{"name":"HTTPS_PROXY","value":"proxy"}`, `"replicas":3`, `"limits":{"memory":"1Gi"}`)
	must.Equal(t, strings.Contains(deployment, "hostNetwork"), false)
}

func TestTheRoutesTakeTheirHostFromTheURL(t *testing.T) {
	objects := render(t, withConsole+"console.url=https://SOP.example.com:8443,console.service.port=8000,"+
		"console.ingress.enabled=true,console.ingress.className=public,console.ingress.tls.secretName=tls,"+
		"console.httpRoute.enabled=true,console.httpRoute.parentRefs[0].name=gateway")
	must.Contain(t, objects["Ingress"+theConsole], `"host":"sop.example.com"`, `"ingressClassName":"public"`,
		`"tls":[{"hosts":["sop.example.com"],"secretName":"tls"}]`)
	must.Contain(t, objects["HTTPRoute"+theConsole], `"hostnames":["sop.example.com"]`,
		`"parentRefs":[{"name":"gateway"}]`, `"name":"sop-operator-console","port":8000`)
}

func TestTheConsolesNetworkPolicyLetsItReachItsIssuer(t *testing.T) {
	for issuer, ports := range map[string]string{
		"https://id.example.com":          `{"port":443},{"port":6443}]`,
		"https://id.example.com:5556/dex": `{"port":443},{"port":6443},{"port":5556}]`,
	} {
		objects := render(t, withConsole+"networkPolicy.enabled=true,console.oidc.issuer="+issuer+
			",networkPolicy.consoleFrom[0].ipBlock.cidr=192.0.2.0/24")
		must.Contain(t, objects["NetworkPolicy"+theConsole], ports,
			`{"from":[{"ipBlock":{"cidr":"192.0.2.0/24"}}],"ports":[{"port":"http"}]}`)
	}
}

func TestTheChartRefusesBadValuesForTheConsole(t *testing.T) {
	for flags, reason := range map[string]string{
		"console.url=":                              "console.url must be",
		"console.url=sop.example.com":               "console.url must be",
		"console.url=http://sop.example.com":        "console.url must be",
		"console.url=https://example.com/sop":       "console.url must be",
		"console.url=https://%":                     "console.url must be",
		"console.oidc.issuer=":                      "console.oidc.issuer must be",
		"console.oidc.issuer=http://id.example.com": "console.oidc.issuer must be",
		"console.oidc.clientID=":                    "console.oidc.clientID must name",
		"console.oidc.scopes={email}":               "must include openid",
		"console.oidc.clientSecret=text":            "clientSecret",
		"console.mode=impersonate":                  "mode",
		"console.sessionLifetime=1d":                "sessionLifetime",
		"console.voteSignInAge=0s":                  "voteSignInAge",
		"console.vouchNamespaces={a}":               "needs console.mode=vouch",
		"console.httpRoute.enabled=true":            "must name a Gateway",

		"console.mode=vouch,console.vouchNamespaces={a},watchNamespaces={b}": "not among watchNamespaces",
		"console.ingress.enabled=true,console.url=https://192.0.2.1":         "must have a host name",
	} {
		output, err := run(t, withConsole+"networkPolicy.enabled=true,"+flags)
		must.Refuse(t, err)
		must.Contain(t, output, reason)
	}
}
