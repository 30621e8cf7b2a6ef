// Command sop-operator runs the operator, in a cluster or with one of its own.
//
//go:debug x509usefallbackroots=1
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/sop-operator/sop-operator/internal/value/version"
)

func main() {
	root := &cobra.Command{
		Use:               "sop-operator",
		Short:             "Run standard operating procedures on Kubernetes",
		Version:           version.String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return fitToPod() },
	}
	root.AddCommand(append(podCommands(), adapterCommand(), managerCommand(), auditSinkCommand(), archiveCommand(), consoleCommand(), awaitCommand(), devCommand(), &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println(version.String()) },
	})...)
	if err := root.ExecuteContext(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
