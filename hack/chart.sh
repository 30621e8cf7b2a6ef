#!/usr/bin/env bash
# Copies the manifests of config/ into the chart, and renders the chart's manager into config/.
set -euo pipefail
cd "$(dirname "$0")/.."

files=charts/sop-operator/files
rm -rf $files && mkdir -p $files/{archive,console,crds,policy,roles}
cp config/archive/*.yaml $files/archive
cp config/console/*.yaml $files/console
cp config/crd/bases/*.yaml $files/crds
cp config/policy/*.yaml $files/policy
cp config/rbac/*_role*.yaml $files/roles
cp config/rbac/role.yaml $files/manager-role.yaml
cp config/webhook/manifests.yaml $files/webhooks.yaml
bin/services/helm template sop-operator charts/sop-operator --namespace sop-operator-system --kube-version 1.30.0 --show-only templates/manager.yaml |
  sed 's|^# Source: .*|# make generate writes this from the chart.|; /^$/d' >config/manager/manager.yaml
