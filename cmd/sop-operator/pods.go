package main

import (
	"crypto/x509"
	"os"

	"github.com/spf13/cobra"

	"github.com/sop-operator/sop-operator/internal/step/podenv"
	"github.com/sop-operator/sop-operator/internal/step/runner"
)

// podCommands are what the operator's own Pods run.
func podCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "inject PATH", Short: "Copy this program into a step's Pod", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error { return runner.Inject(args[0]) },
	}, {
		Use: "prepare FOLDER", Short: "Write a passwd file and the CAs for this Pod", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error { return podenv.Prepare(args[0]) },
	}, {
		Use: "step", Short: "Do the attempt that this Pod was made for", Args: cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return runner.Step(cmd.Context(), os.Stdout) },
	}, {
		Use: "serve", Short: "Do the attempts that one run offers to this Pod", Args: cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return runner.Serve(cmd.Context(), os.Stdout) },
	}, {
		Use: "worker", Short: "Call models, hosts and channels for this Pod's namespace", Args: cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return runner.Work(cmd.Context(), os.Stdout) },
	}}
}

// fitToPod sets the CAs and the proxy's exceptions for every client in this process.
func fitToPod() error {
	if err := podenv.BypassProxyForAPIServer(); err != nil {
		return err
	}
	roots, err := podenv.Roots()
	if err != nil {
		return err
	}
	// The go:debug line of this package has these replace the system's roots, which they include.
	x509.SetFallbackRoots(roots)
	return nil
}
