---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sopapprovals.sop-operator.io
spec:
  group: sop-operator.io
  names:
    categories:
    - sop-operator
    kind: SOPApproval
    listKind: SOPApprovalList
    plural: sopapprovals
    singular: sopapproval
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sop
      name: SOP
      type: string
    - jsonPath: .spec.step
      name: Step
      type: integer
    - jsonPath: .spec.title
      name: Title
      type: string
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.approvals
      name: Approvals
      type: integer
    - jsonPath: .status.quorum
      name: Quorum
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.deadline
      name: Deadline
      priority: 1
      type: string
    - jsonPath: .spec.run
      name: Run
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Approved")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SOPApproval asks for a decision on one step of a run. The operator creates it; an approver answers with
          kubectl patch sopapproval NAME --type merge -p '{"spec":{"decision":"approve"}}'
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
            description: Spec is the question and the answers to it.
            properties:
              asAgent:
                description: AsAgent goes with the decision of an agent that uses
                  a person's identity, and makes it count as an agent's.
                type: boolean
              cause:
                description: Cause says why the step is presented again, although
                  it had been approved.
                enum:
                - VoteExpired
                - PreviewChanged
                type: string
              decision:
                description: Decision is what an approver patches. It becomes a vote
                  in their name, so it always reads as empty.
                enum:
                - approve
                - deny
                - amend
                - revise
                type: string
              draft:
                description: |-
                  Draft is the step's input. A checkpoint passes it on once it is approved.
                  Control characters are spelt out here, and only here.
                x-kubernetes-preserve-unknown-fields: true
              edit:
                description: Edit names the field of the draft that the decision amend
                  replaces.
                type: string
              emergency:
                description: |-
                  Emergency goes with the decision approve and a reason. From a member of the policy's emergencyGroup,
                  it lets the plan pass the freezes in status.freezes.
                type: boolean
              kind:
                description: Kind is gate, before a step starts, or checkpoint, where
                  the step is the decision.
                enum:
                - gate
                - checkpoint
                type: string
              params:
                description: Params is an object with the values of the run's parameters.
                x-kubernetes-preserve-unknown-fields: true
              plan:
                description: |-
                  Plan lists every step that may run before someone is asked again. Under a policy, it also lists every later
                  step of an agent that is reserved for the policy. The steps are in the order of their parts.
                items:
                  description: PlannedStep is a step as it will run. A binding stays
                    as written where its value is not known yet.
                  properties:
                    agent:
                      description: Agent is the agent that the step or its SOP names.
                      type: string
                    asksAgain:
                      description: AsksAgain says that the step has a gate of its
                        own.
                      type: boolean
                    calls:
                      description: Calls are the planned tool calls.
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
                      description: Capability is its built-in action.
                      type: string
                    id:
                      description: ID is its id, if it has one.
                      type: string
                    if:
                      description: If lists the conditions on which it runs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    instructions:
                      description: Instructions are the step's body.
                      type: string
                    items:
                      description: Items are those of the step's forEach, if they
                        are known.
                      items:
                        description: PlannedItem is one item of a planned step.
                        properties:
                          item:
                            description: Item is its value.
                            x-kubernetes-preserve-unknown-fields: true
                          values:
                            description: Values has, where it is not short, the value
                              of each expression in it that depends on the item.
                            x-kubernetes-preserve-unknown-fields: true
                          with:
                            description: With is the capability's input for this item,
                              if that is short.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    literal:
                      description: Literal says that values from the run are a part
                        of the instructions, so these must not be read as Markdown.
                      type: boolean
                    note:
                      description: Note says what else approvers should know, such
                        as that a long value is cut or that a workspace is shared.
                      type: string
                    part:
                      description: Part says when it runs.
                      enum:
                      - asked
                      - next
                      - later
                      - onFailure
                      - onRevision
                      type: string
                    repeats:
                      description: 'Repeats says how often the work may be done: for
                        which items, with how many retries, and until when.'
                      type: string
                    step:
                      description: Step is the step's number.
                      format: int32
                      type: integer
                    title:
                      description: Title is its title.
                      type: string
                    unknown:
                      description: Unknown lists the bindings whose values are not
                        known yet.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    with:
                      description: With is the capability's input.
                      x-kubernetes-preserve-unknown-fields: true
                    within:
                      description: |-
                        Within is set for a step of another SOP, which a step before it in the plan starts with sop.run.
                        It names the SOPs that lead to the step, and last the step's own.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - step
                  - title
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              policy:
                description: Policy names the approval policy that applies. Without
                  one, any user who may patch this object decides.
                type: string
              preview:
                description: 'Preview is the change that the step would make: the
                  difference that a dry run gives, or what its preview script prints.'
                type: string
              previewChange:
                description: PreviewChange says how the preview differs from the one
                  that was approved before.
                type: string
              prompt:
                description: Prompt is the question, with its placeholders filled
                  in.
                type: string
              reason:
                description: Reason goes with the decision into the run's ledger.
                maxLength: 4096
                type: string
              requester:
                description: Requester is the user who created the run.
                type: string
              revision:
                description: Revision counts presentations through the run, from 0.
                format: int32
                type: integer
              run:
                description: Run names the SOPRun that waits.
                type: string
              runUID:
                description: RunUID ties the approval to that run, and not to a later
                  one of the same name.
                type: string
              sop:
                description: SOP names the run's SOP.
                type: string
              step:
                description: Step is the step to decide on.
                format: int32
                type: integer
              text:
                description: 'Text goes with the decision: the new value for amend,
                  the guidance for revise.'
                maxLength: 65536
                type: string
              title:
                description: Title is that step's title.
                type: string
              voter:
                description: 'Voter goes with the decision of an adapter, and of nobody
                  else: the chat sender or the token that it speaks for.'
                maxLength: 1024
                type: string
              votes:
                description: Votes are the decisions so far. They cannot be written
                  by hand.
                items:
                  description: Vote is a decision with its author.
                  properties:
                    asAgent:
                      description: AsAgent says that an agent decided in the user's
                        name.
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
                    groups:
                      description: Groups are their Kubernetes groups at that moment,
                        or those that the console vouches for.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: Reason is the reason that they gave.
                      maxLength: 4096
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
                      description: Via is the account of the adapter or the console
                        that vouches for the user.
                      type: string
                  required:
                  - at
                  - decision
                  - user
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - kind
            - revision
            - run
            - sop
            - step
            type: object
          status:
            default:
              observedGeneration: -1
              phase: Pending
            description: Status mirrors what the run has made of the votes.
            properties:
              approvals:
                description: Approvals is how many approvals count.
                format: int32
                type: integer
              conditions:
                description: Conditions hold Approved, with Reconciling while a decision
                  is awaited and Stalled if it is blocked or denied.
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
              deadline:
                description: Deadline is when the gate times out, or did.
                format: date-time
                type: string
              eligible:
                description: Eligible says who may still vote.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              emergencyGroup:
                description: EmergencyGroup names the group whose emergency approval
                  would pass one of them.
                type: string
              freezes:
                description: Freezes are those that hold steps of the plan.
                items:
                  description: ShownFreeze is a freeze that a gate shows to its approvers.
                  properties:
                    generation:
                      description: Generation tells this version of it from later
                        ones.
                      format: int64
                      type: integer
                    name:
                      description: Name is the SOPFreeze's.
                      type: string
                    passed:
                      description: Passed says that an emergency approval lets the
                        gate's plan run in this window.
                      type: boolean
                    reason:
                      description: Reason is the freeze's.
                      type: string
                    shared:
                      description: Shared says that it comes from the operator's namespace,
                        and holds in all.
                      type: boolean
                    shownAt:
                      description: ShownAt is since when it does. An earlier emergency
                        approval does not pass the freeze.
                      format: date-time
                      type: string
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
                  - shownAt
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              missing:
                description: Missing lists the approvals that are still needed from
                  each group, under a policy with require.
                items:
                  description: Requirement is a number of approvals from one group.
                  properties:
                    count:
                      description: 'Count is how many different people of the group
                        must approve. Default: 1.'
                      format: int32
                      maximum: 100
                      minimum: 1
                      type: integer
                    group:
                      description: Group names the group.
                      minLength: 1
                      type: string
                  required:
                  - group
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              notices:
                description: Notices say whether the policy's routes were told. They
                  have no bearing on the decision.
                items:
                  description: Notice is a message about a gate, or about a manual
                    step.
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
                      description: Message is what the chat service has made of it.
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
                type: array
                x-kubernetes-list-map-keys:
                - kind
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              onTimeout:
                description: OnTimeout is what happens then.
                enum:
                - escalate
                - cancel
                - auto_approve
                type: string
              phase:
                description: |-
                  Phase is Pending until the step is Approved or Denied, a newer draft has Superseded this one,
                  or the run has ended without a decision (Cancelled).
                enum:
                - Pending
                - Approved
                - Denied
                - Superseded
                - Cancelled
                type: string
              quorum:
                description: Quorum is how many are needed.
                format: int32
                type: integer
              requireReason:
                description: RequireReason says that an approval is refused without
                  a reason.
                type: boolean
              validSeconds:
                description: ValidSeconds is how long an approval holds, if it expires.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
