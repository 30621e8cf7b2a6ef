# Does all that the other roles do, except propose. It also sets the policies, and deletes runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sop-operator-admin
rules:
- apiGroups: [sop-operator.io]
  resources: [sops, sopruns, sopapprovals, sopconfigs, sopfreezes]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [sop-operator.io]
  resources: [sops, sopconfigs, sopfreezes]
  verbs: [create, patch, update, delete, deletecollection]
- apiGroups: [sop-operator.io]
  resources: [sopruns]
  verbs: [create, patch, update, delete, deletecollection, advance, restore]
- apiGroups: [sop-operator.io]
  resources: [sopapprovals]
  verbs: [patch, update, delete]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
