apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mapek
spec:
  replicas: 1   # a second would be a loop of its own: for a standby, see ../components
  serviceName: mapek
  podManagementPolicy: Parallel   # or a pod that cannot start would hold up the change that mends it
  selector:
    matchLabels: {app.kubernetes.io/name: mapek}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mapek}
      annotations: {mapek/do-not-disturb: "true"}
    spec:
      serviceAccountName: mapek
      automountServiceAccountToken: true
      enableServiceLinks: false
      # The loop never switches off a node with this label, so it cannot put itself to sleep.
      nodeSelector: {mapek/protected: "true"}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mapek
          image: mapek
          args:
            - run
            - --config=/etc/mapek/config/mapek.yaml
            - --rules=/etc/mapek/rules
            - --data=/var/lib/mapek
            - --listen=:8470
          envFrom:
            - secretRef: {name: mapek-tokens, optional: true}
            - secretRef: {name: mapek-power, optional: true}
          ports:
            - {name: http, containerPort: 8470}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/mapek/config, readOnly: true}
            - {name: rules, mountPath: /etc/mapek/rules, readOnly: true}
            - {name: data, mountPath: /var/lib/mapek}
      volumes:
        - {name: config, configMap: {name: mapek-config}}
        - {name: rules, configMap: {name: mapek-rules}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}   # the default retention keeps a little over 2 GiB
