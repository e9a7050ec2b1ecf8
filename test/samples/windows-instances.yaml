kind: ConfigMap
apiVersion: v1
metadata:
  name: windows-instances
data:
  198.18.0.1: |-
    username=Administrator
  198.18.0.2: username=CORP\sql
