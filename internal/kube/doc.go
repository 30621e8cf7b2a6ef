// Package kube is the area that reads and writes the cluster.
//
//   - apiclient: the scheme, and helpers for any client
//   - sopconfig: a namespace's configuration
//   - podspec: the Jobs and Deployments that the operator makes
//   - keptpod: whether a run still wants a Pod that serves it
//   - userclient: what a user does to runs
//   - archiveapi: what the archive and its readers have in common
//   - dispatch: an event to its runs
//   - foldersync: a folder to the SOPs of a namespace
//   - relist: what is in an informer's list, before its handlers see it
//   - trim: a cache without the bulk of finished runs and closed approvals
//   - workerindex, changes, webhookprobe: a cache index, wake-ups, and a check of the webhooks
package kube
