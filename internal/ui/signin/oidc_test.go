package signin

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sop-operator/sop-operator/test/must"
)

func TestEachRequestToTheIssuerHasItsOwnConnection(t *testing.T) {
	peers := make(chan string, 2)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer issuer.Close()

	provider := &OIDC{Issuer: issuer.URL, Transport: issuer.Client().Transport}
	for range cap(peers) {
		_, err := provider.Begin(t.Context(), Attempt{}, time.Minute)
		must.Refuse(t, err, "the identity provider cannot be used", "503")
	}
	first, second := <-peers, <-peers
	if first == second {
		t.Errorf("both requests came from %s", first)
	}
}
