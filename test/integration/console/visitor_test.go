package console

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// visitor keeps cookies as a browser does, and follows no redirect by itself.
type visitor struct {
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T) visitor {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must.Succeed(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return visitor{t: t, client: &http.Client{Transport: certificate.transport, Jar: jar, CheckRedirect: stay}}
}

// send takes headers as "Name: value".
func (v visitor) send(method, address, body string, headers ...string) testenv.Response {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	must.Succeed(v.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := v.client.Do(request)
	must.Succeed(v.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.Succeed(v.t, err)
	return testenv.Response{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// redirect sends a request that must be redirected, and returns where to.
func (v visitor) redirect(method, address, body string) string {
	v.t.Helper()
	response := v.send(method, address, body)
	location := response.Header.Get("Location")
	if location == "" {
		v.t.Fatalf("%s answers %d, and not with a redirect: %s", address, response.Status, response.Body)
	}
	next, err := parseURL(v.t, address).Parse(location)
	must.Succeed(v.t, err)
	return next.String()
}

// authorize follows an address to the issuer, signs in there, and returns the callback without calling it.
func (v visitor) authorize(address string, who account) (callback string) {
	v.t.Helper()
	for {
		switch path := parseURL(v.t, address).Path; {
		case path == "/callback":
			return address
		case strings.HasPrefix(path, "/interaction/"):
			address = v.redirect(http.MethodPost, address, url.Values{"login": {who.ID}}.Encode())
		default:
			address = v.redirect(http.MethodGet, address, "")
		}
	}
}

func parseURL(t *testing.T, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	must.Succeed(t, err)
	return parsed
}

// kubectlToken signs a person in as a plugin of kubectl does, and returns the flag with their ID token.
func kubectlToken(t *testing.T, who account) string {
	t.Helper()
	config := oauth2.Config{
		ClientID:    kubectlApp.ID,
		Endpoint:    oauth2.Endpoint{AuthURL: issuerURL + "/auth", TokenURL: issuerURL + "/token"},
		RedirectURL: "https://127.0.0.1:1/callback",
		Scopes:      []string{"openid", "email", "groups"},
	}
	v := newVisitor(t)
	verifier := oauth2.GenerateVerifier()
	callback := v.authorize(config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), who)
	ctx := context.WithValue(t.Context(), oauth2.HTTPClient, v.client)
	token, err := config.Exchange(ctx, parseURL(t, callback).Query().Get("code"), oauth2.VerifierOption(verifier))
	must.Succeed(t, err)
	return fmt.Sprint("--token=", token.Extra("id_token"))
}
