# Three groups, each with the rights of the one before it:
#   oc-windows-look          status and machineset. It reads no secret, so the checks of the key are skipped.
#   oc-windows-troubleshoot  diagnose, preflight, prepare, ssh, cp, port-forward, logs, gather, payload fetch, list and verify.
#                            It reads the hosts' key, and so is an administrator of every Windows node.
#   oc-windows-change        all the rest. It can approve client certificates, which is close to cluster-admin.
#                            It also has nodes/proxy, with which logs and gather read from a kubelet when SSH is broken.
#                            It can change the hosts' key, which rotate-key needs.
# Under WMCO 7.0 to 9.0.2, and 10.15.0 to 10.15.2, only oc-windows-change can compare a host's files: see guide.md.
# If the operator is in another namespace, change that name here, and pass -n to the plugin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: oc-windows-look }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [get, list, watch] }
  - {
      apiGroups: [''],
      resources: [namespaces],
      verbs: [get],
      resourceNames: [openshift-windows-machine-config-operator],
    }
  - { apiGroups: ['certificates.k8s.io'], resources: [certificatesigningrequests], verbs: [get, list, watch] }
  - {
      apiGroups: ['machine.openshift.io'],
      resources: [machines, machinesets, machinehealthchecks],
      verbs: [get, list, watch],
    }
  - { apiGroups: ['config.openshift.io'], resources: [infrastructures, networks, clusterversions], verbs: [get] }
  - { apiGroups: ['operator.openshift.io'], resources: [networks], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: oc-windows-look }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: oc-windows-look }
subjects:
  - { kind: Group, name: oc-windows-look }
  - { kind: Group, name: oc-windows-troubleshoot }
  - { kind: Group, name: oc-windows-change }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: oc-windows-look, namespace: openshift-windows-machine-config-operator }
rules:
  - { apiGroups: [''], resources: [pods, pods/log, configmaps, endpoints], verbs: [get, list, watch] }
  - { apiGroups: ['apps'], resources: [deployments], verbs: [get] }
  - { apiGroups: ['operators.coreos.com'], resources: [clusterserviceversions], verbs: [list] }
  - { apiGroups: ['coordination.k8s.io'], resources: [leases], verbs: [get, list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: oc-windows-look, namespace: openshift-windows-machine-config-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: oc-windows-look }
subjects:
  - { kind: Group, name: oc-windows-look }
  - { kind: Group, name: oc-windows-troubleshoot }
  - { kind: Group, name: oc-windows-change }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: oc-windows-troubleshoot }
rules:
  - { apiGroups: [''], resources: [pods, events, services, endpoints], verbs: [list] }
  - { apiGroups: ['node.k8s.io'], resources: [runtimeclasses], verbs: [list] }
  - { apiGroups: ['cluster.x-k8s.io'], resources: [machines], verbs: [list] }
  - { apiGroups: ['config.openshift.io'], resources: [proxies], verbs: [get] }
  - { apiGroups: ['policy'], resources: [poddisruptionbudgets], verbs: [list] }
  - {
      apiGroups: ['machineconfiguration.openshift.io'],
      resources: [machineconfigs, controllerconfigs],
      verbs: [get, list],
    }
  - { apiGroups: ['config.openshift.io'], resources: [imagedigestmirrorsets, imagetagmirrorsets], verbs: [list] }
  - {
      apiGroups: [''],
      resources: [secrets],
      verbs: [get],
      resourceNames: [windows-user-data, node-bootstrapper-token, pull-secret],
    }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: oc-windows-troubleshoot }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: oc-windows-troubleshoot }
subjects:
  - { kind: Group, name: oc-windows-troubleshoot }
  - { kind: Group, name: oc-windows-change }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: oc-windows-troubleshoot, namespace: openshift-windows-machine-config-operator }
rules:
  - {
      apiGroups: [''],
      resources: [secrets],
      verbs: [get],
      resourceNames: [cloud-private-key, windows-instance-config-daemon, windows-machine-config-operator-tls],
    }
  - { apiGroups: [''], resources: [pods/exec], verbs: [get, create] }
  - { apiGroups: [''], resources: [pods], verbs: [create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: oc-windows-troubleshoot, namespace: openshift-windows-machine-config-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: oc-windows-troubleshoot }
subjects:
  - { kind: Group, name: oc-windows-troubleshoot }
  - { kind: Group, name: oc-windows-change }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: oc-windows-change }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [patch, delete] }
  - { apiGroups: [''], resources: [nodes/proxy], verbs: [get] }
  - { apiGroups: [''], resources: [pods], verbs: [get, delete] }
  - { apiGroups: [''], resources: [pods/eviction, events], verbs: [create] }
  - { apiGroups: ['apps'], resources: [daemonsets], verbs: [get] }
  - { apiGroups: ['coordination.k8s.io'], resources: [leases], verbs: [list, watch] }
  - { apiGroups: ['machine.openshift.io'], resources: [machines, machinehealthchecks], verbs: [patch] }
  - { apiGroups: ['certificates.k8s.io'], resources: [certificatesigningrequests/approval], verbs: [update] }
  - {
      apiGroups: ['certificates.k8s.io'],
      resources: [signers],
      verbs: [approve],
      resourceNames:
        [
          kubernetes.io/kube-apiserver-client-kubelet,
          kubernetes.io/kubelet-serving,
          kubernetes.io/kube-apiserver-client,
        ],
    }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: oc-windows-change }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: oc-windows-change }
subjects:
  - { kind: Group, name: oc-windows-change }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: oc-windows-change, namespace: openshift-windows-machine-config-operator }
rules:
  - { apiGroups: ['coordination.k8s.io'], resources: [leases], verbs: [create, update, delete] }
  - { apiGroups: ['apps'], resources: [deployments], verbs: [patch] }
  - { apiGroups: ['operators.coreos.com'], resources: [operatorconditions], verbs: [get, patch] }
  - { apiGroups: [''], resources: [endpoints, configmaps], verbs: [create, patch] }
  - { apiGroups: [''], resources: [secrets], verbs: [create, list, watch] }
  - { apiGroups: [''], resources: [secrets], verbs: [patch], resourceNames: [cloud-private-key] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: oc-windows-change, namespace: openshift-windows-machine-config-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: oc-windows-change }
subjects:
  - { kind: Group, name: oc-windows-change }
