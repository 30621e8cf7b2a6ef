apiVersion: v2
name: sop-operator
description: Runs standard operating procedures, with gates that wait for approvals
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
