---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-operator-only
spec: {policyName: sop-operator-operator-only, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-approvals
spec: {policyName: sop-operator-approvals, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-runs
spec: {policyName: sop-operator-runs, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-metadata
spec: {policyName: sop-operator-metadata, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-adapter-leases
spec: {policyName: sop-operator-adapter-leases, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-configs
spec: {policyName: sop-operator-configs, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sop-operator-console-sessions
spec: {policyName: sop-operator-console-sessions, validationActions: [Deny]}
