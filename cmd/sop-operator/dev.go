package main

import (
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/folder/configfile"
)

func devCommand() *cobra.Command {
	var (
		options    devcluster.Options
		configPath string
		users      []string
	)
	cmd := &cobra.Command{
		Use:   "dev --state-dir DIR",
		Short: "Run the operator on a local kube-apiserver and etcd",
		Long: `Run the operator on a local kube-apiserver and etcd, in the namespace default.
Steps run as processes of the current user, with this machine's programs.

DIR gets kubeconfig (admin), users/NAME.kubeconfig, evidence.pub, logs/ and, once
everything answers, ready.json. That has the address of the console, where anyone
on this machine can sign in as one of the users.
Starting again with the same DIR brings the data back.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctrl.SetLogger(logr.Discard())
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options.Program, options.Out = self, cmd.OutOrStdout()
			for _, text := range users {
				user, err := devcluster.ParseUser(text)
				if err != nil {
					return fmt.Errorf("--user: %w", err)
				}
				options.Users = append(options.Users, user)
			}
			if configPath != "" {
				config, err := configfile.Load(configPath)
				if err != nil {
					return err
				}
				for _, notice := range config.Remarks() {
					fmt.Fprintln(cmd.ErrOrStderr(), notice)
				}
				options.Config = &config
			}
			if options.SOPsDir, err = configfile.SOPsDir(options.SOPsDir, cmd.Flags().Changed("sops-dir"), configPath); err != nil {
				return err
			}
			return devcluster.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.StateDir, "state-dir", "", "the folder for the cluster's data, kubeconfigs and logs")
	flags.StringVar(&options.SOPsDir, "sops-dir", "", "a folder of SOPs to import and follow; a relative one starts at the folder of --config (default: its sops_dir)")
	flags.StringVar(&configPath, "config", "", "a config.toml, which becomes the SOPConfig and its Secrets")
	flags.StringArrayVar(&users, "user", nil, "a user who may run and approve, as NAME[:GROUP,…]; repeatable")
	cobra.CheckErr(cmd.MarkFlagRequired("state-dir"))
	return cmd
}
