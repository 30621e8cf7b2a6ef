version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - errorlint
  - exhaustive
  - misspell
  - nolintlint
  - unconvert
  - usestdlibvars
  - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [mosquitto]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
