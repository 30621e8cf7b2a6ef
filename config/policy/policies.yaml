# These hold without the manager: the API server itself keeps every name in a
# run or an approval true, so losing the webhooks opens no gate.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-operator-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [CREATE], resources: [sopapprovals]}
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [UPDATE], resources: [sopruns/status, sopapprovals/status]}
  # The operator's own writes are nearly all, and a condition costs the API server less than a validation.
  matchConditions:
  - name: not-the-operator
    expression: "request.userInfo.username != 'system:serviceaccount:sop-operator-system:sop-operator'"
  validations:
  # A status from a backup may be behind, so only that of a finished run can come back.
  - expression: >-
      request.resource.resource == 'sopruns' && dyn(object.spec).?restored.orValue(false) &&
      dyn(object).?status.?phase.orValue('') in ['Completed', 'Failed', 'Cancelled', 'Dropped', 'Coalesced'] &&
      authorizer.group('sop-operator.io').resource('sopruns').namespace(request.namespace).check('restore').allowed()
    reason: Forbidden
    message: only the operator creates approvals, and writes the status of runs and approvals
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [UPDATE], resources: [sopapprovals]}
  variables:
  - {name: spec, expression: dyn(object.spec)}
  - {name: old, expression: dyn(oldObject.spec)}
  - {name: accounts, expression: "'system:serviceaccount:' + request.namespace + ':'"}
  - {name: byAdapter, expression: "request.userInfo.username.startsWith(variables.accounts + 'sop-adapter.')"}
  - {name: byConsole, expression: "request.userInfo.username == 'system:serviceaccount:sop-operator-system:sop-operator-console'"}
  - {name: votes, expression: "has(variables.spec.votes) ? variables.spec.votes : []"}
  - {name: earlier, expression: "has(variables.old.votes) ? variables.old.votes : []"}
  - {name: added, expression: "size(variables.votes) > size(variables.earlier) ? [variables.votes[size(variables.earlier)]] : []"}
  validations:
  # Stored, a decision would become the vote of whoever next touches the object.
  - expression: "['decision', 'reason', 'text', 'voter', 'asAgent', 'emergency'].all(field, !(field in variables.spec))"
    message: the operator's webhook is not installed, so the decision cannot become a vote
  - expression: >-
      variables.old.all(field, field == 'votes' || field in variables.spec) &&
      variables.spec.all(field, field in ['votes', 'decision', 'reason', 'text', 'voter', 'asAgent', 'emergency'] ||
        field in variables.old && variables.spec[field] == variables.old[field])
    message: what the operator wrote in the spec is immutable; an approver patches only decision, reason and text
  - expression: variables.votes == variables.earlier + variables.added
    message: spec.votes is append-only, one vote at a time
  - expression: >-
      variables.added.all(vote, has(vote.via) || !variables.byAdapter && !variables.byConsole &&
        vote.user == request.userInfo.username &&
        (!has(vote.groups) || vote.groups.all(group, group in request.userInfo.groups)))
    reason: Forbidden
    message: a vote must name its caller, with the caller's own groups
  - expression: >-
      !variables.byConsole || variables.added.all(vote, vote.?via.orValue('') == request.userInfo.username &&
        vote.user.startsWith('console:') && vote.?groups.orValue([]).all(group, group.startsWith('console-group:')))
    reason: Forbidden
    message: "the console speaks only for names that begin with console:, and groups that begin with console-group:"
  - expression: >-
      variables.byConsole || variables.added.all(vote, !has(vote.via) || vote.via == request.userInfo.username && !has(vote.groups) &&
        (vote.user.startsWith('http:') && vote.via == variables.accounts + 'sop-adapter.webhook' ||
        vote.user.matches('^channel:(slack|discord|telegram)(\\.[^:.]+)?:') &&
          vote.via == variables.accounts + 'sop-adapter.' + vote.user.split(':')[1].replace('_', '.')))
    reason: Forbidden
    message: only the adapter of a voter's own channel can speak for them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-runs
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [sopruns]}
  matchConditions:
  - name: not-a-restore
    expression: "!(oldObject == null && dyn(object.spec).?restored.orValue(false) && authorizer.requestResource.check('restore').allowed())"
  # Most requests are a start by hand in the caller's own name, which passes every validation below. This
  # condition costs the API server far less than they do. A new rule about such a start belongs here too.
  - name: not-a-plain-start
    expression: >-
      !(oldObject == null &&
      !(request.userInfo.username in [
        'system:serviceaccount:sop-operator-system:sop-operator-console',
        'system:serviceaccount:sop-operator-system:sop-operator-audit']) &&
      !request.userInfo.username.contains(':sop-adapter.') &&
      dyn(object.spec).all(field,
        field in ['sop', 'payload', 'params', 'trigger', 'queuedAt', 'requester', 'requesterGroups']) &&
      dyn(object.spec).?requester.orValue('') == request.userInfo.username &&
      dyn(object.spec).?requesterGroups.orValue([]) == dyn(request.userInfo).?groups.orValue([]) &&
      dyn(object.spec).?trigger.?source.orValue('manual') == 'manual' &&
      !object.metadata.name.matches('-ev[0-9a-f]{20}$'))
  variables:
  - {name: created, expression: oldObject == null}
  - {name: caller, expression: request.userInfo.username}
  - {name: byOperator, expression: "variables.caller == 'system:serviceaccount:sop-operator-system:sop-operator'"}
  - {name: bySink, expression: "variables.caller == 'system:serviceaccount:sop-operator-system:sop-operator-audit'"}
  - {name: accounts, expression: "'system:serviceaccount:' + request.namespace + ':'"}
  - {name: byAdapter, expression: "request.userInfo.username.startsWith(variables.accounts + 'sop-adapter.')"}
  - {name: spec, expression: dyn(object.spec)}
  - {name: old, expression: "variables.created ? dyn({}) : dyn(oldObject.spec)"}
  - name: changed
    expression: >-
      variables.old.filter(field, !(field in variables.spec)) +
      variables.spec.filter(field, !(field in variables.old) || variables.spec[field] != variables.old[field])
  - {name: byConsole, expression: "variables.caller == 'system:serviceaccount:sop-operator-system:sop-operator-console'"}
  # Where a request must name its caller, the console's must name one of the people whom it vouches for.
  - name: author
    expression: >-
      !variables.byConsole ? variables.caller :
      (variables.changed.filter(field, field in ['requester', 'cancelledBy', 'forcedBy', 'abandonedBy'])
        .map(field, string(variables.spec[?field].orValue(''))) +
      [string(variables.spec.?acceptedReport.?by.orValue(''))].filter(name, 'acceptedReport' in variables.changed))
        .filter(name, name.startsWith('console:'))[?0].orValue('')
  - name: authorGroups
    expression: >-
      !variables.byConsole ? dyn(request.userInfo.groups) :
      dyn((variables.spec.?requesterGroups.orValue([]) + variables.spec.?acceptedReport.?groups.orValue([]))
        .filter(group, group.startsWith('console-group:')))
  - {name: fixed, expression: "variables.changed.filter(field, field in ['sop', 'payload', 'params', 'resume', 'trigger', 'queuedAt', 'requester', 'requesterGroups', 'parent', 'restored'])"}
  validations:
  - expression: "!variables.byConsole || variables.author != '' || size(variables.changed) == 0"
    reason: Forbidden
    message: "the console speaks only for names that begin with console:, and does nothing in its own name"
  - expression: variables.created || size(variables.fixed) == 0
    messageExpression: "'spec.' + variables.fixed[0] + ' is immutable: it cannot change once the run exists; create another run instead'"
  - expression: >-
      !variables.created || variables.byOperator || variables.byAdapter ||
      variables.spec.?requester.orValue(variables.caller) == variables.author && !('parent' in variables.spec) &&
      variables.spec.?requesterGroups.orValue([]).all(group, group in variables.authorGroups)
    reason: Forbidden
    message: spec.requester must name the caller, with the caller's own groups, and only the operator sets spec.parent
  - expression: "!variables.created || variables.byOperator || variables.byAdapter || variables.spec.?trigger.?source.orValue('manual') == 'manual'"
    reason: Forbidden
    message: "spec.trigger.source must be manual: only the operator may say that a run came from an event"
  # A run with such a name would have its event taken for a redelivery.
  - expression: "!variables.created || variables.byOperator || variables.byAdapter || !object.metadata.name.matches('-ev[0-9a-f]{20}$')"
    reason: Forbidden
    message: names that end in -ev and 20 hex digits are kept for the runs of events
  - expression: >-
      !variables.created || !variables.byAdapter ||
      variables.spec.all(field, field in ['sop', 'payload', 'trigger', 'queuedAt', 'requester']) &&
      variables.spec.?trigger.?source.orValue('manual') != 'manual' &&
      (!('requester' in variables.spec) || variables.spec.trigger.source == 'channel' && variables.spec.requester.matches('^channel:[^:]+:') &&
        variables.caller == variables.accounts + 'sop-adapter.' + variables.spec.requester.split(':')[1].replace('_', '.'))
    reason: Forbidden
    message: an adapter creates only the runs of events, and names no requester but its own channel's senders
  - expression: "!variables.old.?cancel.orValue(false) || !variables.changed.exists(field, field in ['cancel', 'cancelReason', 'cancelledBy'])"
    message: spec.cancel cannot be taken back, nor its record changed
  - expression: "!('cancelledBy' in variables.changed) || variables.spec.?cancel.orValue(false) && variables.spec.?cancelledBy.orValue('') == variables.author"
    reason: Forbidden
    message: spec.cancelledBy must name the caller, and goes with spec.cancel
  - expression: "!('cancel' in variables.changed) || !variables.spec.?cancel.orValue(false) || 'cancelledBy' in variables.changed"
    message: the operator's webhook is not installed, so a cancel must come with the caller's name in spec.cancelledBy
  - expression: >-
      !variables.changed.exists(field, field in ['forceCancel', 'forcedBy']) ||
      !variables.old.?forceCancel.orValue(false) &&
      variables.spec.?forcedBy.orValue('') == (variables.spec.?forceCancel.orValue(false) ? variables.author : '')
    reason: Forbidden
    message: spec.forceCancel goes with the caller's name in spec.forcedBy, and cannot be taken back
  - expression: >-
      !variables.changed.exists(field, field in ['abandon', 'abandonedBy']) ||
      !variables.old.?abandon.orValue(false) &&
      variables.spec.?abandonedBy.orValue('') == (variables.spec.?abandon.orValue(false) ? variables.author : '')
    reason: Forbidden
    message: spec.abandon goes with the caller's name in spec.abandonedBy, and cannot be taken back
  - expression: >-
      !('alertResolved' in variables.changed) ||
      variables.caller == variables.accounts + 'sop-adapter.webhook' && variables.spec.?alertResolved.orValue(false)
    reason: Forbidden
    message: only the webhook adapter sets spec.alertResolved, and it cannot be taken back
  # The mark lets a run be pruned, and is worth something only as the run's own UID.
  - expression: >-
      variables.created || variables.bySink ||
      object.metadata.?annotations[?'sop-operator.io/audited'].orValue('') in ['', oldObject.metadata.?annotations[?'sop-operator.io/audited'].orValue('')]
    reason: Forbidden
    message: only the audit sink marks a run as audited
  - expression: "!variables.bySink || size(variables.changed) == 0"
    reason: Forbidden
    message: the audit sink changes nothing but its mark
  - expression: "!('report' in variables.spec)"
    message: the operator's webhook is not installed, so the report cannot be accepted
  - expression: >-
      !('acceptedReport' in variables.changed) ||
      !variables.created && variables.spec.?acceptedReport.?by.orValue('') == variables.author &&
      variables.spec.acceptedReport.?groups.orValue([]).all(group, group in variables.authorGroups) &&
      (variables.spec.acceptedReport.attempt != variables.old.?acceptedReport.?attempt.orValue(0) ||
        variables.author != variables.old.?acceptedReport.?by.orValue('')) &&
      authorizer.requestResource.check('advance').allowed()
    reason: Forbidden
    message: a report must name its caller, with the caller's own groups, who needs the RBAC verb "advance" and reports an attempt once
---
# The right to patch is for votes, cancels and reports. Through the metadata, it could delete an object or block its name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-metadata
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [sopruns, sopapprovals]}
  # Only the first three validations bear on a new object. This condition costs the API server less than they do.
  matchConditions:
  - name: not-a-plain-create
    expression: >-
      oldObject != null || request.userInfo.username.startsWith('console:') ||
      dyn(object).metadata.?annotations[?'sop-operator.io/vouched-for'].hasValue() ||
      dyn(object).metadata.?finalizers.hasValue()
  variables:
  - {name: created, expression: oldObject == null}
  - {name: meta, expression: dyn(object).metadata}
  - {name: old, expression: "variables.created ? dyn({}) : dyn(oldObject).metadata"}
  validations:
  - expression: "!request.userInfo.username.startsWith('console:')"
    reason: Forbidden
    message: "user names that begin with console: are kept for people whom the console vouches for"
  - expression: "!variables.meta.?annotations[?'sop-operator.io/vouched-for'].hasValue()"
    message: the operator's webhook is not installed, so the console cannot speak for anyone
  # Anyone may remove one. Those of a cascading deletion are set by the DELETE request, which does not come here.
  - expression: variables.meta.?finalizers.orValue([]).all(name, name in variables.old.?finalizers.orValue([]))
    reason: Forbidden
    message: runs and approvals take no finalizers, because one would keep the object's name in use after its deletion
  # The garbage collector has that right.
  - expression: >-
      variables.created || variables.meta.?ownerReferences.orValue([]) == variables.old.?ownerReferences.orValue([]) ||
      authorizer.requestResource.check('delete').allowed()
    reason: Forbidden
    message: changing metadata.ownerReferences needs the RBAC verb "delete", because it decides when the object is deleted
  - expression: >-
      variables.created || request.resource.resource != 'sopapprovals' ||
      ['sop-operator.io/sop', 'sop-operator.io/run'].all(key,
        variables.meta.?labels[?key].orValue('') == variables.old.?labels[?key].orValue(''))
    reason: Forbidden
    message: the labels sop-operator.io/sop and sop-operator.io/run of an approval are immutable
---
# RBAC cannot say "its own".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-adapter-leases
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [leases]}
  matchConditions:
  - {name: by-an-adapter, expression: "request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':sop-adapter.')"}
  validations:
  - expression: "request.userInfo.username.endsWith(':' + request.name)"
    reason: Forbidden
    message: an adapter writes only its own Lease
---
# Whoever could write a session could sign in as anyone, and many controllers may write Leases everywhere.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-console-sessions
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [leases]}
  matchConditions:
  - name: in-the-namespace-of-the-console
    expression: "'system:serviceaccount:sop-operator-system:sop-operator-console'.split(':')[2] == request.namespace"
  variables:
  - {name: byConsole, expression: "request.userInfo.username == 'system:serviceaccount:sop-operator-system:sop-operator-console'"}
  - {name: isSession, expression: "(object == null ? oldObject : object).metadata.name.startsWith('console-session-')"}
  validations:
  - expression: "!variables.isSession || variables.byConsole || request.operation == 'DELETE'"
    reason: Forbidden
    message: only the console writes its sessions
  - expression: "!variables.byConsole || variables.isSession"
    reason: Forbidden
    message: the console writes no Lease but its sessions
---
# The schema's pattern lets in quantities that cannot be parsed, and one of those would stop the manager's list of all SOPConfigs.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sop-operator-configs
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [sop-operator.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [sopconfigs]}
  variables:
  - {name: spec, expression: "dyn(object).?spec.orValue({})"}
  - name: pods
    expression: >-
      variables.spec.?agents.orValue({}).map(alias, variables.spec.agents[alias]) +
      [variables.spec.?worker.orValue({}), variables.spec.?adapters.orValue({})]
  validations:
  - expression: >-
      variables.pods.all(pod, isQuantity(string(pod.?workspace.?size.orValue(1))) &&
      [pod.?resources.?limits.orValue({}), pod.?resources.?requests.orValue({})].all(list, list.all(name, isQuantity(string(list[name])))))
    message: a resource or a workspace's size is not a quantity, such as 512Mi
