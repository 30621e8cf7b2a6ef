---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sopruns.sop-operator.io
spec:
  group: sop-operator.io
  names:
    categories:
    - sop-operator
    kind: SOPRun
    listKind: SOPRunList
    plural: sopruns
    singular: soprun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sop
      name: SOP
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.currentStep
      name: Step
      type: integer
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.approval
      name: Approval
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.concurrencyKey
      name: Key
      priority: 1
      type: string
    - jsonPath: .spec.requester
      name: Requester
      priority: 1
      type: string
    - jsonPath: .spec.trigger.source
      name: Source
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SOPRun is one run of an SOP, and its entry in the queue until
          it starts.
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
            description: Spec is the request.
            properties:
              abandon:
                description: |-
                  Abandon ends the run at once, without its clean-up and without waiting for its step to stop. It is for a step whose
                  node is lost. The step's outcome is recorded as unknown. It goes with cancel or after it, and cannot be taken back.
                type: boolean
              abandonedBy:
                description: AbandonedBy is the user who set abandon. It cannot be
                  set by hand.
                type: string
              acceptedReport:
                description: AcceptedReport is the latest report, stamped with its
                  author. It cannot be set by hand.
                properties:
                  at:
                    description: At is when the report was accepted.
                    format: date-time
                    type: string
                  attempt:
                    description: Attempt is the number in status.attempt.number. A
                      report for any other attempt is refused.
                    format: int32
                    type: integer
                  by:
                    description: By is the user who reported, as the API server authenticated
                      them.
                    type: string
                  checked:
                    description: Checked has the items of the step's checklist that
                      were ticked, counted from 1. Completing the step needs them
                      all.
                    items:
                      format: int32
                      type: integer
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  error:
                    description: Error fails the attempt with this text.
                    type: string
                  groups:
                    description: Groups are their Kubernetes groups at that moment.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  output:
                    description: Output is the text that the step printed, or any
                      other JSON value. Over 64 KiB, the step fails.
                    x-kubernetes-preserve-unknown-fields: true
                  reason:
                    description: Reason is a remark for the record. No later step
                      sees it.
                    maxLength: 4096
                    type: string
                  skipped:
                    description: |-
                      Skipped records the step as skipped, and routes on as if it had no output. It goes with neither output nor
                      error, and is refused where the step has an output contract or an assert.
                    type: boolean
                required:
                - at
                - attempt
                - by
                type: object
                x-kubernetes-map-type: atomic
              alertResolved:
                description: |-
                  AlertResolved says that the alert which asked for the run has resolved. Only the webhook adapter sets it, under
                  cancelResolved. The run is cancelled once this is set on it and on every run that was coalesced into it, unless
                  it or a run that it started has passed a gate.
                type: boolean
              cancel:
                description: Cancel ends the run, in whatever phase it is, after the
                  clean-up of its onCancel. It cannot be taken back.
                type: boolean
              cancelReason:
                description: CancelReason says why. It goes in the same patch as cancel.
                maxLength: 4096
                type: string
              cancelledBy:
                description: CancelledBy is the user who set cancel. It cannot be
                  set by hand.
                type: string
              forceCancel:
                description: ForceCancel skips that clean-up, or ends it. It goes
                  with cancel or after it, and cannot be taken back.
                type: boolean
              forcedBy:
                description: ForcedBy is the user who set forceCancel. It cannot be
                  set by hand.
                type: string
              params:
                description: Params is an object with values for the SOP's parameters.
                  They come before what the payload has.
                x-kubernetes-preserve-unknown-fields: true
              parent:
                description: Parent is the run whose step sop.run or forEach started
                  this one. Only the operator sets it.
                properties:
                  attempt:
                    description: Attempt is the number of its attempt.
                    format: int32
                    type: integer
                  earlierRequesters:
                    description: EarlierRequesters are those of the runs that a run
                      above resumes.
                    items:
                      description: Requester is who asked for a run.
                      properties:
                        name:
                          description: Name is that run's spec.requester.
                          type: string
                        source:
                          description: Source is that of its trigger.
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
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  item:
                    description: Item is set on the run of an item, and on every run
                      that the item starts, directly or through others.
                    properties:
                      attempt:
                        description: Attempt is the number of its attempt at the step.
                        format: int32
                        type: integer
                      index:
                        description: Index is the item's position in the list, from
                          0.
                        format: int32
                        type: integer
                      run:
                        description: Run names the run that has the step.
                        type: string
                      uid:
                        description: UID tells it from a later one of the same name.
                        type: string
                    required:
                    - attempt
                    - index
                    - run
                    - uid
                    type: object
                  run:
                    description: Run names the waiting run.
                    type: string
                  sops:
                    description: SOPs are those of all the runs above, outermost first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  uid:
                    description: UID tells it from a later one of the same name.
                    type: string
                required:
                - attempt
                - run
                - sops
                - uid
                type: object
              payload:
                description: 'Payload is the first step''s input: any JSON value,
                  up to 256 KiB and 64 levels deep.'
                x-kubernetes-preserve-unknown-fields: true
              queuedAt:
                description: QueuedAt orders the queue. It is stamped when the run
                  is created.
                format: date-time
                type: string
              report:
                description: |-
                  Report hands in the result of the step that waits for a person. It needs the RBAC verb "advance".
                  An accepted report moves to acceptedReport, so this field always reads as empty.
                properties:
                  attempt:
                    description: Attempt is the number in status.attempt.number. A
                      report for any other attempt is refused.
                    format: int32
                    type: integer
                  checked:
                    description: Checked has the items of the step's checklist that
                      were ticked, counted from 1. Completing the step needs them
                      all.
                    items:
                      format: int32
                      type: integer
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  error:
                    description: Error fails the attempt with this text.
                    type: string
                  output:
                    description: Output is the text that the step printed, or any
                      other JSON value. Over 64 KiB, the step fails.
                    x-kubernetes-preserve-unknown-fields: true
                  reason:
                    description: Reason is a remark for the record. No later step
                      sees it.
                    maxLength: 4096
                    type: string
                  skipped:
                    description: |-
                      Skipped records the step as skipped, and routes on as if it had no output. It goes with neither output nor
                      error, and is refused where the step has an output contract or an assert.
                    type: boolean
                required:
                - attempt
                type: object
              requester:
                description: |-
                  Requester is the user who created the run, as the API server authenticated them. It is stamped when the
                  run is created; a value given by hand is replaced. For a chat message it is channel:<key>:<sender>, and other
                  events have none. If the console vouches for the person, it is console:<name>.
                type: string
              requesterGroups:
                description: RequesterGroups are that user's Kubernetes groups at
                  that moment, stamped in the same way.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              restored:
                description: Restored is set on a run that is created with a queuedAt,
                  and so is the copy of an earlier one. It never starts.
                type: boolean
              resume:
                description: Resume makes this run go on where an earlier one has
                  stopped.
                properties:
                  from:
                    description: 'From is the id or the number of an earlier step
                      to go back to. Default: the step at which that run stopped.'
                    maxLength: 253
                    type: string
                  latest:
                    description: Latest uses the SOP as it is now, and not as that
                      run had it. Steps are matched by id, so it needs format 2.
                    type: boolean
                  run:
                    description: |-
                      Run names the earlier run, in the same namespace. The new run must have its sop, payload and params.
                      They are filled in if they are left out.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - run
                type: object
              sop:
                description: SOP names the SOP to run, in the same namespace.
                maxLength: 253
                minLength: 1
                type: string
              trigger:
                description: Trigger says which event asked for the run.
                properties:
                  id:
                    description: ID is the event's identity at its source.
                    maxLength: 1024
                    type: string
                  scheduledAt:
                    description: ScheduledAt is the time of the schedule that a cron
                      trigger has started the run for.
                    format: date-time
                    type: string
                  source:
                    description: 'Source is where the event came from. Default: manual,
                      the only one that users may give.'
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
                  topic:
                    description: Topic is the event's topic, path or routing key.
                    maxLength: 4096
                    type: string
                type: object
            required:
            - sop
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is the run's whole state. Only the operator writes
              it.
            properties:
              agents:
                description: Agents are the configured agents that the SOP names,
                  as they were when the run was admitted.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              approval:
                description: Approval names the SOPApproval that is open.
                type: string
              attempt:
                description: Attempt is the attempt at the current step that has not
                  finished yet.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              cancellation:
                description: Cancellation is the record of a cancel.
                properties:
                  abandonedAt:
                    description: AbandonedAt is when that took effect.
                    format: date-time
                    type: string
                  abandonedBy:
                    description: AbandonedBy is the user who had the run end without
                      waiting for its step to stop.
                    type: string
                  at:
                    description: At is when the cancel took effect.
                    format: date-time
                    type: string
                  by:
                    description: By is the user who did, as the API server authenticated
                      them.
                    type: string
                  forcedAt:
                    description: ForcedAt is when that took effect.
                    format: date-time
                    type: string
                  forcedBy:
                    description: ForcedBy is the user who had the clean-up skipped
                      or ended.
                    type: string
                  reason:
                    description: Reason is the reason that they gave.
                    type: string
                  revision:
                    description: Revision is the presentation that was open, if the
                      run was parked.
                    format: int32
                    type: integer
                  step:
                    description: Step is the one that the run was at.
                    format: int32
                    type: integer
                required:
                - at
                type: object
              cleanup:
                description: Cleanup is set once the run has gone to its onCancel
                  step.
                properties:
                  after:
                    description: After is how many attempts had finished before the
                      clean-up.
                    format: int32
                    type: integer
                  message:
                    description: Message explains it.
                    type: string
                  reason:
                    description: 'Reason is the one that the run will end with: Cancelled,
                      Denied, ApprovalTimeout or Replaced.'
                    type: string
                required:
                - after
                - message
                - reason
                type: object
              coalescedInto:
                description: CoalescedInto names the run that took this one's place.
                type: string
              commit:
                description: Commit is the one that the SOP had been taken from when
                  the run was admitted, if that is known.
                type: string
              concurrencyKey:
                description: ConcurrencyKey is the value of the SOP's for this run,
                  from its admission on.
                type: string
              conditions:
                description: Conditions hold Succeeded, with Reconciling while the
                  run goes on and Stalled if it came to nothing.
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
              currentStep:
                description: CurrentStep is the step that the run is at, or ended
                  at.
                format: int32
                type: integer
              definition:
                description: |-
                  Definition is the SOP as it was when the run was admitted, with defaults applied.
                  Later changes to the SOP do not reach the run.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              finishedAt:
                description: FinishedAt is when the run reached a final phase.
                format: date-time
                type: string
              gates:
                description: Gates has one entry for each time that a decision was
                  asked for, in order of revision.
                x-kubernetes-preserve-unknown-fields: true
              inherited:
                description: Inherited has the approvals that pass this run's gates
                  of the same policy, and those without a policy.
                items:
                  description: InheritedApproval is a gate of a run above, whose plan
                    has shown this run's steps and the item that it is for.
                  properties:
                    approval:
                      description: Approval names the SOPApproval.
                      type: string
                    policy:
                      description: Policy is the one under which it was approved.
                      type: string
                  required:
                  - approval
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              item:
                description: Item is set on the run of an item. Its definition then
                  has only that item's step.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              keptPods:
                description: KeptPods wait for the run's next attempts and items.
                  The run gives them up when it parks, waits or ends.
                x-kubernetes-preserve-unknown-fields: true
              ledger:
                description: Ledger has one entry for each counted vote or timeout.
                  Entries are never removed.
                items:
                  description: LedgerEntry is a counted vote or a timeout.
                  properties:
                    asAgent:
                      description: AsAgent says that an agent answered in their name.
                      type: boolean
                    at:
                      description: At is when they answered.
                      format: date-time
                      type: string
                    by:
                      description: By is the user who answered, as the API server
                        authenticated them, or system:timeout.
                      type: string
                    decision:
                      description: Decision is the answer, or what the timeout did.
                      enum:
                      - approve
                      - deny
                      - amend
                      - revise
                      - escalate
                      - cancel
                      - auto_approve
                      type: string
                    emergency:
                      description: Emergency marks an approval that was given as one.
                      type: boolean
                    group:
                      description: |-
                        Group is the one for which the vote counted. It is empty for an approval that no group needed.
                        While the gate is open, a later vote can move someone who is in two groups to the other one.
                      type: string
                    memberOf:
                      description: |-
                        MemberOf names the groups of that rule which they were in, each with the entry that matched them,
                        as in "dba (user:alice), sre (group:platform)".
                      type: string
                    passedFreezes:
                      description: PassedFreezes names the freezes that the emergency
                        approval has passed, with commas between them.
                      type: string
                    person:
                      description: Person is the voter's name in approval.people,
                        if they are listed there.
                      type: string
                    policy:
                      description: Policy is the policy under which the vote counted.
                      type: string
                    policyDigest:
                      description: PolicyDigest is the SHA-256 of the policy as it
                        then was, with the members of its groups.
                      type: string
                    reason:
                      description: Reason is the reason that they gave.
                      type: string
                    revision:
                      description: Revision is the presentation that was answered.
                      format: int32
                      type: integer
                    rule:
                      description: |-
                        Rule is the field of the policy that let them vote: requiredGroup, require, escalationGroup,
                        emergencyGroup, or anyone.
                      enum:
                      - anyone
                      - requiredGroup
                      - require
                      - escalationGroup
                      - emergencyGroup
                      type: string
                    step:
                      description: Step is the step that was decided on.
                      format: int32
                      type: integer
                    validUntil:
                      description: ValidUntil is when the approval expires, under
                        a policy with validSeconds.
                      format: date-time
                      type: string
                    via:
                      description: Via is the account of the adapter or the console
                        that vouched for them, if one did.
                      type: string
                  required:
                  - at
                  - by
                  - decision
                  - revision
                  - step
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              mandate:
                description: Mandate says how freezes bear on a run that another run
                  has started.
                properties:
                  exempt:
                    description: Exempt says that only a failure or a clean-up can
                      reach that step, so no freeze holds this run.
                    type: boolean
                  passes:
                    description: Passes are the windows that an emergency approval
                      has let that step pass.
                    items:
                      description: FreezeWindow is one stretch of time in which one
                        version of a freeze holds.
                      properties:
                        generation:
                          description: Generation tells this version of it from later
                            ones.
                          format: int64
                          type: integer
                        name:
                          description: Name is the SOPFreeze's.
                          type: string
                        reason:
                          description: Reason is the freeze's.
                          type: string
                        shared:
                          description: Shared says that it comes from the operator's
                            namespace, and holds in all.
                          type: boolean
                        uid:
                          description: UID tells it from a later one of the same name.
                          type: string
                        until:
                          description: Until is when the window ends, if it does.
                          format: date-time
                          type: string
                      required:
                      - generation
                      - name
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  policies:
                    description: Policies are those under which that step was approved.
                      A freeze on one of them holds this run too.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              message:
                description: Message explains the reason.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              params:
                description: Params is an object with the value of each of the SOP's
                  parameters, from the run's admission on.
                x-kubernetes-preserve-unknown-fields: true
              phase:
                description: |-
                  Phase is where the run stands. Queued waits for a slot, or for the end of a freeze. WaitingApproval
                  and PausedCheckpoint wait for a decision. Pending has an unmet dependency and can only be cancelled.
                  Completed, Failed, Cancelled, Dropped and Coalesced are final.
                enum:
                - Queued
                - Running
                - WaitingApproval
                - PausedCheckpoint
                - Pending
                - Completed
                - Failed
                - Cancelled
                - Dropped
                - Coalesced
                type: string
              pinnedSOPs:
                description: |-
                  PinnedSOPs are the SOPs whose steps a plan has shown, because sop.run starts them.
                  Later changes to those SOPs do not reach the runs that this one starts.
                x-kubernetes-preserve-unknown-fields: true
              reason:
                description: Reason is one word for why the run is in this phase.
                type: string
              replacedBy:
                description: ReplacedBy names the newer run for which this one was
                  cancelled, under the admission policy replace.
                type: string
              resumedBy:
                description: ResumedBy is the run that has gone on from this one.
                  A run is resumed only once.
                properties:
                  name:
                    description: Name is its name.
                    type: string
                  uid:
                    description: UID tells it from a later one of the same name.
                    type: string
                required:
                - name
                - uid
                type: object
              resumption:
                description: Resumption is set on a run that resumes another, from
                  its admission on.
                properties:
                  itemsFrom:
                    description: ItemsFrom is the position in status.steps, from 1,
                      of the attempt whose completed items are not done again.
                    format: int32
                    type: integer
                  onlyItems:
                    description: OnlyItems says that the earlier run had completed,
                      so this one ends once it has done the failed items.
                    type: boolean
                  policies:
                    description: |-
                      Policies has the policy of each gate that is asked again before the run acts.
                      An empty name stands for the gates without a policy.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  requesters:
                    description: Requesters are those of the earlier runs. Like this
                      run's own, they cannot approve under preventSelfApproval.
                    items:
                      description: Requester is who asked for a run.
                      properties:
                        name:
                          description: Name is that run's spec.requester.
                          type: string
                        source:
                          description: Source is that of its trigger.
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
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  scheduledAt:
                    description: ScheduledAt is the time of the schedule that the
                      first of the runs was started for.
                    format: date-time
                    type: string
                  step:
                    description: Step is the step from which the run has gone on.
                    format: int32
                    type: integer
                  warnings:
                    description: Warnings say what the requester and the approvers
                      should know, such as that a clean-up has run.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - step
                type: object
              startedAt:
                description: StartedAt is when the run was admitted.
                format: date-time
                type: string
              steps:
                description: Steps has one entry for each finished attempt, in order.
                x-kubernetes-preserve-unknown-fields: true
              stoppedInputFrom:
                description: StoppedInputFrom is the inputFrom of an attempt that
                  the run has left without a result, to end or to clean up.
                format: int32
                type: integer
              workspace:
                description: Workspace names the PersistentVolumeClaim that was made
                  for the run.
                type: string
              workspaceKeptUntil:
                description: WorkspaceKeptUntil is set while that claim is kept for
                  a resume, after the run's end.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.sop
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
