# One honed on each node. An application's pod mounts the host's /run/hone, has 10001 among its
# supplementalGroups, and sets HONE_ADDRESS=unix:/run/hone/honed.sock.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hone
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: hone
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hone
    spec:
      # The GPUs come from NVIDIA's runtime, since claiming nvidia.com/gpu would take one away from
      # the applications. For nodes without GPUs, drop this and the selector.
      runtimeClassName: nvidia
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      # NVIDIA's driver hides the processes of other PID namespaces, which Hone must give way to.
      hostPID: true
      automountServiceAccountToken: false
      # A Service named hone would otherwise put variables of its own among the HONE_* settings.
      enableServiceLinks: false
      securityContext:
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # The kubelet makes a host's folders for root.
        - name: own-folders
          image: &image hone:0.2.0 # As you have pushed it to your registry.
          command: [chown, "10001:10001", /var/lib/hone, /run/hone]
          volumeMounts:
            - &state { name: state, mountPath: /var/lib/hone }
            - &socket { name: socket, mountPath: /run/hone }
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL], add: [CHOWN] }
      containers:
        - name: honed
          image: *image
          env:
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
          volumeMounts:
            - *state
            - *socket
            - { name: tmp, mountPath: /tmp }
          readinessProbe:
            exec: { command: [hone, status] }
            timeoutSeconds: 10
          livenessProbe:
            exec: { command: [hone, status] }
            timeoutSeconds: 10
            periodSeconds: 30
            failureThreshold: 10
          # A limit on CPU time would stall launches, and spoil the timings.
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - name: state
          hostPath: { path: /var/lib/hone, type: DirectoryOrCreate }
        - name: socket
          hostPath: { path: /run/hone, type: DirectoryOrCreate }
        - name: tmp
          emptyDir: {}
