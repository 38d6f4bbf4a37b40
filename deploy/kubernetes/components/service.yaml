apiVersion: v1
kind: Service
metadata:
  name: mapek
spec:
  # Only a monitor answers 429 when it is behind, so events go there.
  selector: {app.kubernetes.io/name: mapek, app.kubernetes.io/component: monitor}
  ports:
    - {name: http, port: 8470, targetPort: http}
