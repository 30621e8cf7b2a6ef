package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/sop-operator/sop-operator/internal/ui/hosted"
	"github.com/sop-operator/sop-operator/internal/ui/signin"
)

func consoleCommand() *cobra.Command {
	var (
		issuer                  signin.OIDC
		options                 = hosted.Options{Provider: &issuer}
		origin, address, caFile string
	)
	cmd := &cobra.Command{
		Use:   "console --url URL --issuer URL --client-id ID",
		Short: "Serve the console to people who sign in with OIDC",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logAsJSON()
			restConfig, err := config.GetConfig()
			if err != nil {
				return err
			}
			options.URL, err = hosted.ParseURL(origin)
			if err != nil {
				return fmt.Errorf("--url: %w", err)
			}
			if !strings.HasPrefix(issuer.Issuer, "https://") {
				return errors.New("--issuer must begin with https://, or anyone on the way could sign people in")
			}
			issuer.RedirectURL = options.URL.String() + signin.PathCallback
			issuer.Transport, err = transport.New(&transport.Config{TLS: transport.TLSConfig{CAFile: caFile}})
			if err != nil {
				return fmt.Errorf("--issuer-ca-file: %w", err)
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			return hosted.Serve(cmd.Context(), listener, restConfig, options)
		},
	}
	flags := cmd.Flags()
	flags.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	flags.StringVar(&origin, "url", "", "where browsers reach the console, such as https://sop.example.com")
	flags.StringVar(&address, "listen", ":8080", "where the pages, /healthz and /readyz are served, without TLS")
	flags.StringVar(&options.Namespace, "namespace", "sop-operator-system", "the operator's own namespace, which has the sessions")
	flags.StringSliceVar(&options.Namespaces, "namespaces", nil, "the namespaces to serve (default: all)")
	flags.StringVar((*string)(&options.Mode), "mode", string(hosted.ModeToken),
		"token passes each person's ID token to the API server; vouch speaks for them in the namespaces that opt in")
	flags.DurationVar(&options.SessionLifetime, "session-lifetime", hosted.DefaultSessionLifetime, "how long a session lasts")
	flags.DurationVar(&options.VoteAge, "vote-sign-in-age", hosted.DefaultVoteAge, "how old a sign-in may be for a vote")
	flags.StringVar(&issuer.Issuer, "issuer", "", "the URL of the OIDC issuer")
	flags.StringVar(&caFile, "issuer-ca-file", "", "the certificates to trust for the issuer (default: those of the system)")
	flags.StringVar(&issuer.ClientID, "client-id", "", "the console's client ID at the issuer")
	flags.StringVar(&issuer.ClientSecretFile, "client-secret-file", "", "a file with the client's secret, if it has one")
	flags.StringSliceVar(&issuer.Scopes, "scopes", []string{"openid", "email", "profile"}, "the scopes to ask for")
	flags.StringVar(&issuer.UsernameClaim, "username-claim", "email", "the claim that has a person's name")
	flags.StringVar(&issuer.GroupsClaim, "groups-claim", "groups", "the claim that has their groups")
	for _, name := range []string{"url", "issuer", "client-id"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}
