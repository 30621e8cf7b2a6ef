package devcluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/config"
	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/internal/ui/signin"
)

// InstallConsole applies the hosted console's RBAC, with the rights of both modes.
func (c *ControlPlane) InstallConsole(ctx context.Context) error {
	return c.apply(ctx, config.Console, "")
}

// startConsole serves the hosted console from this process, so that no flag of the real one can turn its sign-in off.
func (d *dev) startConsole(ctx context.Context) (address string, err error) {
	if err := d.InstallConsole(ctx); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	chooser := userChooser{d.ControlPlane, d.Users}
	options := hosted.Options{
		URL:             &url.URL{Scheme: "http", Host: listener.Addr().String()},
		Mode:            hosted.ModeToken,
		Provider:        chooser,
		SessionLifetime: hosted.DefaultSessionLifetime,
		VoteAge:         hosted.DefaultSessionLifetime,
		Namespace:       OperatorNamespace,
		Namespaces:      []string{metav1.NamespaceDefault},
		Routes:          map[string]http.Handler{"GET " + pathChooser: chooser},
	}
	go func() {
		if err := hosted.Serve(ctx, listener, d.ControlPlane.Config(Console.Name), options); err != nil {
			fmt.Fprintf(d.Out, "The console has stopped: %v\n", err)
		}
	}()
	return options.URL.String(), nil
}

const pathChooser = "/choose-user"

// userChooser takes the place of an identity provider. Anyone who reaches the console may be any of the users.
type userChooser struct {
	cluster *ControlPlane
	users   []User
}

func (userChooser) Begin(_ context.Context, attempt signin.Attempt, _ time.Duration) (string, error) {
	return pathChooser + "?" + url.Values{"state": {attempt.State}}.Encode(), nil
}

func (c userChooser) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page := signin.Page{Title: "Who are you?", Text: "This cluster is for trying things out, so it asks for no password."}
	if len(c.users) == 0 {
		page.Text = "This cluster has no users. Start sop-operator dev again, with --user NAME."
	}
	for _, user := range c.users {
		text := user.Name
		if len(user.Groups) > 0 {
			text += " (" + strings.Join(user.Groups, ", ") + ")"
		}
		answer := url.Values{"state": {r.FormValue("state")}, "code": {user.Name}}
		page.Choices = append(page.Choices, signin.Choice{Text: text, Link: signin.PathCallback + "?" + answer.Encode()})
	}
	page.Write(w, http.StatusOK)
}

func (c userChooser) Finish(_ context.Context, _ signin.Attempt, name string) (signin.Person, error) {
	if !slices.ContainsFunc(c.users, func(user User) bool { return user.Name == name }) {
		return signin.Person{}, fmt.Errorf("sop-operator dev was not started with --user %q", name)
	}
	now := time.Now()
	return signin.Person{
		Subject:     name,
		Name:        name,
		SignedInAt:  now,
		Token:       c.cluster.tokens[name],
		TokenExpiry: now.Add(hosted.DefaultSessionLifetime),
	}, nil
}

// Refresh is never due, since Finish gives no refresh token.
func (userChooser) Refresh(context.Context, signin.Person) (signin.Person, error) {
	return signin.Person{}, signin.ErrSignedOut
}
