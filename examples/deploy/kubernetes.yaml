# Replicas of gridpath, for Kubernetes 1.30 or later with the Gateway API.
# It expects the image `gridpath`, a secret `gridpath-tokens` and a gateway `gateway`.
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
          image: gridpath:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --metrics-listen=0.0.0.0:9090
            - --token-file=/etc/gridpath/tokens
            - --log-format=json
            - --workers=2
            - --memory-budget=2GiB
            # Longer than --max-job-time (60s), so that a job with a worker to itself can finish.
            - --drain-timeout=65s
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
            # The memory budget, plus a quarter for what it does not count.
            limits:
              memory: 2560Mi
          # These work with --tls-cert too, which a gRPC probe does not. A replica stops listening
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
            - name: tokens
              mountPath: /etc/gridpath
              readOnly: true
      volumes:
        - name: tokens
          secret:
            secretName: gridpath-tokens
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
      appProtocol: kubernetes.io/h2c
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
