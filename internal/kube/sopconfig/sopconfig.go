// Package sopconfig reads the SOPConfig of a namespace, and what follows from it:
// the settings, who may decide, and which adapters are needed.
package sopconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/podsettings"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/spec/validate"
)

// Get returns a namespace's configuration, which is empty if it has none.
func Get(ctx context.Context, reader client.Reader, namespace string) (v1alpha1.SOPConfigSpec, error) {
	var config v1alpha1.SOPConfig
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: v1alpha1.ConfigName}, &config); client.IgnoreNotFound(err) != nil {
		return config.Spec, fmt.Errorf("reading the SOPConfig of %s: %w", namespace, err)
	}
	return config.Spec, nil
}

// Settings returns a namespace's effective settings.
func Settings(ctx context.Context, reader client.Reader, namespace string) (settings.Settings, error) {
	config, err := Get(ctx, reader, namespace)
	return settings.From(config), err
}

// Directory returns who may decide in a namespace. central is the operator's own.
func Directory(ctx context.Context, reader client.Reader, namespace, central string) (approval.Directory, error) {
	var shared v1alpha1.SOPConfigSpec
	var errShared error
	var other sync.WaitGroup
	other.Go(func() { shared, errShared = Get(ctx, reader, central) })
	local, errLocal := Get(ctx, reader, namespace)
	other.Wait()
	return approval.NewDirectory(local, shared), errors.Join(errLocal, errShared)
}

// ReportRefusal says why a report's author may not report the step that a run is at. It reads nothing for a step without a policy.
func ReportRefusal(ctx context.Context, reader client.Reader, run *v1alpha1.SOPRun, report *v1alpha1.AcceptedReport, central string) (refusal, err error) {
	step := &run.Status.Definition.Steps[run.Status.CurrentStep-1]
	if step.Policy == "" {
		return nil, nil
	}
	directory, err := Directory(ctx, reader, run.Namespace, central)
	return directory.MayReport(step, approval.Caller(report.By, report.Groups)), err
}

// Warnings names the settings of a configuration that will not do what they seem to say.
func Warnings(ctx context.Context, reader client.Reader, config *v1alpha1.SOPConfig, central string) (warnings []string, err error) {
	shared := config.Spec
	if config.Namespace != central {
		shared, err = Get(ctx, reader, central)
	}
	directory := approval.NewDirectory(config.Spec, shared)
	warnings = slices.Concat(directory.Warnings(config.Namespace == central), assignment.Warnings(config.Spec, directory.Policies()),
		adapterplan.Warnings(config.Spec.Channels, approval.Outsiders(config.Spec.Approval)))
	warnings = append(warnings, podsettings.Warnings(config.Spec.Pods)...)
	return validate.Abridge(warnings), err
}
