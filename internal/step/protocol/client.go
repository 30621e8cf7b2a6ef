package protocol

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// ErrRefused is in the error of a request that the manager will never grant.
var ErrRefused = errors.New("the manager refused")

// idleConnectionLife spares steps in a row their handshakes. It is short, since a replica may vanish without a word.
const idleConnectionLife = 5 * time.Second

// Client reaches the manager from a Pod.
type Client struct {
	url, tokenFile string
	http           *http.Client
	log            io.Writer
}

// NewClient reads the Pod's environment.
func NewClient(log io.Writer) (*Client, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(os.Getenv(EnvCA))) {
		return nil, fmt.Errorf("%s holds no certificate; this command runs only in the Pods that the operator makes", EnvCA)
	}
	// No proxy, whatever the agent's environment says.
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, IdleConnTimeout: idleConnectionLife}
	return &Client{url: os.Getenv(EnvURL), tokenFile: os.Getenv(EnvTokenFile), http: &http.Client{Transport: transport, Timeout: PollTimeout + 15*time.Second}, log: log}, nil
}

// Call sends a request until it is answered or refused, or ctx ends. Every request is safe to repeat.
func (e Endpoint[Request, Answer]) Call(ctx context.Context, c *Client, request Request) (Answer, error) {
	var last error
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: 3 * time.Second}
	answer, err := backoff.Retry(ctx, func() (answer Answer, err error) {
		err = c.post(ctx, string(e), request, &answer)
		if errors.Is(err, ErrRefused) {
			return answer, backoff.Permanent(err)
		}
		if err != nil && ctx.Err() == nil {
			if last == nil {
				fmt.Fprintf(c.log, "The manager does not answer, and is tried again: %v\n", err)
			}
			last = err
			// With a new connection, the next try can reach another replica.
			c.http.CloseIdleConnections()
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil && last != nil {
		err = fmt.Errorf("the manager does not answer: %w", last)
	}
	return answer, err
}

func (c *Client) post(ctx context.Context, path string, request, answer any) error {
	body, errBody := json.Marshal(request)
	// Read each time, since the kubelet rotates it.
	token, errToken := os.ReadFile(c.tokenFile)
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err := errors.Join(errBody, errToken, err); err != nil {
		return err
	}
	post.Header = http.Header{"Authorization": {"Bearer " + string(token)}, "Content-Type": {"application/json"}}
	// This is not sent. It lets net/http repeat the request if the manager has just closed an idle connection.
	post.Header["Idempotency-Key"] = nil
	response, err := c.http.Do(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	message, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusOK {
		return json.Unmarshal(message, answer)
	}
	if response.StatusCode == http.StatusConflict {
		return fmt.Errorf("%w: %s", ErrRefused, strings.TrimSpace(string(message)))
	}
	return fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(message)))
}
