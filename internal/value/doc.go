// Package value is the area that makes text and JSON safe to store, pass on and show.
//
// It is the first of the three pure areas: its packages import no Kubernetes or
// network client, and read no clock.
//
//   - jsonvalue: users' JSON
//   - limits: the fixed bounds on input
//   - textfile: files that people write by hand
//   - steplog: the sections of a log that several attempts share
//   - untrusted: text from events, made safe for a terminal or a model
//   - secret: mounted Secrets, and their redaction
//   - suggest: words for messages
//   - version: which build this is
package value
