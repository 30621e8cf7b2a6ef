package main

import (
	"flag"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/sop-operator/sop-operator/internal/folder/configfile"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/operator/manager"
	"github.com/sop-operator/sop-operator/internal/spec/podsettings"
)

func managerCommand() *cobra.Command {
	options := manager.Options{Clock: clock.RealClock{}}
	var configPath, podDefaults string
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run the controllers and the admission webhooks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logAsJSON()
			restConfig, err := config.GetConfig()
			if err != nil {
				return err
			}
			if options.SOPsDir, err = configfile.SOPsDir(options.SOPsDir, cmd.Flags().Changed("sops-dir"), configPath); err != nil {
				return err
			}
			options.Pods, err = podsettings.ParseDefaults(podDefaults)
			if err != nil {
				return fmt.Errorf("--pod-defaults, which is the chart's value pods: %w", err)
			}
			return manager.Run(cmd.Context(), restConfig, options)
		},
	}
	flags := cmd.Flags()
	flags.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	flags.StringVar(&options.Namespace, "namespace", "sop-operator-system", "the operator's own namespace")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "run the controllers only while holding the lease; turn it off only for a single manager")
	flags.StringVar(&options.SOPsDir, "sops-dir", "", "a folder of SOPs to import and follow; a relative one starts at the folder of --config (default: its sops_dir)")
	flags.StringVar(&configPath, "config", "", "a config.toml, of which only sops_dir is read")
	flags.StringVar(&options.SOPsNamespace, "sops-namespace", "default", "the namespace to import them into")
	flags.StringVar(&options.WebhookAddress, "webhook-bind-address", ":9443", "where the admission webhooks listen")
	flags.StringVar(&options.CertDir, "webhook-cert-dir", "", "a folder with their tls.crt, tls.key and ca.crt (default: the manager makes and renews them)")
	flags.StringVar(&options.Name, "name", "sop-operator", "the name of this installation's webhook configurations and, with -ca, of its CA's Secret")
	flags.StringSliceVar(&options.Namespaces, "watch-namespaces", nil, "the namespaces to serve beside its own (default: all)")
	flags.BoolVar(&options.AwaitAudit, "await-audit", false, "prune no run before the audit sink has delivered its records")
	flags.StringVar(&options.URL, "url", "https://sop-operator.sop-operator-system.svc", "where the Pods of steps and workers reach the webhooks' address")
	flags.StringVar(&options.ConsoleURL, "console-url", "",
		"the hosted console's origin, such as https://sop.example.com, for the links in notices (default: none)")
	flags.StringVar(&options.Image, "image", "sop-operator", "this program's own image, for workers and for the runner in each step's Pod")
	flags.StringVar(&options.StepImage, "step-image", podspec.DefaultStepImage, "the image of steps whose agent names none")
	flags.StringVar(&podDefaults, "pod-defaults", "", "the defaults for the field pods of every SOPConfig, as JSON")
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", "0", "where metrics are served; 0 is nowhere")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", ":8081", "where /healthz and /readyz are served; 0 is nowhere")
	flags.StringVar(&options.ProfileAddress, "pprof-bind-address", "0", "where profiles are served; 0 is nowhere")
	return cmd
}
