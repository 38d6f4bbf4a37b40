# A patch for each of the four Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  replicas: 2
  strategy: {type: Recreate}   # a component and its standby must be of one version
  selector:
    matchLabels: {app.kubernetes.io/name: mapek}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mapek}
      annotations: {mapek/do-not-disturb: "true"}
    spec:
      enableServiceLinks: false
      # The loop never switches off a node with this label, so it cannot put itself to sleep.
      nodeSelector: {mapek/protected: "true"}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: mapek}
          matchLabelKeys: [app.kubernetes.io/component]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mapek
          image: mapek
          args:
            - run
            - --only=$(COMPONENT)
            - --nats=$(NATS_URLS)
            - --config=/etc/mapek/config/mapek.yaml
            - --rules=/etc/mapek/rules
            - --data=/var/lib/mapek
            - --listen=:8470
          env:
            - name: COMPONENT
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - name: NATS_URLS
              valueFrom:
                configMapKeyRef: {name: mapek-servers, key: NATS_URLS}
            - name: MAPEK_TOKEN
              valueFrom:
                secretKeyRef: {name: mapek-tokens, key: MAPEK_TOKEN}
            - {name: MAPEK_NATS_CREDS, value: /etc/mapek/nats/nats.creds}
            - {name: MAPEK_NATS_CA, value: /etc/mapek/nats/ca.pem}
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
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/mapek/config, readOnly: true}
            - {name: rules, mountPath: /etc/mapek/rules, readOnly: true}
            - {name: nats, mountPath: /etc/mapek/nats, readOnly: true}
            - {name: data, mountPath: /var/lib/mapek}
      volumes:
        - {name: config, configMap: {name: mapek-config}}
        - {name: rules, configMap: {name: mapek-rules}}
        - {name: nats, secret: {secretName: mapek-nats, defaultMode: 0440}}
        - {name: data, emptyDir: {}}
