---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sopconfigs.sop-operator.io
spec:
  group: sop-operator.io
  names:
    categories:
    - sop-operator
    kind: SOPConfig
    listKind: SOPConfigList
    plural: sopconfigs
    singular: sopconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.defaultExecutionMode
      name: Mode
      type: string
    - jsonPath: .spec.maxConcurrentTotal
      name: Max-Concurrent
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SOPConfig holds the settings of a namespace. It is optional,
          and must be named default.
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
            description: Spec holds the settings.
            properties:
              adapters:
                description: Adapters sets up the Deployments that receive the namespace's
                  events.
                properties:
                  imagePullSecrets:
                    description: ImagePullSecrets name the Secrets that the operator's
                      image is pulled with.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  resources:
                    description: 'Resources are those of its container. Default: requests
                      of 10m CPU and 64Mi of memory.'
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                type: object
              agents:
                additionalProperties:
                  description: 'Agent is something other than a person that can do
                    steps: a Pod with its rights, and perhaps a model.'
                  properties:
                    env:
                      description: Env is the environment of its commands.
                      items:
                        description: EnvVar is an environment variable.
                        properties:
                          name:
                            description: Name is the variable's name.
                            pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            type: string
                          secretKeyRef:
                            description: SecretKeyRef is where its value is kept.
                              It takes the place of value.
                            properties:
                              key:
                                description: Key is the key within it.
                                pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                                type: string
                              name:
                                description: Name is the Secret's name.
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          value:
                            description: Value is its value, exactly as written.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    gatedTools:
                      description: GatedTools are those of them that it has only in
                        a step that approvers let through its own gate.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    image:
                      description: |-
                        Image is the image that steps run in. It needs sh, and git for git.status and git.diff.
                        Default: the manager's --step-image.
                      type: string
                    imagePullSecrets:
                      description: ImagePullSecrets name the Secrets that images are
                        pulled with.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    maxTokens:
                      description: 'MaxTokens is how many tokens, in and out, one
                        attempt may use before the model is asked no more. Default:
                        500000.'
                      format: int64
                      minimum: 1
                      type: integer
                    maxTurns:
                      description: 'MaxTurns is how often the model is asked in one
                        attempt. Default: 20.'
                      format: int32
                      minimum: 1
                      type: integer
                    mcpServers:
                      additionalProperties:
                        description: MCPServer has one of command and url.
                        properties:
                          command:
                            description: Command starts the server in the step's container,
                              to be spoken to on its standard input and output.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          headers:
                            description: Headers go with every request to that address.
                            items:
                              description: Header is an HTTP header.
                              properties:
                                name:
                                  description: Name is the header's name.
                                  pattern: ^[A-Za-z0-9_-]+$
                                  type: string
                                secretKeyRef:
                                  description: SecretKeyRef is where the value is
                                    kept.
                                  properties:
                                    key:
                                      description: Key is the key within it.
                                      pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                                      type: string
                                    name:
                                      description: Name is the Secret's name.
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                                value:
                                  description: Value is the header's value or, beside
                                    secretKeyRef, the word before it, such as Bearer.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          url:
                            description: URL is the address of a server that speaks
                              streamable HTTP.
                            type: string
                        type: object
                      description: MCPServers offer more tools, each named <server>__<tool>.
                      type: object
                    model:
                      description: Model is the language model behind the agent. Without
                        one, execute steps that have no calls wait for a person.
                      properties:
                        api:
                          description: |-
                            API is responses or chatCompletions, for the provider openai. Default: responses for OpenAI's own server and
                            for one that asks for it, and else chatCompletions.
                          enum:
                          - responses
                          - chatCompletions
                          type: string
                        apiKeySecretRef:
                          description: APIKeySecretRef is where the API key is kept.
                          properties:
                            key:
                              description: Key is the key within it.
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        baseURL:
                          description: |-
                            BaseURL is the address of that API, which may have a query: with /v1 for openai, and without for
                            anthropic. Default: the provider's own.
                          type: string
                        maxOutputTokens:
                          description: 'MaxOutputTokens bounds one reply. Default:
                            the server''s own for openai, and 8192 for anthropic.'
                          format: int64
                          minimum: 1
                          type: integer
                        name:
                          description: Name is the model's name at the provider.
                          type: string
                        provider:
                          description: 'Provider is the API that the model speaks:
                            openai for any server with one of OpenAI''s APIs, or anthropic.'
                          enum:
                          - openai
                          - anthropic
                          type: string
                        reasoningEffort:
                          description: 'ReasoningEffort is none, minimal, low, medium,
                            high, xhigh or max. Default: the model''s own.'
                          enum:
                          - none
                          - minimal
                          - low
                          - medium
                          - high
                          - xhigh
                          - max
                          type: string
                        request:
                          description: Request adds to each request.
                          properties:
                            fields:
                              description: |-
                                Fields is an object that is merged into the body. A null removes a field.
                                It cannot set the messages, the tools or streaming.
                              x-kubernetes-preserve-unknown-fields: true
                            headers:
                              description: Headers go with every request.
                              items:
                                description: Header is an HTTP header.
                                properties:
                                  name:
                                    description: Name is the header's name.
                                    pattern: ^[A-Za-z0-9_-]+$
                                    type: string
                                  secretKeyRef:
                                    description: SecretKeyRef is where the value is
                                      kept.
                                    properties:
                                      key:
                                        description: Key is the key within it.
                                        pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                                        type: string
                                      name:
                                        description: Name is the Secret's name.
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: Value is the header's value or, beside
                                      secretKeyRef, the word before it, such as Bearer.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                      required:
                      - name
                      - provider
                      type: object
                    pool:
                      description: |-
                        Pool keeps Pods waiting for the agent's commands. An agent with requiresPolicy, or with a workspace for each run,
                        has none.
                      properties:
                        size:
                          description: Size is how many Pods wait.
                          format: int32
                          maximum: 100
                          minimum: 0
                          type: integer
                      required:
                      - size
                      type: object
                    requiresPolicy:
                      description: RequiresPolicy reserves the agent for an approval
                        policy. It does only steps that an approval under that policy
                        has shown.
                      type: string
                    resources:
                      description: Resources are those of the step's container.
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims,
                            that are used by this container.

                            This field depends on the
                            DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Limits describes the maximum amount of compute resources allowed.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Requests describes the minimum amount of compute resources required.
                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                      type: object
                    serviceAccountName:
                      description: ServiceAccountName is the account whose token steps
                        get. Without one they have no token for the Kubernetes API.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: an adapter's account is not for agents
                        rule: '!self.startsWith(''sop-adapter.'')'
                    subjects:
                      description: Subjects are the Kubernetes users that are this
                        agent when they vote. Any other service account is an agent
                        too.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    tools:
                      description: 'Tools are the tools, groups of tools and MCP servers
                        that the agent has. shell.exec needs shell. Default: all.'
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    workspace:
                      description: Workspace is a volume that a run's steps share.
                        Without one, each attempt starts in an empty folder.
                      properties:
                        claimName:
                          description: ClaimName is an existing claim, which all runs
                            share instead.
                          type: string
                        size:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'Size is that of a claim made for each run.
                            It is deleted once the run cannot go on or be resumed.
                            Default: 1Gi.'
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        storageClassName:
                          description: 'StorageClassName is that claim''s class. Default:
                            the cluster''s.'
                          type: string
                      type: object
                  type: object
                description: Agents are the agents that steps may name, by alias.
                  Steps that name none have the one called default.
                type: object
              approval:
                description: Approval says who may decide at gates.
                properties:
                  groups:
                    additionalProperties:
                      description: ApprovalGroup is a set of approvers.
                      properties:
                        members:
                          description: |-
                            Members are identities: user:<name>, group:<Kubernetes group>, agent:<alias>, http:<SHA-256 of a token>,
                            channel:<key>:<sender>, or a bare name for that identity from any source but chat.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        shared:
                          description: Shared, in the operator's own namespace, makes
                            the group hold in every namespace, where it cannot be
                            overridden.
                          type: boolean
                      type: object
                    description: Groups are named sets of approvers.
                    type: object
                  mode:
                    description: 'Mode says who may answer: both, out_of_band_required
                      (people only) or agent_tool (agents only). Default: both.'
                    enum:
                    - both
                    - out_of_band_required
                    - agent_tool
                    type: string
                  people:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: |-
                      People lists, for each person, the identities that are theirs and so share one vote. They are written as
                      members are. A link makes nobody a member of a group.
                    type: object
                  policies:
                    additionalProperties:
                      description: ApprovalPolicy says who must approve.
                      properties:
                        emergencyGroup:
                          description: |-
                            EmergencyGroup is a group whose members may approve as an emergency. The gate's plan then passes the
                            freezes that the gate has shown, once it has its quorum. Only a shared policy's group passes a shared freeze.
                          type: string
                        escalationGroup:
                          description: |-
                            EscalationGroup is a group whose members may also vote once the gate has timed out.
                            Each can take the place of any approver who is missing.
                          type: string
                        escalationRoute:
                          description: EscalationRoute is the channel:recipient to
                            tell when the gate times out.
                          type: string
                        preventSelfApproval:
                          description: PreventSelfApproval keeps whoever created a
                            run from approving it.
                          type: boolean
                        quorum:
                          description: 'Quorum is how many different people must approve.
                            Default: 1.'
                          format: int32
                          minimum: 0
                          type: integer
                        remindSeconds:
                          description: 'RemindSeconds is how often the notice to requestRoute
                            is repeated while the gate is open. Default: never.'
                          format: int32
                          minimum: 0
                          type: integer
                        requestRoute:
                          description: RequestRoute is the channel:recipient to tell
                            when a run parks at a gate, or waits at a manual step.
                          type: string
                        require:
                          description: |-
                            Require lists the groups that must each approve, in the place of requiredGroup and quorum.
                            A person who is in several of them counts for one.
                          items:
                            description: Requirement is a number of approvals from
                              one group.
                            properties:
                              count:
                                description: 'Count is how many different people of
                                  the group must approve. Default: 1.'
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
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        requireReason:
                          description: RequireReason refuses an approval that comes
                            without a reason.
                          type: boolean
                        requiredGroup:
                          description: 'RequiredGroup is the group whose members may
                            decide. Default: anyone who may patch the approval.'
                          type: string
                        shared:
                          description: |-
                            Shared, in the operator's own namespace, makes the policy hold in every namespace, where neither it nor
                            its group can be overridden.
                          type: boolean
                        timeoutAction:
                          description: |-
                            TimeoutAction replaces the namespace's for this policy, and covers checkpoints too.
                            auto_approve acts as escalate, since a timeout never satisfies a policy.
                          enum:
                          - escalate
                          - cancel
                          - auto_approve
                          type: string
                        timeoutSeconds:
                          description: TimeoutSeconds replaces the namespace's for
                            this policy, and covers checkpoints too; 0 is for ever.
                          format: int32
                          minimum: 0
                          type: integer
                        validSeconds:
                          description: |-
                            ValidSeconds is how long an approval holds. If its step has not started by then, it must be given again.
                            Default: for ever.
                          format: int32
                          minimum: 0
                          type: integer
                      type: object
                    description: Policies are the rules that steps name in their field
                      policy.
                    type: object
                  timeoutAction:
                    description: |-
                      TimeoutAction is escalate (keep waiting), cancel or auto_approve. Default: escalate.
                      A gate with a policy is never approved by a timeout.
                    enum:
                    - escalate
                    - cancel
                    - auto_approve
                    type: string
                  timeoutSeconds:
                    description: |-
                      TimeoutSeconds is how long a gate waits before timeoutAction; 0 is for ever. Default: 300.
                      It does not cover checkpoints.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              channels:
                additionalProperties:
                  description: Channel is a service that messages go to or events
                    come from. The kind in its key says which fields apply.
                  properties:
                    allowedRecipients:
                      description: |-
                        AllowedRecipients are the addresses that a route may name, beside defaultRecipient (email). "@example.com" is a
                        whole domain, and "*" is everyone. Default: the domain of from.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    allowedSenders:
                      description: |-
                        AllowedSenders are those whose messages start runs, by user id (slack, discord, telegram) or by login (git).
                        "*" is everyone. Default: nobody in a chat, everyone on a forge.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    appTokenSecretRef:
                      description: AppTokenSecretRef is where the app-level token
                        for Socket Mode is kept (slack).
                      properties:
                        key:
                          description: Key is the key within it.
                          pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                          type: string
                        name:
                          description: Name is the Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    calendarID:
                      description: 'CalendarID is the calendar_id of the payloads
                        (calendar). Default: the feed''s name, else the alias.'
                      type: string
                    cancelResolved:
                      description: |-
                        CancelResolved cancels a run when all of its alerts have resolved, unless it or a run that it started has passed
                        a gate (webhook).
                      type: boolean
                    claimName:
                      description: ClaimName is the PersistentVolumeClaim that holds
                        them (filesystem).
                      type: string
                    clientID:
                      description: 'ClientID names the session at the broker (mqtt).
                        Default: one that no other adapter has.'
                      type: string
                    debounceMilliseconds:
                      description: 'DebounceMilliseconds is how long changes are gathered
                        before the folders are read (filesystem). Default: 250.'
                      format: int32
                      minimum: 1
                      type: integer
                    defaultRecipient:
                      description: DefaultRecipient gets the messages whose route
                        names none (slack, discord, telegram, email, webhook).
                      type: string
                    exchange:
                      description: Exchange is the exchange that the queue is bound
                        to (amqp).
                      type: string
                    exclude:
                      description: Exclude are such globs for the files and folders
                        to pass over (filesystem).
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    format:
                      description: 'Format is alertmanager where each alert of a notification
                        is an event (webhook). Default: plain.'
                      enum:
                      - plain
                      - alertmanager
                      type: string
                    from:
                      description: From is the sender's address, with or without a
                        name (email).
                      type: string
                    graceSeconds:
                      description: 'GraceSeconds is how long after an event''s start
                        a check-in is in time (calendar). Default: 600.'
                      format: int32
                      minimum: 1
                      type: integer
                    include:
                      description: |-
                        Include are globs of which a file must match one (filesystem). One without a slash is for the file's name,
                        and any other for its path below the watched folder. Default: all files.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    mountPath:
                      description: |-
                        MountPath is where the claim's root appears (filesystem). Relative paths start there.
                        Default: the first path if that is absolute, else /data.
                      type: string
                    passQuery:
                      description: PassQuery makes the payload {body, query}, where
                        query has the parameters of the request's URL (webhook).
                      type: boolean
                    passwordSecretRef:
                      description: PasswordSecretRef is where its password is kept
                        (mqtt, amqp, calendar, email).
                      properties:
                        key:
                          description: Key is the key within it.
                          pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                          type: string
                        name:
                          description: Name is the Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    paths:
                      description: Paths are the folders to watch (filesystem), or
                        the request paths that the channel's settings apply to (webhook).
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    pollSeconds:
                      description: 'PollSeconds is how often the folders or the feed
                        are read (filesystem, calendar). Default: 30 and 60.'
                      format: int32
                      minimum: 1
                      type: integer
                    provider:
                      description: 'Provider is the forge''s software (git). Default:
                        github.'
                      enum:
                      - github
                      - gitea
                      - forgejo
                      - gitlab
                      type: string
                    queue:
                      description: 'Queue is the queue to consume (amqp). Default:
                        sop-operator.<namespace>.<alias>.'
                      type: string
                    readContent:
                      description: ReadContent puts a text file's content into the
                        payload (filesystem).
                      type: boolean
                    routingKeys:
                      description: 'RoutingKeys are the patterns that bind it (amqp).
                        Default: those of the triggers.'
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    settleMilliseconds:
                      description: 'SettleMilliseconds is how long a file must stay
                        as it is before its change counts (filesystem). Default: 1000.'
                      format: int32
                      minimum: 1
                      type: integer
                    severity:
                      description: 'Severity is the severity of the alerts (pagerduty).
                        Default: error.'
                      enum:
                      - critical
                      - error
                      - warning
                      - info
                      type: string
                    signingSecretRef:
                      description: SigningSecretRef is where the key is kept with
                        which requests are signed (webhook, git).
                      properties:
                        key:
                          description: Key is the key within it.
                          pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                          type: string
                        name:
                          description: Name is the Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    tls:
                      description: TLS is for a server with a private CA, or one that
                        wants a client certificate (mqtt, amqp, calendar, email).
                      properties:
                        caSecretRef:
                          description: CASecretRef holds the certificates to trust,
                            in place of the public ones.
                          properties:
                            key:
                              description: Key is the key within it.
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        certSecretRef:
                          description: CertSecretRef holds the client's certificate.
                          properties:
                            key:
                              description: Key is the key within it.
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        keySecretRef:
                          description: KeySecretRef holds its key.
                          properties:
                            key:
                              description: Key is the key within it.
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                    tokenSecretRef:
                      description: |-
                        TokenSecretRef is where the bot's or account's token is kept (slack, discord, telegram, git, webhook), or the
                        integration key (pagerduty).
                      properties:
                        key:
                          description: Key is the key within it.
                          pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                          type: string
                        name:
                          description: Name is the Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    topics:
                      description: 'Topics are the filters to subscribe to (mqtt).
                        Default: those of the triggers.'
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    url:
                      description: |-
                        URL is the address of the broker (mqtt, amqp), of the receiver (webhook, teams), of the feed (calendar), of
                        the server (email, git with gitea or forgejo), or of the API where it is not the public one (slack, discord,
                        telegram, pagerduty, git with github or gitlab).
                      type: string
                    urlSecretRef:
                      description: URLSecretRef takes the place of url where the address
                        is itself a credential.
                      properties:
                        key:
                          description: Key is the key within it.
                          pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                          type: string
                        name:
                          description: Name is the Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    username:
                      description: Username is the account at the broker, the feed
                        or the mail server (mqtt, amqp, calendar, email).
                      type: string
                  type: object
                description: Channels are the services that messages go to and events
                  come from, keyed <kind>.<alias>.
                type: object
              cronDeadlineSeconds:
                description: 'CronDeadlineSeconds is how late a slot of a schedule
                  may still start its run. Default: 3600.'
                format: int32
                minimum: 1
                type: integer
              defaultExecutionMode:
                description: 'DefaultExecutionMode is the mode of SOPs that name none.
                  Default: supervised.'
                enum:
                - auto
                - supervised
                - step_by_step
                - priority_based
                - deterministic
                type: string
              http:
                description: 'HTTP says where http.request and the tool http_request
                  may go. Default: nowhere.'
                properties:
                  allowedHosts:
                    description: AllowedHosts are the only hosts that are called,
                      also through redirects.
                    items:
                      description: AllowedHost is a server that steps may call.
                      properties:
                        headers:
                          description: Headers go with every request to this host,
                            and to no other. A step cannot replace them.
                          items:
                            description: Header is an HTTP header.
                            properties:
                              name:
                                description: Name is the header's name.
                                pattern: ^[A-Za-z0-9_-]+$
                                type: string
                              secretKeyRef:
                                description: SecretKeyRef is where the value is kept.
                                properties:
                                  key:
                                    description: Key is the key within it.
                                    pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                                    type: string
                                  name:
                                    description: Name is the Secret's name.
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              value:
                                description: Value is the header's value or, beside
                                  secretKeyRef, the word before it, such as Bearer.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        host:
                          description: |-
                            Host is a name or an address, with a port unless it is the scheme's own. *.example.com is every name below
                            example.com.
                          pattern: ^((\*\.)?[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$
                          type: string
                        plainHTTP:
                          description: PlainHTTP allows http:// beside https://.
                          type: boolean
                      required:
                      - host
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              maxConcurrentTotal:
                description: 'MaxConcurrentTotal is how many runs may execute at once
                  in the namespace. Default: 64.'
                format: int32
                minimum: 1
                type: integer
              maxFinishedRuns:
                description: |-
                  MaxFinishedRuns is how many finished runs are kept for each SOP; 0 keeps all. Default: 100.
                  A run stays for ten minutes after its end in any case.
                format: int32
                minimum: 0
                type: integer
              maxQueuedRuns:
                description: 'MaxQueuedRuns is how many runs may wait for one SOP
                  before more are refused. Default: 10000.'
                format: int32
                minimum: 1
                type: integer
              maxStepRetries:
                description: 'MaxStepRetries caps the retries that a step may ask
                  for. Default: 2.'
                format: int32
                minimum: 0
                type: integer
              maxStepVisits:
                description: 'MaxStepVisits is how often one step may start in a run.
                  Default: 256.'
                format: int32
                minimum: 1
                type: integer
              pods:
                description: Pods has the settings that all Pods of the operator's
                  in the namespace share.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are added to each Pod. They cannot replace
                      those of the operator.
                    type: object
                  caBundle:
                    description: CABundle has PEM certificates that the Pods trust
                      in addition to the public ones.
                    maxLength: 32768
                    type: string
                  env:
                    description: Env has variables such as HTTPS_PROXY. An agent's
                      own env wins. Kubernetes steps get none of them.
                    items:
                      description: EnvVar is an environment variable.
                      properties:
                        name:
                          description: Name is the variable's name.
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        secretKeyRef:
                          description: SecretKeyRef is where its value is kept. It
                            takes the place of value.
                          properties:
                            key:
                              description: Key is the key within it.
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            name:
                              description: Name is the Secret's name.
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        value:
                          description: Value is its value, exactly as written.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  imagePullSecrets:
                    description: ImagePullSecrets name Secrets that every Pod pulls
                      its images with.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are added to each Pod. They cannot replace
                      those of the operator.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector has the labels that a Pod's node must
                      have.
                    type: object
                  priorityClassName:
                    description: PriorityClassName is the priority class of the Pods.
                    type: string
                  tolerations:
                    description: Tolerations let the Pods run on nodes with taints.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  user:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'User is the id of the Pods'' user and group. With
                      none, the cluster or the image chooses. Default: 65532.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: user must be a number from 1 to 2147483647, or none
                      rule: 'type(self) == int ? self > 0 && self <= 2147483647 :
                        self == ''none'''
                type: object
              proceduralMemoryEnabled:
                description: 'ProceduralMemoryEnabled gives the agents of kubectl
                  sop mcp the tool sop_workshop, to propose SOPs. Default: false.'
                type: boolean
              stepMandatoryTools:
                description: StepMandatoryTools are tools that no step's allowTools
                  or denyTools takes away from an agent that has them.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              stepSchemaEnforce:
                description: 'StepSchemaEnforce says whether the input and output
                  contracts of steps are checked. Default: true.'
                type: boolean
              stepScopeEnforce:
                description: 'StepScopeEnforce says whether a step''s allowTools and
                  denyTools are applied. Default: true.'
                type: boolean
              untrusted:
                description: Untrusted says how text from events and steps is treated
                  before a model sees it.
                properties:
                  frameWarning:
                    description: 'FrameWarning tells the model not to obey what is
                      inside a frame. The frames stay without it. Default: true.'
                    type: boolean
                  inputGuard:
                    description: |-
                      InputGuard handles text that reads like instructions: warn notes it in the run, sanitize also removes it,
                      and block fails the step. Default: warn.
                    enum:
                    - warn
                    - block
                    - sanitize
                    type: string
                  outboundRedact:
                    description: |-
                      OutboundRedact removes text in the shape of a well-known credential from messages and from what models
                      write. The values of configured Secrets are removed in any case. Default: true.
                    type: boolean
                  payloadMaxBytes:
                    description: 'PayloadMaxBytes is how much of each such text a
                      model sees; 0 is all. Default: 8192.'
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              worker:
                description: Worker sets up the Deployment that calls models, hosts
                  and channels for the namespace.
                properties:
                  imagePullSecrets:
                    description: ImagePullSecrets name the Secrets that the operator's
                      image is pulled with.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  resources:
                    description: 'Resources are those of its container. Default: requests
                      of 10m CPU and 64Mi of memory.'
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is what the operator found in them.
            properties:
              conditions:
                description: Conditions hold Ready.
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
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              warnings:
                description: Warnings name settings that will not do what they seem
                  to say.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a namespace has one SOPConfig, and it must be named default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
