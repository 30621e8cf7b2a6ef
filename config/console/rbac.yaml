# A binding with the label sop-operator.io/console-mode belongs only in an installation whose console has that mode.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sop-operator-console
  namespace: sop-operator-system
---
# The replicas share their sign-ins as Leases.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sop-operator-console-sessions
  namespace: sop-operator-system
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sop-operator-console-sessions
  namespace: sop-operator-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sop-operator-console-sessions}
subjects:
- {kind: ServiceAccount, name: sop-operator-console, namespace: sop-operator-system}
---
# In the mode token, the console's own account only reads. Every change is made with the user's token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sop-operator-console-reader
rules:
- {apiGroups: [sop-operator.io], resources: [sops, sopruns, sopapprovals, sopfreezes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sop-operator-console-reader
  labels: {sop-operator.io/console-mode: token}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sop-operator-console-reader}
subjects:
- {kind: ServiceAccount, name: sop-operator-console, namespace: sop-operator-system}
---
# In the mode vouch, the console asks what its users may do, and finds the namespaces that have opted in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sop-operator-console-voucher
rules:
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames: [sop-operator-console]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sop-operator-console-voucher
  labels: {sop-operator.io/console-mode: vouch}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sop-operator-console-voucher}
subjects:
- {kind: ServiceAccount, name: sop-operator-console, namespace: sop-operator-system}
---
# What the console does for its users in the mode vouch. Never bind it in the whole cluster. A namespace opts in with a
# RoleBinding from this role to the console's account, and the binding has the name of that account.
#
# It has nothing that the role sop-operator-admin lacks, or RBAC would not let a namespace's admin bind it. That is why
# the archive's tickets are not here. The archive's own role lets every account ask for one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sop-operator-console
rules:
- apiGroups: [sop-operator.io]
  resources: [sops, sopruns, sopapprovals, sopconfigs, sopfreezes]
  verbs: [get, list, watch]
- {apiGroups: [sop-operator.io], resources: [sopruns], verbs: [create, patch, advance]}
- {apiGroups: [sop-operator.io], resources: [sopapprovals], verbs: [patch]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
