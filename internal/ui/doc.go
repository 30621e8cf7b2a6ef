// Package ui is the area that serves people and outside agents.
//
//   - cli: kubectl sop
//   - doctor: the checks of an installation
//   - console: the pages of the web console, and their server on loopback
//   - hosted: their server in the cluster
//   - signin: its sign-in and sessions
//   - authoringapi: ZeroClaw's authoring routes
//   - mcp: the tools of outside agents
//   - proposals: changes to SOPs that wait for a review
package ui
