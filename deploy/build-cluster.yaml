# A Dask scheduler and its workers for `gqbe build --cluster`, and a job that builds on them.
# Set the image and the sources. The claim `gqbe-data` is yours to make, with access mode ReadWriteMany.
#
#   kubectl apply --filename deploy/build-cluster.yaml
#   kubectl logs --follow job/gqbe-build
#   kubectl delete --filename deploy/build-cluster.yaml
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Service
    metadata: {name: gqbe-scheduler}
    spec:
      selector: {app: gqbe-build, role: scheduler}
      ports: [{port: 8786}]

  # Whoever reaches a scheduler or a worker can run code on it, so only these pods may.
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: gqbe-build}
    spec:
      podSelector: &all {matchLabels: {app: gqbe-build}}
      policyTypes: [Ingress]
      ingress: [{from: [{podSelector: *all}]}]

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gqbe-scheduler}
    spec:
      selector: {matchLabels: &scheduler {app: gqbe-build, role: scheduler}}
      template:
        metadata: {labels: *scheduler}
        spec:
          <<: &pod
            automountServiceAccountToken: false
            securityContext:
              runAsNonRoot: true
              fsGroup: 10001
              fsGroupChangePolicy: OnRootMismatch
              seccompProfile: {type: RuntimeDefault}
            volumes: [{name: data, persistentVolumeClaim: {claimName: gqbe-data}}]
          containers:
            - <<: &container
                name: gqbe
                image: registry.example/gqbe-builder:0.3.0
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
                volumeMounts: [{name: data, mountPath: /data}]
                resources: {requests: {cpu: 1}, limits: {memory: 4G}}
              command: [dask, scheduler]
              readinessProbe: {tcpSocket: {port: 8786}}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gqbe-workers}
    spec:
      replicas: 8
      selector: {matchLabels: &worker {app: gqbe-build, role: worker}}
      template:
        metadata: {labels: *worker}
        spec:
          <<: *pod
          containers:
            - <<: *container
              command: [dask, worker, "tcp://gqbe-scheduler:8786", --nthreads=1, --memory-limit=4GB]

  # It fails, and is started again, until the scheduler and a worker are up.
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: gqbe-build}
    spec:
      backoffLimit: 4
      template:
        metadata: {labels: {app: gqbe-build, role: command}}
        spec:
          <<: *pod
          restartPolicy: Never
          containers:
            - <<: *container
              command: [gqbe, build, /data/sources, --out=/data/index, --shards=8, "--cluster=tcp://gqbe-scheduler:8786"]
