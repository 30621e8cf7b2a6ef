//go:build !linux

package runner

// Only Linux lets a process adopt orphans. Elsewhere a step runs only under the local launcher, which ends them.

func adoptOrphans() error { return nil }

func killOrphans() (areGone bool) { return true }
