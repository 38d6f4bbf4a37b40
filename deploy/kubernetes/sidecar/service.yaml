apiVersion: v1
kind: Service
metadata:
  name: mapek
spec:
  selector: {app.kubernetes.io/name: mapek}
  ports:
    - {name: http, port: 8470, targetPort: http}
