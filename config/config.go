// Package config embeds the manifests, so that `sop-operator dev` installs
// exactly what a cluster gets.
package config

import "embed"

// Manifests holds the CRDs, the admission policies, the RBAC and the webhook configurations.
//
//go:embed crd/bases/*.yaml policy/*.yaml rbac/*.yaml webhook/manifests.yaml
var Manifests embed.FS

// Archive holds the same for the archive, which is optional.
//
//go:embed archive/*.yaml
var Archive embed.FS

// Console holds the RBAC of the hosted console, which is optional. It has the bindings of both modes.
//
//go:embed console/*.yaml
var Console embed.FS
