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
                      error, and is refused where the step has an output contract.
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
                      error, and is refused where the step has an output contract.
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
                additionalProperties:
                  description: PinnedAgent is the part of an agent that a run keeps
                    from its admission on.
                  properties:
                    image:
                      description: |-
                        Image is the image that steps run in. It needs sh, and git for git.status and git.diff.
                        Default: the manager's --step-image.
                      type: string
                    requiresPolicy:
                      description: RequiresPolicy reserves the agent for an approval
                        policy. It does only steps that an approval under that policy
                        has shown.
                      type: string
                    serviceAccountName:
                      description: ServiceAccountName is the account whose token steps
                        get. Without one they have no token for the Kubernetes API.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: an adapter's account is not for agents
                        rule: '!self.startsWith(''sop-adapter.'')'
                  type: object
                description: Agents are the configured agents that the SOP names,
                  as they were when the run was admitted.
                type: object
              approval:
                description: Approval names the SOPApproval that is open.
                type: string
              attempt:
                description: Attempt is the attempt at the current step that has not
                  finished yet.
                properties:
                  borrowed:
                    description: Borrowed says that the Job was not made for this
                      attempt, but comes from a pool or from an earlier attempt.
                    type: boolean
                  child:
                    description: Child names the run that sop.run starts.
                    type: string
                  childUID:
                    description: ChildUID is set once that run exists. It does not
                      start before, so it cannot be made and run twice.
                    type: string
                  claim:
                    description: Claim is the one process that may carry the attempt
                      out.
                    properties:
                      pod:
                        description: Pod is its Pod.
                        type: string
                      podUID:
                        description: PodUID tells that Pod from a later one of the
                          same name.
                        type: string
                      process:
                        description: Process tells it from other processes in that
                          Pod. It is the hash of a number that only it knows.
                        type: string
                    required:
                    - pod
                    - podUID
                    - process
                    type: object
                  comingGate:
                    description: ComingGate is set until the preview for a gate has
                      been made.
                    properties:
                      cause:
                        description: Cause is that of the gate.
                        enum:
                        - VoteExpired
                        - PreviewChanged
                        type: string
                      finding:
                        description: Finding says what has shown the approved preview
                          to be out of date.
                        type: string
                      policy:
                        description: Policy is that of the gate.
                        type: string
                      resumes:
                        description: Resumes is that of the gate.
                        type: boolean
                      sharedPolicy:
                        description: SharedPolicy is that of the gate.
                        type: boolean
                    type: object
                  deadline:
                    description: Deadline is when the step's timeout fails the attempt.
                    format: date-time
                    type: string
                  driver:
                    description: |-
                      Driver is who carries the attempt out: Person, Timer, Job, Worker, Run or Items.
                      It is empty until the attempt starts.
                    type: string
                  failedOffers:
                    description: FailedOffers counts the Jobs whose Pod ended before
                      it claimed the attempt.
                    format: int32
                    type: integer
                  fanOut:
                    description: FanOut is how far the items of forEach have come.
                    properties:
                      finished:
                        description: Finished has the items that have ended, in the
                          order of their ends.
                        items:
                          description: ItemResult is an item that has ended.
                          properties:
                            at:
                              description: At is when the item ended. It is absent
                                where the run that this one resumes had completed
                                it.
                              format: date-time
                              type: string
                            error:
                              description: Error says why the item failed.
                              type: string
                            index:
                              description: Index is the item's position in the list,
                                from 0.
                              format: int32
                              type: integer
                            output:
                              description: Output is the item's output. It moves into
                                the step's output when the step ends.
                              x-kubernetes-preserve-unknown-fields: true
                            outputDropped:
                              description: OutputDropped says that the run had no
                                room for the output.
                              type: boolean
                            pods:
                              description: Pods has the Pod of each attempt that a
                                Job has made at the item. Only the last five are listed.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            retries:
                              description: Retries counts its attempts after the first.
                              format: int32
                              type: integer
                            run:
                              description: Run is the run that its last attempt started,
                                for sop.run.
                              type: string
                            status:
                              description: Status is Completed or Failed.
                              enum:
                              - Completed
                              - Failed
                              - Skipped
                              type: string
                          required:
                          - index
                          - status
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      next:
                        description: Next is the index of the next item to start.
                          No item before it starts again.
                        format: int32
                        type: integer
                      open:
                        description: Open has the items that are under way.
                        items:
                          description: OpenItem is an item that is under way.
                          properties:
                            index:
                              description: Index is the item's position in the list,
                                from 0.
                              format: int32
                              type: integer
                            pod:
                              description: Pod is the kept Pod that the item was given,
                                if there was one.
                              properties:
                                job:
                                  description: Job names its Job.
                                  type: string
                                trust:
                                  description: |-
                                    Trust is a digest of the agent, the image, the access and the tools that it has worked with.
                                    It gets no attempt that has others.
                                  type: string
                              required:
                              - job
                              - trust
                              type: object
                            run:
                              description: Run names the run that does it.
                              type: string
                            uid:
                              description: UID is that run's. It does not start before
                                it is listed here, so it cannot be made and run twice.
                              type: string
                          required:
                          - index
                          - run
                          - uid
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      outdated:
                        description: Outdated says what an item has found whose preview
                          has changed. No more items start until that is approved.
                        type: string
                      room:
                        description: Room is how many more bytes of outputs and errors
                          the run can keep for the items.
                        format: int32
                        type: integer
                      total:
                        description: Total is the length of the list.
                        format: int32
                        type: integer
                    required:
                    - total
                    type: object
                  inputFrom:
                    description: InputFrom is the attempt whose output, or else error
                      text, is this one's input. 0 is the payload.
                    format: int32
                    type: integer
                  job:
                    description: Job names the Job whose Pod may claim the attempt.
                    type: string
                  lostPods:
                    description: LostPods counts the Pods that were lost while they
                      made those tries.
                    format: int32
                    type: integer
                  notBefore:
                    description: NotBefore is when the pause before a retry ends.
                    format: date-time
                    type: string
                  notice:
                    description: Notice is the message that tells the requestRoute
                      of a manual step's policy that the step waits.
                    properties:
                      deliveredAt:
                        description: DeliveredAt is when the service accepted it.
                        format: date-time
                        type: string
                      error:
                        description: Error says why the last one did, or why it cannot
                          be tried.
                        type: string
                      failures:
                        description: Failures counts the tries that failed.
                        format: int32
                        type: integer
                      kind:
                        description: |-
                          Kind is request, for a gate that has opened or a step that waits; escalation, for a gate that has timed out;
                          reminder, for the latest repeat of the request; or emergency and emergencyEscalation, which tell the two routes
                          of an emergency approval.
                        enum:
                        - request
                        - escalation
                        - reminder
                        - emergency
                        - emergencyEscalation
                        type: string
                      message:
                        description: Message is what the chat service has made of
                          it.
                        properties:
                          chat:
                            description: Chat is the id of its channel or chat.
                            maxLength: 256
                            type: string
                          id:
                            description: ID is its own.
                            maxLength: 256
                            type: string
                        required:
                        - chat
                        - id
                        type: object
                      retryAt:
                        description: RetryAt is the earliest time for the next try.
                        format: date-time
                        type: string
                      route:
                        description: Route is the channel:recipient that it goes to.
                        type: string
                      state:
                        description: |-
                          State is Pending until it is Delivered, or Withdrawn because the gate closed first. A chat message is
                          Outdated from when its gate closes until it is Updated with the outcome. So is a page, until it is resolved.
                        enum:
                        - Pending
                        - Delivered
                        - Withdrawn
                        - Outdated
                        - Updated
                        type: string
                    required:
                    - kind
                    - route
                    - state
                    type: object
                  number:
                    description: 'Number counts attempts through the run from 1: it
                      is the position that this one will take in status.steps.'
                    format: int32
                    type: integer
                  partlyDone:
                    description: PartlyDone says that some of the step's work was
                      done before its preview changed.
                    type: boolean
                  preview:
                    description: Preview is the one that the attempt's gate shows,
                      or has shown.
                    properties:
                      change:
                        description: Change says how the preview differs from the
                          one that was approved before it.
                        type: string
                      digest:
                        description: Digest is the SHA-256 of the whole preview.
                        type: string
                      items:
                        description: |-
                          Items has, for a step with forEach, a shortened digest for each item of the list.
                          It is empty for an item that had already ended.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      text:
                        description: Text is what approvers read. One that is too
                          long is cut, and says so.
                        type: string
                    required:
                    - digest
                    type: object
                  previewChanges:
                    description: PreviewChanges counts how often in a row the preview
                      was out of date when the step was about to act.
                    format: int32
                    type: integer
                  previewing:
                    description: Previewing says that the attempt's Job makes the
                      preview, and does not do the step.
                    type: boolean
                  progress:
                    description: Progress is how far the tries of until or for have
                      come.
                    properties:
                      failures:
                        description: Failures counts the tries that have failed under
                          for. The step's retry bounds them.
                        format: int32
                        type: integer
                      last:
                        description: Last says what came of the latest try.
                        type: string
                      tries:
                        description: Tries is how often the work has been done.
                        format: int32
                        type: integer
                      watchedMillis:
                        description: WatchedMillis is for how long tries have been
                          made. The time without a Pod does not count.
                        format: int64
                        type: integer
                    required:
                    - tries
                    type: object
                  redraft:
                    description: Redraft is set while the attempt makes a checkpoint's
                      draft again.
                    properties:
                      guidance:
                        description: Guidance is what the approver wants changed.
                        type: string
                      revision:
                        description: Revision is the presentation at which it was
                          asked for.
                        format: int32
                        type: integer
                    required:
                    - guidance
                    - revision
                    type: object
                  result:
                    description: Result is what that process handed in. It moves to
                      status.steps once the step's processes are gone.
                    properties:
                      agent:
                        description: Agent is the agent that did it.
                        type: string
                      at:
                        description: At is when the result was stored.
                        format: date-time
                        type: string
                      error:
                        description: Error fails the attempt.
                        type: string
                      finishRun:
                        description: FinishRun completes the run with this step, for
                          this reason.
                        type: string
                      interrupted:
                        description: Interrupted says that the error is the loss of
                          the process, and no outcome of the work.
                        type: boolean
                      outdated:
                        description: 'Outdated says that the error is no failure of
                          the step: it has not acted, because its preview may have
                          changed.'
                        type: boolean
                      output:
                        description: Output is the step's output.
                        x-kubernetes-preserve-unknown-fields: true
                      partlyDone:
                        description: PartlyDone says that it had written some objects
                          by then.
                        type: boolean
                      pod:
                        description: Pod is where it ran.
                        type: string
                      podStays:
                        description: PodStays says that the step's processes and scratch
                          files are gone, and that its Pod waits for more work.
                        type: boolean
                      preview:
                        description: Preview is what a Pod has made that was to make
                          one.
                        properties:
                          change:
                            description: Change says how the preview differs from
                              the one that was approved before it.
                            type: string
                          digest:
                            description: Digest is the SHA-256 of the whole preview.
                            type: string
                          items:
                            description: |-
                              Items has, for a step with forEach, a shortened digest for each item of the list.
                              It is empty for an item that had already ended.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          text:
                            description: Text is what approvers read. One that is
                              too long is cut, and says so.
                            type: string
                        required:
                        - digest
                        type: object
                      run:
                        description: Run is the run that did it, for sop.run.
                        type: string
                      tokens:
                        description: Tokens are what the model's provider counted.
                        properties:
                          input:
                            description: Input is what the model read.
                            format: int64
                            type: integer
                          output:
                            description: Output is what it wrote.
                            format: int64
                            type: integer
                        required:
                        - input
                        - output
                        type: object
                      toolCalls:
                        description: ToolCalls are its first 100 uses of tools, in
                          order.
                        items:
                          description: ToolCall is one use of a tool.
                          properties:
                            args:
                              description: Args is the beginning of its arguments.
                              type: string
                            error:
                              description: Error says why it was refused or failed.
                              type: string
                            tool:
                              description: Tool names the tool.
                              type: string
                          required:
                          - tool
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      tries:
                        description: Tries is how often the work was done, for until
                          and for.
                        format: int32
                        type: integer
                      warnings:
                        description: Warnings name untrusted text that was cut or
                          read like instructions.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  retry:
                    description: Retry counts the attempts that have failed directly
                      before this one, under the step's retry.
                    format: int32
                    type: integer
                  revision:
                    description: Revision is the presentation at which the attempt
                      was approved.
                    format: int32
                    type: integer
                  round:
                    description: Round counts how often the attempt has gone back
                      to before its start. Each round has Jobs of its own.
                    format: int32
                    type: integer
                  startedAt:
                    description: StartedAt is when the attempt started.
                    format: date-time
                    type: string
                  stop:
                    description: Stop is set from a cancel or a timeout until the
                      work has stopped.
                    properties:
                      at:
                        description: At is when the order was given.
                        format: date-time
                        type: string
                      error:
                        description: Error is what the attempt will fail with.
                        type: string
                    required:
                    - at
                    - error
                    type: object
                  trust:
                    description: Trust is set if that Pod may be kept for another
                      attempt. It is then the trust of the kept Pod.
                    type: string
                  waitUntil:
                    description: WaitUntil is when a wait step completes.
                    format: date-time
                    type: string
                required:
                - number
                type: object
                x-kubernetes-map-type: atomic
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
                    description: 'Agent names the agent for steps that name none.
                      Default: the agent called default.'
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
                    description: CooldownSeconds is how long after a run's end new
                      runs are dropped.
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
                    description: 'Format is 2 for an SOP with ids, parameters and
                      expressions. Default: 1.'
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
                    description: MaxPendingApprovals stops admitting runs while this
                      many are parked at gates. 0 is no bound.
                    format: int32
                    type: integer
                  name:
                    description: Name is the name in SOP.toml, where metadata.name
                      had to differ from it to be DNS-safe.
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
                    description: Params are the parameters, in the order in which
                      they are shown. They need format 2.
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
                          description: Schema is a JSON Schema for the value. Its
                            type is string unless it says otherwise.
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
                    description: 'Priority orders queued runs across SOPs, and sets
                      the gates of the mode priority_based. Default: normal.'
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
                    description: Steps are the procedure, from 1 to 500 of them. A
                      run begins with the first.
                    items:
                      description: Step is one item of a procedure.
                      properties:
                        agent:
                          description: 'Agent names the agent for this step. Default:
                            the SOP''s.'
                          type: string
                        allowTools:
                          description: AllowTools are the only tools, or groups of
                            tools, that an agent may use in the step.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        assert:
                          description: Assert lists conditions that must hold once
                            the work is done, or the step fails. It needs format 2.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        backoff:
                          description: 'Backoff is the pause before the first retry.
                            It doubles with each further one, up to 10 minutes. Default:
                            5s.'
                          type: string
                        body:
                          description: Body holds the instructions. In format 2 it
                            may hold ${{ expressions }}, and a manual step's checklist.
                          type: string
                        branches:
                          description: |-
                            Branches are the bullets next of format 2. The run takes the first whose condition holds,
                            and else goes to the step below.
                          items:
                            description: Branch is one way on from a step that has
                              completed.
                            properties:
                              if:
                                description: If is the condition for going there.
                                  An empty one always holds.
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
                                  {{steps.N.path}}, {{calls.K.path}} and {{trigger.path}}.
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
                          description: DenyTools are tools, or groups of tools, that
                            an agent may not use in the step.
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
                          description: Edit names the field of a checkpoint's draft
                            that an approver may amend.
                          type: string
                        every:
                          description: 'Every is the pause between the tries of until
                            and for. Default: 10s.'
                          type: string
                        for:
                          description: For is how long the work is done again and
                            again, while the step's assertions must hold each time.
                          type: string
                        forEach:
                          description: ForEach is an expression for a list of up to
                            1,000 items. The work is done once for each.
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
                          description: Input is a JSON Schema for the step's input.
                            An input that breaks it fails the run.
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
                          description: NoTools allows an agent no tool in the step.
                            An empty allowTools means the same, but many clients drop
                            an empty list.
                          type: boolean
                        number:
                          description: Number is the step's position, from 1. It may
                            be left out.
                          format: int32
                          type: integer
                        onFailure:
                          description: 'OnFailure says what follows a failed attempt.
                            Default: the run fails.'
                          properties:
                            continue:
                              description: Continue goes to the step below, with no
                                output.
                              type: boolean
                            goto:
                              description: Goto is the step to go to. Its input is
                                the error text.
                              format: int32
                              type: integer
                            gotoID:
                              description: GotoID is the id of the step to go to.
                                Its input is the error text.
                              type: string
                            retry:
                              description: Retry is how many more times the step is
                                tried over the whole run, up to the SOPConfig's maxStepRetries.
                              format: int32
                              type: integer
                          type: object
                        output:
                          description: Output is a JSON Schema for the step's output.
                            An output that breaks it fails the step.
                          x-kubernetes-preserve-unknown-fields: true
                        parallel:
                          description: 'Parallel is how many items may be under way
                            at the same time. Default: 1.'
                          format: int32
                          type: integer
                        policy:
                          description: |-
                            Policy names the approval policy for the step's gate. One that is not configured blocks the gate.
                            On a manual step it makes no gate, and only the policy's group may report the step.
                          type: string
                        preview:
                          description: Preview is a script whose output the step's
                            gate shows. A vote holds only for that output. It needs
                            format 2.
                          properties:
                            agent:
                              description: 'Agent names the agent that runs the script.
                                It cannot be one with requiresPolicy. Default: default.'
                              type: string
                            command:
                              description: Command is the script. It may hold ${{
                                expressions }}.
                              type: string
                            language:
                              description: 'Language is sh, bash or python. Default:
                                sh.'
                              type: string
                          type: object
                        prompt:
                          description: Prompt is what approvers are asked. {{path}}
                            reads the step's input, and bindings work too.
                          type: string
                        requiresConfirmation:
                          description: RequiresConfirmation puts a gate before every
                            start of the step, in every mode.
                          type: boolean
                        result:
                          description: Result is an expression whose value replaces
                            the output. It needs format 2.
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
                                description: Goto is the step that the port leads
                                  to.
                                format: int32
                                type: integer
                              name:
                                description: Name labels the port.
                                type: string
                              when:
                                description: When is the port's condition. An empty
                                  one always holds.
                                type: string
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        terminal:
                          description: Terminal completes the run after this step,
                            unless switch or next routes it on.
                          type: boolean
                        timeout:
                          description: Timeout fails an attempt that takes longer,
                            as in 90s or 1h30m. Time at a gate does not count.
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
                    description: Suspend keeps new runs in the queue. Runs that have
                      started carry on.
                    type: boolean
                  triggers:
                    description: Triggers are the events that the SOP is meant to
                      start on. Any SOP can be started by hand.
                    items:
                      description: Trigger describes events that start an SOP. Its
                        type says which other fields apply.
                      properties:
                        alias:
                          description: Alias picks one channel of that kind (channel).
                            Empty is all.
                          type: string
                        apiVersion:
                          description: APIVersion is the group and version of the
                            watched objects (kubernetes).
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
                          description: Channel is the kind of channel, such as slack
                            or git (channel).
                          type: string
                        condition:
                          description: Condition must hold for the event's payload,
                            as in `$.value > 85` (all but manual and cron).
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
                          description: 'Expression is the schedule (cron): 5 fields,
                            6 with seconds first, 7 with the year last, or @daily
                            and its kin.'
                          type: string
                        kind:
                          description: Kind is the kind of the watched objects (kubernetes).
                          type: string
                        labelSelector:
                          description: LabelSelector narrows the watched objects,
                            written as for kubectl -l (kubernetes).
                          type: string
                        path:
                          description: Path is the exact request path (webhook), or
                            a glob or a folder (filesystem).
                          type: string
                        routingKey:
                          description: 'RoutingKey is a pattern of dot-separated words,
                            with the wildcards * and # (amqp).'
                          type: string
                        signal:
                          description: Signal names the device's signal (peripheral).
                          type: string
                        skipWhileSuspended:
                          description: 'SkipWhileSuspended starts no run for a slot
                            that comes while the SOP is suspended (cron). Default:
                            the run is queued.'
                          type: boolean
                        timeZone:
                          description: 'TimeZone is the IANA zone of the schedule
                            (cron). Default: UTC.'
                          type: string
                        topic:
                          description: 'Topic is a topic filter, with the wildcards
                            + and # (mqtt).'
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
                    description: 'Version is the author''s label for this edition.
                      Default: 0.1.0.'
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              finishedAt:
                description: FinishedAt is when the run reached a final phase.
                format: date-time
                type: string
              gates:
                description: Gates has one entry for each time that a decision was
                  asked for, in order of revision.
                items:
                  description: Gate is one presentation of a step for a decision.
                  properties:
                    added:
                      description: Added says that it is not also the step's own gate.
                        If the step has one, that comes afterwards.
                      type: boolean
                    amendment:
                      description: Amendment replaces the editable field of the draft.
                        It is kept until the step is decided.
                      type: string
                    approvals:
                      description: Approvals is how many approvals counted.
                      format: int32
                      type: integer
                    byPerson:
                      description: ByPerson says that a person, and not only agents,
                        was among those who approved.
                      type: boolean
                    cause:
                      description: Cause says why the step is presented again, although
                        it had been approved.
                      enum:
                      - VoteExpired
                      - PreviewChanged
                      type: string
                    covers:
                      description: Covers lists the steps of this run that the plan
                        shows.
                      items:
                        format: int32
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    deadline:
                      description: Deadline is when the presentation times out.
                      format: date-time
                      type: string
                    emergencyAt:
                      description: EmergencyAt is when the first emergency approval
                        was counted.
                      format: date-time
                      type: string
                    freezes:
                      description: Freezes are those that hold steps of the plan.
                        The list follows them for as long as the gate is open.
                      items:
                        description: ShownFreeze is a freeze that a gate shows to
                          its approvers.
                        properties:
                          generation:
                            description: Generation tells this version of it from
                              later ones.
                            format: int64
                            type: integer
                          name:
                            description: Name is the SOPFreeze's.
                            type: string
                          passed:
                            description: Passed says that an emergency approval lets
                              the gate's plan run in this window.
                            type: boolean
                          reason:
                            description: Reason is the freeze's.
                            type: string
                          shared:
                            description: Shared says that it comes from the operator's
                              namespace, and holds in all.
                            type: boolean
                          shownAt:
                            description: ShownAt is since when it does. An earlier
                              emergency approval does not pass the freeze.
                            format: date-time
                            type: string
                          uid:
                            description: UID tells it from a later one of the same
                              name.
                            type: string
                          until:
                            description: Until is when the window ends, if it does.
                            format: date-time
                            type: string
                        required:
                        - generation
                        - name
                        - shownAt
                        - uid
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    inputFrom:
                      description: InputFrom is the attempt whose output, or else
                        error text, was the step's input. 0 is the payload.
                      format: int32
                      type: integer
                    openedAt:
                      description: OpenedAt is when the step was presented.
                      format: date-time
                      type: string
                    phase:
                      description: Phase is what became of the presentation.
                      enum:
                      - Pending
                      - Approved
                      - Denied
                      - Superseded
                      - Cancelled
                      type: string
                    planDigest:
                      description: |-
                        PlanDigest is the SHA-256 of the plan, the prompt and the draft that approvers are shown. Votes count only for these.
                        It is empty for a gate that version 0.1.0 opened.
                      type: string
                    policy:
                      description: Policy names the approval policy that applies.
                        Where it is empty, the step's own policy applies, if it has
                        one.
                      type: string
                    previewDigest:
                      description: PreviewDigest is the SHA-256 of the whole preview
                        that the gate shows. The step acts only while that is still
                        true.
                      type: string
                    quorum:
                      description: Quorum is how many were needed.
                      format: int32
                      type: integer
                    redrafts:
                      description: Redrafts is how often the draft had been made again
                        before this presentation.
                      format: int32
                      type: integer
                    resumes:
                      description: |-
                        Resumes says that the gate asks again for the gates of its policy in the run that this one resumes.
                        Its plan shows every step that is left.
                      type: boolean
                    retryCap:
                      description: RetryCap is the namespace's maxStepRetries when
                        the gate opened, if that shortens the retry of a step.
                      format: int32
                      type: integer
                    revision:
                      description: Revision counts presentations through the run,
                        from 0.
                      format: int32
                      type: integer
                    sharedPolicy:
                      description: SharedPolicy says that the policy came from the
                        operator's namespace. No other policy can take its place.
                      type: boolean
                    sharesWorkspace:
                      description: SharesWorkspace lists those of them whose workspace
                        may hold files that the approvers did not approve.
                      items:
                        format: int32
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    step:
                      description: Step is the step that was presented.
                      format: int32
                      type: integer
                    timedOut:
                      description: TimedOut says that it has.
                      type: boolean
                    unknownLists:
                      description: UnknownLists lists those of them whose forEach
                        had no value yet, so the plan does not show their items.
                      items:
                        format: int32
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    validUntil:
                      description: ValidUntil is when the first of the counted approvals
                        expires. It is removed once a step has started under them.
                      format: date-time
                      type: string
                    votes:
                      description: Votes are the votes seen so far. They are kept
                        until the step is decided.
                      items:
                        description: SeenVote is a vote that the run has taken over
                          from its approval.
                        properties:
                          asAgent:
                            description: AsAgent says that an agent decided in the
                              user's name.
                            type: boolean
                          at:
                            description: At is when they answered.
                            format: date-time
                            type: string
                          decision:
                            description: Decision is their answer.
                            enum:
                            - approve
                            - deny
                            - amend
                            - revise
                            type: string
                          emergency:
                            description: Emergency says that they approved as an emergency.
                            type: boolean
                          expired:
                            description: Expired says that the approval is older than
                              the policy's validSeconds.
                            type: boolean
                          groups:
                            description: Groups are their Kubernetes groups at that
                              moment, or those that the console vouches for.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          reason:
                            description: Reason is the reason that they gave.
                            maxLength: 4096
                            type: string
                          recorded:
                            description: Recorded says that the vote is in the ledger.
                            type: boolean
                          seenAt:
                            description: SeenAt stands in for the vote's own time
                              where that is not believable.
                            format: date-time
                            type: string
                          text:
                            description: Text is the new value for amend, or the guidance
                              for revise.
                            maxLength: 65536
                            type: string
                          user:
                            description: |-
                              User is who decided, as the API server authenticated them. Beside via it is channel:<key>:<sender>,
                              http:<SHA-256 of a token>, or console:<name>.
                            type: string
                          via:
                            description: Via is the account of the adapter or the
                              console that vouches for the user.
                            type: string
                        required:
                        - at
                        - decision
                        - user
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - openedAt
                  - phase
                  - revision
                  - step
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
                properties:
                  approved:
                    description: Approved says that voters have approved the step
                      at its own gate.
                    type: boolean
                  previewDigest:
                    description: PreviewDigest is the shortened digest of the item's
                      approved preview.
                    type: string
                  step:
                    description: Step is the number that the step has in the parent's
                      SOP.
                    format: int32
                    type: integer
                  unlocked:
                    description: Unlocked lists the policies whose reserved agents
                      may do the item.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  values:
                    description: Values is a JSON object with all that the step reads,
                      by name. It is text, which the API server need not parse.
                    type: string
                required:
                - step
                - values
                type: object
              keptPods:
                description: KeptPods wait for the run's next attempts and items.
                  The run gives them up when it parks, waits or ends.
                items:
                  description: KeptPod is a Pod that has done an attempt of a run,
                    and waits for the next.
                  properties:
                    job:
                      description: Job names its Job.
                      type: string
                    trust:
                      description: |-
                        Trust is a digest of the agent, the image, the access and the tools that it has worked with.
                        It gets no attempt that has others.
                      type: string
                  required:
                  - job
                  - trust
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
                      description: Via is the account of the adapter that vouched
                        for them, where they are a chat sender or a token.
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
                items:
                  description: PinnedSOP is an SOP that a run may start with sop.run,
                    as a plan has shown it.
                  properties:
                    commit:
                      description: Commit is the one that the SOP had been taken from,
                        if that is known.
                      type: string
                    definition:
                      description: Definition is the SOP, with defaults applied. It
                        is absent where the SOP was missing or invalid.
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
                          description: 'Agent names the agent for steps that name
                            none. Default: the agent called default.'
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
                          description: CooldownSeconds is how long after a run's end
                            new runs are dropped.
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
                          description: 'Format is 2 for an SOP with ids, parameters
                            and expressions. Default: 1.'
                          enum:
                          - 1
                          - 2
                          format: int32
                          type: integer
                        maxConcurrent:
                          description: 'MaxConcurrent is how many runs may execute
                            at once. A run parked at a gate does not count. Default:
                            1.'
                          format: int32
                          minimum: 1
                          type: integer
                        maxPendingApprovals:
                          description: MaxPendingApprovals stops admitting runs while
                            this many are parked at gates. 0 is no bound.
                          format: int32
                          type: integer
                        name:
                          description: Name is the name in SOP.toml, where metadata.name
                            had to differ from it to be DNS-safe.
                          type: string
                        onCancel:
                          description: |-
                            OnCancel is the step at which a run goes on to clean up after a cancel or a denial, once any step has
                            started. The run then ends as Cancelled.
                          format: int32
                          type: integer
                        onCancelID:
                          description: 'OnCancelID is onCancel for format 2: the id
                            of that step.'
                          type: string
                        params:
                          description: Params are the parameters, in the order in
                            which they are shown. They need format 2.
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
                                description: Schema is a JSON Schema for the value.
                                  Its type is string unless it says otherwise.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        preamble:
                          description: Preamble is the text of SOP.md outside its
                            steps.
                          type: string
                        priority:
                          description: 'Priority orders queued runs across SOPs, and
                            sets the gates of the mode priority_based. Default: normal.'
                          enum:
                          - low
                          - normal
                          - high
                          - critical
                          type: string
                        runners:
                          description: Runners names the approval group whose members
                            alone may start the SOP by hand or through sop.run.
                          type: string
                        steps:
                          description: Steps are the procedure, from 1 to 500 of them.
                            A run begins with the first.
                          items:
                            description: Step is one item of a procedure.
                            properties:
                              agent:
                                description: 'Agent names the agent for this step.
                                  Default: the SOP''s.'
                                type: string
                              allowTools:
                                description: AllowTools are the only tools, or groups
                                  of tools, that an agent may use in the step.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              assert:
                                description: Assert lists conditions that must hold
                                  once the work is done, or the step fails. It needs
                                  format 2.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              backoff:
                                description: 'Backoff is the pause before the first
                                  retry. It doubles with each further one, up to 10
                                  minutes. Default: 5s.'
                                type: string
                              body:
                                description: Body holds the instructions. In format
                                  2 it may hold ${{ expressions }}, and a manual step's
                                  checklist.
                                type: string
                              branches:
                                description: |-
                                  Branches are the bullets next of format 2. The run takes the first whose condition holds,
                                  and else goes to the step below.
                                items:
                                  description: Branch is one way on from a step that
                                    has completed.
                                  properties:
                                    if:
                                      description: If is the condition for going there.
                                        An empty one always holds.
                                      type: string
                                    to:
                                      description: To is the id of the next step,
                                        or end.
                                      type: string
                                  required:
                                  - to
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              calls:
                                description: Calls are the tool calls planned for
                                  the step, in order.
                                items:
                                  description: Call is a planned use of a tool.
                                  properties:
                                    args:
                                      description: Args are its arguments. Strings
                                        may hold {{steps.N.path}}, {{calls.K.path}}
                                        and {{trigger.path}}.
                                      x-kubernetes-preserve-unknown-fields: true
                                    pinned:
                                      description: Pinned is a sample of the tool's
                                        output. Only simulations use it.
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
                                description: DenyTools are tools, or groups of tools,
                                  that an agent may not use in the step.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              dependsOn:
                                description: DependsOn lists steps that must have
                                  completed. If one has not, the run parks as Pending.
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: atomic
                              edit:
                                description: Edit names the field of a checkpoint's
                                  draft that an approver may amend.
                                type: string
                              every:
                                description: 'Every is the pause between the tries
                                  of until and for. Default: 10s.'
                                type: string
                              for:
                                description: For is how long the work is done again
                                  and again, while the step's assertions must hold
                                  each time.
                                type: string
                              forEach:
                                description: ForEach is an expression for a list of
                                  up to 1,000 items. The work is done once for each.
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
                                description: Input is a JSON Schema for the step's
                                  input. An input that breaks it fails the run.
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
                                description: Mode is a second execution mode for this
                                  step. It can add a gate and never removes one.
                                enum:
                                - auto
                                - supervised
                                - step_by_step
                                - priority_based
                                - deterministic
                                type: string
                              next:
                                description: 'Next is the step to go to. Default:
                                  the following one.'
                                format: int32
                                type: integer
                              noTools:
                                description: NoTools allows an agent no tool in the
                                  step. An empty allowTools means the same, but many
                                  clients drop an empty list.
                                type: boolean
                              number:
                                description: Number is the step's position, from 1.
                                  It may be left out.
                                format: int32
                                type: integer
                              onFailure:
                                description: 'OnFailure says what follows a failed
                                  attempt. Default: the run fails.'
                                properties:
                                  continue:
                                    description: Continue goes to the step below,
                                      with no output.
                                    type: boolean
                                  goto:
                                    description: Goto is the step to go to. Its input
                                      is the error text.
                                    format: int32
                                    type: integer
                                  gotoID:
                                    description: GotoID is the id of the step to go
                                      to. Its input is the error text.
                                    type: string
                                  retry:
                                    description: Retry is how many more times the
                                      step is tried over the whole run, up to the
                                      SOPConfig's maxStepRetries.
                                    format: int32
                                    type: integer
                                type: object
                              output:
                                description: Output is a JSON Schema for the step's
                                  output. An output that breaks it fails the step.
                                x-kubernetes-preserve-unknown-fields: true
                              parallel:
                                description: 'Parallel is how many items may be under
                                  way at the same time. Default: 1.'
                                format: int32
                                type: integer
                              policy:
                                description: |-
                                  Policy names the approval policy for the step's gate. One that is not configured blocks the gate.
                                  On a manual step it makes no gate, and only the policy's group may report the step.
                                type: string
                              preview:
                                description: Preview is a script whose output the
                                  step's gate shows. A vote holds only for that output.
                                  It needs format 2.
                                properties:
                                  agent:
                                    description: 'Agent names the agent that runs
                                      the script. It cannot be one with requiresPolicy.
                                      Default: default.'
                                    type: string
                                  command:
                                    description: Command is the script. It may hold
                                      ${{ expressions }}.
                                    type: string
                                  language:
                                    description: 'Language is sh, bash or python.
                                      Default: sh.'
                                    type: string
                                type: object
                              prompt:
                                description: Prompt is what approvers are asked. {{path}}
                                  reads the step's input, and bindings work too.
                                type: string
                              requiresConfirmation:
                                description: RequiresConfirmation puts a gate before
                                  every start of the step, in every mode.
                                type: boolean
                              result:
                                description: Result is an expression whose value replaces
                                  the output. It needs format 2.
                                type: string
                              retry:
                                description: Retry is how many more attempts are made
                                  before onFailure applies. The step's gate is asked
                                  once.
                                format: int32
                                type: integer
                              switch:
                                description: Switch routes to the first port whose
                                  condition holds. If none does, the run completes.
                                items:
                                  description: Port is one way out of a switch.
                                  properties:
                                    goto:
                                      description: Goto is the step that the port
                                        leads to.
                                      format: int32
                                      type: integer
                                    name:
                                      description: Name labels the port.
                                      type: string
                                    when:
                                      description: When is the port's condition. An
                                        empty one always holds.
                                      type: string
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              terminal:
                                description: Terminal completes the run after this
                                  step, unless switch or next routes it on.
                                type: boolean
                              timeout:
                                description: Timeout fails an attempt that takes longer,
                                  as in 90s or 1h30m. Time at a gate does not count.
                                type: string
                              title:
                                description: 'Title names the step. Default: its capability,
                                  else its kind.'
                                minLength: 1
                                type: string
                              tools:
                                description: Tools are the tools suggested for the
                                  step.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              until:
                                description: Until lists conditions. The work is done
                                  again until they all hold, or until the step times
                                  out.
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
                          description: Suspend keeps new runs in the queue. Runs that
                            have started carry on.
                          type: boolean
                        triggers:
                          description: Triggers are the events that the SOP is meant
                            to start on. Any SOP can be started by hand.
                          items:
                            description: Trigger describes events that start an SOP.
                              Its type says which other fields apply.
                            properties:
                              alias:
                                description: Alias picks one channel of that kind
                                  (channel). Empty is all.
                                type: string
                              apiVersion:
                                description: APIVersion is the group and version of
                                  the watched objects (kubernetes).
                                type: string
                              board:
                                description: Board names the device (peripheral).
                                type: string
                              calendarIDs:
                                description: CalendarIDs are the feed's calendars
                                  that count (calendar). Empty is all.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              calendarSource:
                                description: CalendarSource names the calendar feed
                                  (calendar).
                                type: string
                              channel:
                                description: Channel is the kind of channel, such
                                  as slack or git (channel).
                                type: string
                              condition:
                                description: Condition must hold for the event's payload,
                                  as in `$.value > 85` (all but manual and cron).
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
                                  description: Change is what happened to a file or
                                    an object.
                                  enum:
                                  - created
                                  - modified
                                  - deleted
                                  - renamed
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              expression:
                                description: 'Expression is the schedule (cron): 5
                                  fields, 6 with seconds first, 7 with the year last,
                                  or @daily and its kin.'
                                type: string
                              kind:
                                description: Kind is the kind of the watched objects
                                  (kubernetes).
                                type: string
                              labelSelector:
                                description: LabelSelector narrows the watched objects,
                                  written as for kubectl -l (kubernetes).
                                type: string
                              path:
                                description: Path is the exact request path (webhook),
                                  or a glob or a folder (filesystem).
                                type: string
                              routingKey:
                                description: 'RoutingKey is a pattern of dot-separated
                                  words, with the wildcards * and # (amqp).'
                                type: string
                              signal:
                                description: Signal names the device's signal (peripheral).
                                type: string
                              skipWhileSuspended:
                                description: 'SkipWhileSuspended starts no run for
                                  a slot that comes while the SOP is suspended (cron).
                                  Default: the run is queued.'
                                type: boolean
                              timeZone:
                                description: 'TimeZone is the IANA zone of the schedule
                                  (cron). Default: UTC.'
                                type: string
                              topic:
                                description: 'Topic is a topic filter, with the wildcards
                                  + and # (mqtt).'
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
                          description: 'Version is the author''s label for this edition.
                            Default: 0.1.0.'
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    name:
                      description: Name is the name of the SOP's object.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
                items:
                  description: StepResult is a finished attempt.
                  properties:
                    agent:
                      description: Agent is the agent that did it.
                      type: string
                    at:
                      description: At is when the attempt ended.
                      format: date-time
                      type: string
                    branch:
                      description: Branch is which of the step's branches the run
                        took, counted from 0. The way to the step below comes after
                        them.
                      format: int32
                      type: integer
                    by:
                      description: By is the user who reported the attempt.
                      type: string
                    carried:
                      description: Carried says that the attempt was made by a run
                        that this one resumes.
                      type: boolean
                    checked:
                      description: Checked has the text of each item of the step's
                        checklist that the report ticked.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    error:
                      description: Error says why the attempt failed or was skipped.
                      type: string
                    id:
                      description: ID is the step's id, if it has one.
                      type: string
                    inputFrom:
                      description: InputFrom is the attempt whose output, or else
                        error text, was this one's input. 0 is the payload.
                      format: int32
                      type: integer
                    items:
                      description: Items has the record of each item of forEach that
                        has ended, in the order of the list.
                      items:
                        description: ItemResult is an item that has ended.
                        properties:
                          at:
                            description: At is when the item ended. It is absent where
                              the run that this one resumes had completed it.
                            format: date-time
                            type: string
                          error:
                            description: Error says why the item failed.
                            type: string
                          index:
                            description: Index is the item's position in the list,
                              from 0.
                            format: int32
                            type: integer
                          output:
                            description: Output is the item's output. It moves into
                              the step's output when the step ends.
                            x-kubernetes-preserve-unknown-fields: true
                          outputDropped:
                            description: OutputDropped says that the run had no room
                              for the output.
                            type: boolean
                          pods:
                            description: Pods has the Pod of each attempt that a Job
                              has made at the item. Only the last five are listed.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          retries:
                            description: Retries counts its attempts after the first.
                            format: int32
                            type: integer
                          run:
                            description: Run is the run that its last attempt started,
                              for sop.run.
                            type: string
                          status:
                            description: Status is Completed or Failed.
                            enum:
                            - Completed
                            - Failed
                            - Skipped
                            type: string
                        required:
                        - index
                        - status
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    number:
                      description: Number is the step's number.
                      format: int32
                      type: integer
                    output:
                      description: Output is what the step produced, less whatever
                        passedOn stands for.
                      x-kubernetes-preserve-unknown-fields: true
                    outputDropped:
                      description: OutputDropped says that a later attempt superseded
                        this output, and it was removed to make room.
                      type: boolean
                    passedOn:
                      description: PassedOn stands for a large input that the output
                        repeats, so that the value is stored once.
                      properties:
                        field:
                          description: Field is the field of the output that holds
                            the value. If empty, the value is the whole output.
                          type: string
                        from:
                          description: From is the position in status.steps, from
                            1, of the attempt whose output is meant. 0 is the payload.
                          format: int32
                          type: integer
                      required:
                      - from
                      type: object
                    pod:
                      description: Pod is where it ran.
                      type: string
                    reason:
                      description: Reason is the remark that came with the report.
                      type: string
                    retried:
                      description: Retried says that the attempt failed, and that
                        the step was tried again instead of going on.
                      type: boolean
                    revision:
                      description: Revision is the presentation at which the attempt
                        was approved.
                      format: int32
                      type: integer
                    run:
                      description: Run is the run that did it, for sop.run.
                      type: string
                    status:
                      description: Status is how the attempt ended.
                      enum:
                      - Completed
                      - Failed
                      - Skipped
                      type: string
                    tokens:
                      description: Tokens are what the model's provider counted.
                      properties:
                        input:
                          description: Input is what the model read.
                          format: int64
                          type: integer
                        output:
                          description: Output is what it wrote.
                          format: int64
                          type: integer
                      required:
                      - input
                      - output
                      type: object
                    toolCalls:
                      description: ToolCalls are its first 100 uses of tools, in order.
                      items:
                        description: ToolCall is one use of a tool.
                        properties:
                          args:
                            description: Args is the beginning of its arguments.
                            type: string
                          error:
                            description: Error says why it was refused or failed.
                            type: string
                          tool:
                            description: Tool names the tool.
                            type: string
                        required:
                        - tool
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    tries:
                      description: Tries is how often the work was done, for until
                        and for.
                      format: int32
                      type: integer
                    warnings:
                      description: Warnings name untrusted text that was cut or read
                        like instructions.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - number
                  - status
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
