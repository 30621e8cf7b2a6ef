package devcluster

import (
	"bytes"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// User is an identity that the API server knows.
type User struct {
	Name   string
	Groups []string
}

// The identities that every control plane has.
var (
	Admin   = User{Name: "admin", Groups: []string{"system:masters"}}
	Manager = User{
		Name:   "system:serviceaccount:" + OperatorNamespace + ":sop-operator",
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + OperatorNamespace},
	}
	Archive = User{Name: "system:serviceaccount:" + OperatorNamespace + ":" + ArchiveName, Groups: Manager.Groups}
	Console = User{Name: Manager.Name + "-console", Groups: Manager.Groups}
)

// ParseUser reads NAME[:GROUP,…].
func ParseUser(text string) (User, error) {
	name, groups, _ := strings.Cut(text, ":")
	if strings.TrimSpace(name) != name || name == "" || strings.ContainsAny(name, `/\,`) {
		return User{}, fmt.Errorf("%q is not NAME or NAME:GROUP,GROUP", text)
	}
	user := User{Name: name}
	for group := range strings.SplitSeq(groups, ",") {
		if group = strings.TrimSpace(group); group != "" {
			user.Groups = append(user.Groups, group)
		}
	}
	return user, nil
}

// The files below CertDir. The API server, the webhooks and the launcher share one certificate.
const (
	certFile       = "tls.crt"
	caFile         = "ca.crt"
	keyFile        = "tls.key"
	tokensFile     = "tokens.csv"
	accountKeyFile = "service-accounts.key"
)

// CertDir returns the folder with the serving certificate for loopback.
func (c *ControlPlane) CertDir() string { return filepath.Join(c.dir, "pki") }

// issueCredentials makes a new certificate and new tokens at every start, so none grows old.
func (c *ControlPlane) issueCredentials(users []User) error {
	var table bytes.Buffer
	rows := csv.NewWriter(&table)
	for _, user := range slices.Concat([]User{Admin, Manager, Archive, Console}, users) {
		if c.tokens[user.Name] != "" {
			return fmt.Errorf("there is already a user named %s", user.Name)
		}
		c.tokens[user.Name] = rand.Text()
		row := []string{c.tokens[user.Name], user.Name, user.Name}
		if len(user.Groups) > 0 {
			row = append(row, strings.Join(user.Groups, ","))
		}
		if err := rows.Write(row); err != nil {
			return err
		}
	}
	rows.Flush()

	cert, key, err := certutil.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return err
	}
	c.certificate = cert
	_, _, err = keyutil.LoadOrGenerateKeyFile(filepath.Join(c.CertDir(), accountKeyFile))
	return errors.Join(err,
		os.WriteFile(filepath.Join(c.CertDir(), certFile), cert, 0o600),
		os.WriteFile(filepath.Join(c.CertDir(), caFile), cert, 0o600),
		os.WriteFile(filepath.Join(c.CertDir(), keyFile), key, 0o600),
		os.WriteFile(filepath.Join(c.CertDir(), tokensFile), table.Bytes(), 0o600),
	)
}

// Config returns the connection of a user that the control plane was started with.
func (c *ControlPlane) Config(user string) *rest.Config {
	return &rest.Config{Host: "https://" + c.address, BearerToken: c.tokens[user], TLSClientConfig: rest.TLSClientConfig{CAData: c.certificate}, QPS: -1}
}

// WriteKubeconfig stores Config in a file, with a default namespace.
func (c *ControlPlane) WriteKubeconfig(path, user, namespace string) error {
	const name = "sop-operator-dev"
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + c.address, CertificateAuthorityData: c.certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {Token: c.tokens[user]}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
