# Replicas of gridpath, for Kubernetes 1.30 or later with the Gateway API 1.4.
# It expects the image `gridpath`, a gateway `gateway`, the secrets `gridpath-tokens` and
# `gridpath-tls`, and a config map `gridpath-ca` with the authority of that certificate.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gridpath
spec:
  selector:
    matchLabels:
      app: gridpath
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app: gridpath
    spec:
      # Longer than the pause before SIGTERM (5s) and the drain (65s) together.
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gridpath
          image: gridpath:0.2.0
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --metrics-listen=0.0.0.0:9090
            - --token-file=/etc/gridpath/tokens/tokens
            - --tls-cert=/etc/gridpath/tls/tls.crt
            - --tls-key=/etc/gridpath/tls/tls.key
            - --log-format=json
            - --workers=2
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9090
          resources:
            # A core for each worker. A CPU limit would throttle the I/O threads along with them.
            requests:
              cpu: "2"
              memory: 2560Mi
            # The default memory budget fits itself to this: here it is 2 GiB.
            limits:
              memory: 2560Mi
          # These work with --tls-cert, which a gRPC probe does not. A replica stops listening
          # as soon as it drains, and its metrics come from the threads that serve its calls.
          readinessProbe:
            tcpSocket:
              port: grpc
            periodSeconds: 2
          livenessProbe:
            httpGet:
              path: /metrics
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Gives the gateway time to stop sending new calls here.
            preStop:
              sleep:
                seconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # With no subPath, a changed secret reaches the running server.
            - name: tokens
              mountPath: /etc/gridpath/tokens
              readOnly: true
            - name: tls
              mountPath: /etc/gridpath/tls
              readOnly: true
      volumes:
        - name: tokens
          secret:
            secretName: gridpath-tokens
        - name: tls
          secret:
            secretName: gridpath-tls
---
apiVersion: v1
kind: Service
metadata:
  name: gridpath
spec:
  selector:
    app: gridpath
  ports:
    - name: grpc
      port: 50051
---
# The gateway speaks TLS to the replicas, whose certificate must name this host.
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: gridpath
spec:
  targetRefs:
    - group: ""
      kind: Service
      name: gridpath
  validation:
    hostname: gridpath
    caCertificateRefs:
      - group: ""
        kind: ConfigMap
        name: gridpath-ca
---
# A Service alone balances connections, which pins a caller to one pod. A gateway balances calls.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: gridpath
spec:
  parentRefs:
    - name: gateway
  rules:
    - backendRefs:
        - name: gridpath
          port: 50051
---
# Envoy Gateway ends every call after 15 s unless told otherwise. With another gateway, replace this.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata:
  name: gridpath
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: GRPCRoute
      name: gridpath
  timeout:
    http:
      requestTimeout: 0s
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gridpath
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: gridpath
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
