# One exporter on each node, reading the adapters through sysfs and netlink, without privileges.
# No cluster has run this file. docs/install.md says how to add MADs and OpenMP jobs.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hca-exporter
  labels:
    app.kubernetes.io/name: hca-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: hca-exporter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hca-exporter
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "19315"
    spec:
      # RDMA devices and their netdevs belong to the host's network namespace. So the port is the
      # node's own, and NetworkPolicy does not guard it.
      hostNetwork: true
      # The owners of queue pairs, and jobs, are known by the host's process ids.
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: hca-exporter
          image: hca-exporter:0.2.0 # where you pushed the Containerfile's image
          args:
            - --path.sysfs=/host/sys
            - --state.directory=/state
            - --no-collector.openmp
          ports:
            - name: metrics
              containerPort: 19315
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: state, mountPath: /state}
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: state, emptyDir: {}} # outlasts a reboot, but not the pod
