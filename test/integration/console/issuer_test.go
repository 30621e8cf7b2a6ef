package console

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/test/testenv"
)

//go:embed testdata/issuer.mjs
var issuerScript string

// issuerURL is set before the first test.
var issuerURL string

// object is a JSON object.
type object = map[string]any

// application is a client of the issuer.
type application struct {
	ID string `json:"id"`
	// Secret is empty for a public client.
	Secret string `json:"secret,omitempty"`
}

// The API server takes the tokens of all of these but untrustedApp.
var (
	trustedApp   = application{ID: "trusted", Secret: "the-secret"}
	kubectlApp   = application{ID: "kubectl"}
	untrustedApp = application{ID: "untrusted"}
)

func hasIssuer() bool {
	_, errNode := testenv.FindService("node")
	_, errProvider := testenv.FindService("oidc-provider")
	return errNode == nil && errProvider == nil
}

func needIssuer(t *testing.T) {
	t.Helper()
	testenv.Service(t, "node")
	testenv.Service(t, "oidc-provider")
}

func startIssuer(ctx context.Context) error {
	node, err := testenv.FindService("node")
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(testenv.Scratch, "issuer.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	settings := object{
		"certificate": string(certificate.chainPEM),
		"key":         string(certificate.keyPEM),
		"clients":     []application{trustedApp, kubectlApp, untrustedApp},
	}
	cmd := exec.CommandContext(ctx, node, "--input-type=module", "--eval", issuerScript)
	cmd.Env = append(os.Environ(), "SETTINGS="+jsonvalue.Compact(settings))
	cmd.Stderr = log
	// The script finds its package from the working directory.
	cmd.Dir, err = testenv.FindService("oidc-provider")
	if err != nil {
		return err
	}
	// The issuer ends when this pipe is closed, so it does not outlive a test that panics.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the issuer did not start: %w", err)
	}
	issuerURL = strings.TrimSpace(line)
	go func() { _ = cmd.Wait() }() // The end of ctx kills it.
	return nil
}

// trustIssuer returns the flags with which the API server knows people by their e-mail addresses.
func trustIssuer() ([]string, error) {
	authenticator := object{
		"issuer": object{
			"url":                  issuerURL,
			"certificateAuthority": string(certificate.chainPEM),
			"audiences":            []string{trustedApp.ID, kubectlApp.ID},
			"audienceMatchPolicy":  "MatchAny",
		},
		"claimMappings": object{
			"username": object{"claim": "email", "prefix": ""},
			"groups":   object{"claim": "groups", "prefix": ""},
		},
	}
	config := object{
		"apiVersion": "apiserver.config.k8s.io/v1beta1",
		"kind":       "AuthenticationConfiguration",
		"jwt":        []object{authenticator},
	}
	path := filepath.Join(testenv.Scratch, "authentication.json")
	return []string{"--authentication-config=" + path}, os.WriteFile(path, []byte(jsonvalue.Compact(config)), 0o600)
}
