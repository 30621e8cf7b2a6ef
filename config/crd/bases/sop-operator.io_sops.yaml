---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sops.sop-operator.io
spec:
  group: sop-operator.io
  names:
    categories:
    - sop-operator
    kind: SOP
    listKind: SOPList
    plural: sops
    singular: sop
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      type: string
    - jsonPath: .status.conditions[?(@.type=="Listening")].status
      name: Listening
      type: string
    - jsonPath: .status.steps
      name: Steps
      type: integer
    - jsonPath: .status.executionMode
      name: Mode
      type: string
    - jsonPath: .status.admissionPolicy
      name: Admission
      type: string
    - jsonPath: .spec.triggers[*].type
      name: Triggers
      priority: 1
      type: string
    - jsonPath: .status.schedule.next
      name: Next
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.description
      name: Description
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'SOP is a standard operating procedure: a runbook that the operator
          can run.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is the procedure.
            properties:
              admissionPolicy:
                description: |-
                  AdmissionPolicy says what a new run does when the SOP is busy: parallel queues for a slot, hold queues until
                  no run executes or is parked, coalesce folds into such a run, and drop gives up. replace is hold, and also cancels
                  the older runs that are queued or parked at their first gate. Default: parallel.
                enum:
                - parallel
                - hold
                - coalesce
                - replace
                - drop
                type: string
              agent:
                description: 'Agent names the agent for steps that name none. Default:
                  the agent called default.'
                type: string
              concurrencyGroup:
                description: |-
                  ConcurrencyGroup keeps this SOP's runs from being in flight beside those of other SOPs in the same group,
                  for the same key. An SOP without a key excludes every key.
                type: string
              concurrencyKey:
                description: |-
                  ConcurrencyKey is text with expressions on params and trigger, or in format 1 with {{trigger.path}} bindings.
                  maxConcurrent, hold, coalesce and the cooldown then apply to each of its values apart.
                  A run for which it does not resolve fails.
                type: string
              cooldownSeconds:
                description: CooldownSeconds is how long after a run's end new runs
                  are dropped.
                format: int32
                type: integer
              description:
                description: Description says what the procedure is for.
                type: string
              executionMode:
                description: |-
                  ExecutionMode says which steps have a gate: supervised the first, step_by_step all, priority_based all
                  from priority high up and else the first, auto and deterministic none.
                  Default: the SOPConfig's defaultExecutionMode, else supervised.
                enum:
                - auto
                - supervised
                - step_by_step
                - priority_based
                - deterministic
                type: string
              format:
                description: 'Format is 2 for an SOP with ids, parameters and expressions.
                  Default: 1.'
                enum:
                - 1
                - 2
                format: int32
                type: integer
              maxConcurrent:
                description: 'MaxConcurrent is how many runs may execute at once.
                  A run parked at a gate does not count. Default: 1.'
                format: int32
                minimum: 1
                type: integer
              maxPendingApprovals:
                description: MaxPendingApprovals stops admitting runs while this many
                  are parked at gates. 0 is no bound.
                format: int32
                type: integer
              name:
                description: Name is the name in SOP.toml, where metadata.name had
                  to differ from it to be DNS-safe.
                type: string
              onCancel:
                description: |-
                  OnCancel is the step at which a run goes on to clean up after a cancel or a denial, once any step has
                  started. The run then ends as Cancelled.
                format: int32
                type: integer
              onCancelID:
                description: 'OnCancelID is onCancel for format 2: the id of that
                  step.'
                type: string
              params:
                description: Params are the parameters, in the order in which they
                  are shown. They need format 2.
                items:
                  description: Param is a value that a run is started with.
                  properties:
                    from:
                      description: |-
                        From is an expression that finds the value in the payload. Where it finds nothing, the value is the
                        payload's field of this name, and else the schema's default.
                      type: string
                    name:
                      description: Name is what expressions read, as params.NAME.
                      type: string
                    schema:
                      description: Schema is a JSON Schema for the value. Its type
                        is string unless it says otherwise.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              preamble:
                description: Preamble is the text of SOP.md outside its steps.
                type: string
              priority:
                description: 'Priority orders queued runs across SOPs, and sets the
                  gates of the mode priority_based. Default: normal.'
                enum:
                - low
                - normal
                - high
                - critical
                type: string
              runners:
                description: Runners names the approval group whose members alone
                  may start the SOP by hand or through sop.run.
                type: string
              steps:
                description: Steps are the procedure, from 1 to 500 of them. A run
                  begins with the first.
                items:
                  description: Step is one item of a procedure.
                  properties:
                    agent:
                      description: 'Agent names the agent for this step. Default:
                        the SOP''s.'
                      type: string
                    allowTools:
                      description: AllowTools are the only tools, or groups of tools,
                        that an agent may use in the step.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    assert:
                      description: Assert lists conditions that must hold once the
                        work is done, or the step fails. It needs format 2.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    backoff:
                      description: 'Backoff is the pause before the first retry. It
                        doubles with each further one, up to 10 minutes. Default:
                        5s.'
                      type: string
                    body:
                      description: Body holds the instructions. In format 2 it may
                        hold ${{ expressions }}, and a manual step's checklist.
                      type: string
                    branches:
                      description: |-
                        Branches are the bullets next of format 2. The run takes the first whose condition holds,
                        and else goes to the step below.
                      items:
                        description: Branch is one way on from a step that has completed.
                        properties:
                          if:
                            description: If is the condition for going there. An empty
                              one always holds.
                            type: string
                          to:
                            description: To is the id of the next step, or end.
                            type: string
                        required:
                        - to
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    calls:
                      description: Calls are the tool calls planned for the step,
                        in order.
                      items:
                        description: Call is a planned use of a tool.
                        properties:
                          args:
                            description: Args are its arguments. Strings may hold
                              the bindings of format 1, or the expressions of format
                              2.
                            x-kubernetes-preserve-unknown-fields: true
                          pinned:
                            description: Pinned is a sample of the tool's output.
                              Only simulations use it.
                            x-kubernetes-preserve-unknown-fields: true
                          tool:
                            description: Tool names the tool.
                            type: string
                        required:
                        - tool
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    capability:
                      description: |-
                        Capability is the action of a capability step: noop, wait, json.validate, approval.wait, shell.exec,
                        git.status, git.diff, http.request, notify.channel, llm.generate, forge.comment, sop.run, fail,
                        k8s.get, k8s.apply, k8s.patch or k8s.delete.
                      type: string
                    denyTools:
                      description: DenyTools are tools, or groups of tools, that an
                        agent may not use in the step.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    dependsOn:
                      description: DependsOn lists steps that must have completed.
                        If one has not, the run parks as Pending.
                      items:
                        format: int32
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    edit:
                      description: Edit names the field of a checkpoint's draft that
                        an approver may amend.
                      type: string
                    every:
                      description: 'Every is the pause between the tries of until
                        and for. Default: 10s.'
                      type: string
                    for:
                      description: For is how long the work is done again and again,
                        while the step's assertions must hold each time.
                      type: string
                    forEach:
                      description: ForEach is an expression for a list of up to 1,000
                        items. The work is done once for each.
                      type: string
                    id:
                      description: |-
                        ID is what routes and expressions call the step, in format 2. Default: its title in lower case,
                        with _ between the words.
                      type: string
                    if:
                      description: |-
                        If lists conditions, checked before the step and its gate. Unless all hold, the step is skipped, and the
                        following one gets its input.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    input:
                      description: Input is a JSON Schema for the step's input. An
                        input that breaks it fails the run.
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: |-
                        Kind is execute (an agent or a person follows the instructions), manual (always a person), checkpoint or
                        approval (the step is a decision), or capability (a built-in action).
                        Default: capability where one is named, else execute.
                      enum:
                      - execute
                      - manual
                      - checkpoint
                      - approval
                      - capability
                      type: string
                    maxFailures:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        MaxFailures is how many items may fail, as a count or as a percentage such as 10%.
                        After one more failure no further item starts, and the step fails. Default: 0.
                      x-kubernetes-int-or-string: true
                    mode:
                      description: Mode is a second execution mode for this step.
                        It can add a gate and never removes one.
                      enum:
                      - auto
                      - supervised
                      - step_by_step
                      - priority_based
                      - deterministic
                      type: string
                    next:
                      description: 'Next is the step to go to. Default: the following
                        one.'
                      format: int32
                      type: integer
                    noTools:
                      description: NoTools allows an agent no tool in the step. An
                        empty allowTools means the same, but many clients drop an
                        empty list.
                      type: boolean
                    number:
                      description: Number is the step's position, from 1. It may be
                        left out.
                      format: int32
                      type: integer
                    onFailure:
                      description: 'OnFailure says what follows a failed attempt.
                        Default: the run fails.'
                      properties:
                        continue:
                          description: Continue goes to the step below, with no output.
                          type: boolean
                        goto:
                          description: Goto is the step to go to. Its input is the
                            error text.
                          format: int32
                          type: integer
                        gotoID:
                          description: GotoID is the id of the step to go to. Its
                            input is the error text.
                          type: string
                        retry:
                          description: Retry is how many more times the step is tried
                            over the whole run, up to the SOPConfig's maxStepRetries.
                          format: int32
                          type: integer
                      type: object
                    output:
                      description: Output is a JSON Schema for the step's output.
                        An output that breaks it fails the step.
                      x-kubernetes-preserve-unknown-fields: true
                    parallel:
                      description: 'Parallel is how many items may be under way at
                        the same time. Default: 1.'
                      format: int32
                      type: integer
                    policy:
                      description: |-
                        Policy names the approval policy for the step's gate. One that is not configured blocks the gate.
                        On a manual step it makes no gate, and only the policy's group may report the step.
                      type: string
                    preview:
                      description: Preview is a script whose output the step's gate
                        shows. A vote holds only for that output. It needs format
                        2.
                      properties:
                        agent:
                          description: 'Agent names the agent that runs the script.
                            It cannot be one with requiresPolicy. Default: default.'
                          type: string
                        command:
                          description: Command is the script. It may hold ${{ expressions
                            }}.
                          type: string
                        language:
                          description: 'Language is sh, bash or python. Default: sh.'
                          type: string
                      type: object
                    prompt:
                      description: Prompt is what approvers are asked. {{path}} reads
                        the step's input, and bindings work too.
                      type: string
                    requiresConfirmation:
                      description: RequiresConfirmation puts a gate before every start
                        of the step, in every mode.
                      type: boolean
                    result:
                      description: Result is an expression whose value replaces the
                        output. It needs format 2.
                      type: string
                    retry:
                      description: Retry is how many more attempts are made before
                        onFailure applies. The step's gate is asked once.
                      format: int32
                      type: integer
                    switch:
                      description: Switch routes to the first port whose condition
                        holds. If none does, the run completes.
                      items:
                        description: Port is one way out of a switch.
                        properties:
                          goto:
                            description: Goto is the step that the port leads to.
                            format: int32
                            type: integer
                          name:
                            description: Name labels the port.
                            type: string
                          when:
                            description: When is the port's condition. An empty one
                              always holds.
                            type: string
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    terminal:
                      description: Terminal completes the run after this step, unless
                        switch or next routes it on.
                      type: boolean
                    timeout:
                      description: Timeout fails an attempt that takes longer, as
                        in 90s or 1h30m. Time at a gate does not count.
                      type: string
                    title:
                      description: 'Title names the step. Default: its capability,
                        else its kind.'
                      minLength: 1
                      type: string
                    tools:
                      description: Tools are the tools suggested for the step.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    until:
                      description: Until lists conditions. The work is done again
                        until they all hold, or until the step times out.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    when:
                      description: |-
                        When is checked after the step has completed. If it is false, switch and next are passed over.
                        It never keeps the step itself from running; if does that.
                      type: string
                    with:
                      description: |-
                        With is the capability's input, to which the step's own input is added under "input".
                        Its strings may hold ${{ expressions }}, or in format 1 the bindings {{steps.N.path}}, {{trigger.path}} and {{error}}.
                        A script is the command of shell.exec, with the language sh, bash or python.
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              suspend:
                description: Suspend keeps new runs in the queue. Runs that have started
                  carry on.
                type: boolean
              triggers:
                description: Triggers are the events that the SOP is meant to start
                  on. Any SOP can be started by hand.
                items:
                  description: Trigger describes events that start an SOP. Its type
                    says which other fields apply.
                  properties:
                    alias:
                      description: Alias picks one channel of that kind (channel).
                        Empty is all.
                      type: string
                    apiVersion:
                      description: APIVersion is the group and version of the watched
                        objects (kubernetes).
                      type: string
                    board:
                      description: Board names the device (peripheral).
                      type: string
                    calendarIDs:
                      description: CalendarIDs are the feed's calendars that count
                        (calendar). Empty is all.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    calendarSource:
                      description: CalendarSource names the calendar feed (calendar).
                      type: string
                    channel:
                      description: Channel is the kind of channel, such as slack or
                        git (channel).
                      type: string
                    condition:
                      description: Condition must hold for the event's payload, as
                        in `$.value > 85` (all but manual and cron).
                      type: string
                    conditions:
                      description: Conditions must all hold too.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    events:
                      description: Events are the changes that count (filesystem,
                        kubernetes). Empty is all.
                      items:
                        description: Change is what happened to a file or an object.
                        enum:
                        - created
                        - modified
                        - deleted
                        - renamed
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    expression:
                      description: 'Expression is the schedule (cron): 5 fields, 6
                        with seconds first, 7 with the year last, or @daily and its
                        kin.'
                      type: string
                    kind:
                      description: Kind is the kind of the watched objects (kubernetes).
                      type: string
                    labelSelector:
                      description: LabelSelector narrows the watched objects, written
                        as for kubectl -l (kubernetes).
                      type: string
                    path:
                      description: Path is the exact request path (webhook), or a
                        glob or a folder (filesystem).
                      type: string
                    routingKey:
                      description: 'RoutingKey is a pattern of dot-separated words,
                        with the wildcards * and # (amqp).'
                      type: string
                    signal:
                      description: Signal names the device's signal (peripheral).
                      type: string
                    skipWhileSuspended:
                      description: 'SkipWhileSuspended starts no run for a slot that
                        comes while the SOP is suspended (cron). Default: the run
                        is queued.'
                      type: boolean
                    timeZone:
                      description: 'TimeZone is the IANA zone of the schedule (cron).
                        Default: UTC.'
                      type: string
                    topic:
                      description: 'Topic is a topic filter, with the wildcards +
                        and # (mqtt).'
                      type: string
                    type:
                      description: Type is the source of the events.
                      enum:
                      - manual
                      - webhook
                      - cron
                      - mqtt
                      - amqp
                      - filesystem
                      - channel
                      - peripheral
                      - calendar
                      - kubernetes
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: 'Version is the author''s label for this edition. Default:
                  0.1.0.'
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator found in it.
            properties:
              admissionPolicy:
                description: AdmissionPolicy is the policy that a new run meets, with
                  defaults applied.
                enum:
                - parallel
                - hold
                - coalesce
                - replace
                - drop
                type: string
              conditions:
                description: |-
                  Conditions hold Ready, and Stalled while the SOP is invalid. An SOP that names policies also has
                  Approvable, which is False while one of them blocks its gate. One from a folder sync has Synced, which is
                  False while its folder has errors. One with triggers that need an adapter has Listening, which is False
                  while their events cannot arrive.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              executionMode:
                description: ExecutionMode is the mode that a new run gets, with defaults
                  applied.
                enum:
                - auto
                - supervised
                - step_by_step
                - priority_based
                - deterministic
                type: string
              keysFinishedAt:
                additionalProperties:
                  format: date-time
                  type: string
                description: KeysFinishedAt is the same for each concurrency key that
                  is in its cooldown, up to the latest 1000.
                type: object
              lastConditionError:
                description: |-
                  LastConditionError tells of the latest event that started nothing because the condition of a trigger
                  could not be evaluated. It is removed when the SOP changes.
                properties:
                  at:
                    description: At is when the event arrived.
                    format: date-time
                    type: string
                  generation:
                    description: Generation is that of the SOP at the time.
                    format: int64
                    type: integer
                  message:
                    description: Message names the trigger, and quotes the condition
                      and the values that it read.
                    type: string
                required:
                - at
                - generation
                - message
                type: object
              lastRunFinishedAt:
                description: |-
                  LastRunFinishedAt is when the last executed run ended. It is kept only for an SOP with a cooldown,
                  so that the cooldown outlives that run.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              schedule:
                description: Schedule is where its cron triggers stand.
                properties:
                  last:
                    description: Last is the latest slot that has started a run.
                    format: date-time
                    type: string
                  next:
                    description: Next is the earliest slot that has not been dealt
                      with. It is absent if there will be none.
                    format: date-time
                    type: string
                  of:
                    description: Of is a digest of the triggers. Others start afresh,
                      and owe no earlier slot.
                    type: string
                required:
                - of
                type: object
              steps:
                description: Steps is the number of steps.
                format: int32
                type: integer
              warnings:
                description: Warnings are the findings that do not stop a run from
                  starting.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
