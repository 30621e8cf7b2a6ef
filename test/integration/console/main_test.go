// Package console tests the hosted console: two replicas behind a proxy, a real OpenID provider, an API server that
// trusts that provider, and real browsers.
package console

import (
	"context"
	"testing"

	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{Prepare: prepare})
}

func prepare(ctx context.Context) (serverFlags []string, err error) {
	if err := issueCertificate(); err != nil {
		return nil, err
	}
	if !hasIssuer() {
		// Each test skips or fails by itself, in needIssuer.
		return nil, nil
	}
	if err := startIssuer(ctx); err != nil {
		return nil, err
	}
	return trustIssuer()
}
