# The agent has a pool in the configuration that the test writes.
apiVersion: sop-operator.io/v1alpha1
kind: SOP
metadata: {name: shared}
spec:
  format: 2
  description: Looks for what the step before has left behind
  executionMode: deterministic
  steps:
  - title: Litter
    capability: shell.exec
    with:
      command: |
        touch note "$HOME/note"
        setsid sleep 4321 >/dev/null 2>&1 &
        until ps | grep -q 'slee[p] 4321$'; do :; done
        echo littered as $GENERATION
  - title: Look
    capability: shell.exec
    with:
      command: |
        echo files: $(find . "$HOME" -name note | wc -l), processes: $(ps | grep 'slee[p] 4321$' | wc -l)
---
apiVersion: sop-operator.io/v1alpha1
kind: SOP
metadata: {name: long}
spec:
  format: 2
  description: Has a second step that does not end
  executionMode: deterministic
  steps:
  - {title: Greet, capability: shell.exec, with: {command: "echo hello"}}
  - {title: Wait, capability: shell.exec, with: {command: "echo waiting; sleep 3600"}}
