package console

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/internal/folder/authoring"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/test/must"
)

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	folder := &authoring.Folder{Dir: t.TempDir(), Settings: settings.Defaults()}
	must.Succeed(t, os.CopyFS(folder.Dir, os.DirFS(filepath.Join("..", "..", "..", "config", "samples", "shared", "sops"))))
	s, ended := New(listener, Options{Folder: folder}), make(chan error)
	go func() { ended <- s.Serve(t.Context()) }()
	t.Cleanup(func() { must.Succeed(t, <-ended) })
	own, token := "http://"+listener.Addr().String(), "Bearer "+s.Token

	for name, c := range map[string]struct {
		request, authorization, host, origin, site string
		want                                       int
	}{
		"the empty page":         {request: "GET /", want: http.StatusOK},
		"a view":                 {request: "GET /views/", authorization: token, site: "same-origin", want: http.StatusOK},
		"the API":                {request: "GET /api/sops", authorization: token, origin: own, want: http.StatusOK},
		"by the name localhost":  {request: "GET /api/sops", authorization: token, host: "localhost:1234", want: http.StatusOK},
		"no token":               {request: "GET /views/", want: http.StatusUnauthorized},
		"another launch's token": {request: "DELETE /api/sops/open-ticket", authorization: "Bearer " + New(listener, Options{}).Token, want: http.StatusUnauthorized},
		"a token in the address": {request: "POST /rpc?token=" + s.Token, want: http.StatusUnauthorized},
		"a rebound name":         {request: "GET /", authorization: token, host: "localhost.example.com", want: http.StatusForbidden},
		"another port's page":    {request: "DELETE /api/sops/open-ticket", authorization: token, origin: "http://127.0.0.1:1", want: http.StatusForbidden},
		"a sandboxed page":       {request: "DELETE /api/sops/open-ticket", authorization: token, origin: "null", want: http.StatusForbidden},
		"a preflight":            {request: "OPTIONS /api/sops", origin: "https://example.com", want: http.StatusForbidden},
		"another page's script":  {request: "GET /api/sops", authorization: token, site: "same-site", want: http.StatusForbidden},
		"a template":             {request: "GET /templates/frame.html", authorization: token, want: http.StatusNotFound},
		"a path out of the root": {request: "GET /views/folder/..%2Fopen-ticket", authorization: token, want: http.StatusNotFound},
		"a cluster's view":       {request: "GET /views/runs", authorization: token, want: http.StatusNotFound},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, own+path, nil)
		must.Succeed(t, err)
		request.Host = cmp.Or(c.host, request.Host)
		request.Header = http.Header{"Authorization": {c.authorization}, "Origin": {c.origin}, "Sec-Fetch-Site": {c.site}}
		response, err := http.DefaultClient.Do(request)
		must.Succeed(t, err)
		body, err := io.ReadAll(response.Body)
		must.Succeed(t, cmp.Or(err, response.Body.Close()))
		if shown := strings.Contains(string(body), "database-failover"); response.StatusCode != c.want || shown != (c.want == http.StatusOK && path != "/") {
			t.Errorf("%s: the status is %d, want %d: %.200s", name, response.StatusCode, c.want, body)
		}
		if !strings.Contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: there is no content security policy", name)
		}
	}
	_, err = os.Stat(filepath.Join(folder.Dir, "open-ticket"))
	must.Succeed(t, err)
}

func TestMarkdownLoadsAndRunsNothing(t *testing.T) {
	const outward = ` target="_blank" rel="noopener noreferrer">`
	for source, want := range map[string]string{
		"Delete <pod-name> **now**":        "<p>Delete &lt;pod-name&gt; <strong>now</strong></p>",
		"<script>\nalert(1)\n</script>":    "<p>&lt;script&gt;\nalert(1)\n&lt;/script&gt;</p>",
		"[a](https://example.com/?q=\"x)":  `<p><a href="https://example.com/?q=%22x"` + outward + "a</a></p>",
		"![plot](https://example.com/p)":   `<p><a href="https://example.com/p"` + outward + "plot</a></p>",
		"<https://example.com>":            `<p><a href="https://example.com"` + outward + "https://example.com</a></p>",
		"[a](JaVaScRiPt:x) [b](#/runs) c":  "<p>a b c</p>",
		"[a](java&#115;cript:x), <data:x>": "<p>a, data:x</p>",
		"[![a](/pixel)][r]\n\n[r]: /rpc":   "<p>a</p>",
		"- [ ] a":                          "<ul>\n<li><input disabled=\"\" type=\"checkbox\"> a</li>\n</ul>",
		"# Title":                          "<h3>Title</h3>",
	} {
		if got, err := markdown(source); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q became %q (%v), want %q", source, got, err, want)
		}
	}
}
