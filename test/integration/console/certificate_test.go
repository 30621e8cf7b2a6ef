package console

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	certutil "k8s.io/client-go/util/cert"

	"github.com/sop-operator/sop-operator/test/testenv"
)

// certificate is that of every server of these tests, for 127.0.0.1 and localhost.
var certificate struct {
	// chainPEM ends with the test CA.
	chainPEM, keyPEM []byte
	pair             tls.Certificate
	// transport trusts the test CA alone.
	transport *http.Transport
}

func caFile() string { return filepath.Join(testenv.Scratch, "test-ca.crt") }

func issueCertificate() error {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return err
	}
	certificate.chainPEM = chain
	certificate.keyPEM = key
	certificate.pair, err = tls.X509KeyPair(chain, key)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	certificate.transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return os.WriteFile(caFile(), chain, 0o600)
}

// serveTLS starts a server on 127.0.0.1.
func serveTLS(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate.pair}}
	server.EnableHTTP2 = true
	server.StartTLS()
	return server
}
