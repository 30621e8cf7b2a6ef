package console

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

//go:embed static templates
var assets embed.FS

// Serve answers until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// A change that has begun is finished. A browser's spare connection is not waited for.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// RegisterFiles adds the routes of the empty page, and of its scripts and styles. They hold no data.
func RegisterFiles(routes *http.ServeMux) {
	static, err := fs.Sub(assets, "static")
	utilruntime.Must(err)
	for _, pattern := range []string{"/{$}", "/console.css", "/console.js", "/scripts/{file}", "/styles/{file}", "/icon.svg"} {
		routes.Handle("GET "+pattern, http.FileServerFS(static))
	}
}

// ServePage answers with the empty page. Its script asks for the views that are below the page's own address.
func ServePage(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, assets, "static/index.html")
}

// WithSecurityHeaders keeps other sites from framing or reading the answers, and caches from keeping them.
func WithSecurityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy":              "same-origin",
			"X-Content-Type-Options":       "nosniff",
			"Cache-Control":                "no-store",
		} {
			w.Header().Set(name, value)
		}
		next.ServeHTTP(w, r)
	})
}
