# A study in four shards, as an Indexed Job. When it is complete, run
#
#   denybench merge --db study.db shard-*.db
#
# It needs an image of yours that adds the denybench binary to denybench:dev, and a
# ReadWriteMany claim with the lists in lists/. The local executor makes user
# namespaces and uses ptrace; `denybench doctor` in the pod says whether it can.
#
# Tested: the script below, with a shell on one machine. Not tested: it has not run
# on a cluster.
apiVersion: batch/v1
kind: Job
metadata:
  name: denybench-study
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      hostUsers: false
      containers:
        - name: study
          image: registry.example.com/denybench:study
          workingDir: /data
          command: [sh, -ec]
          # Kubernetes counts from 0, shards from 1. SQLite needs a local disk, so
          # the database moves to the claim only when it is whole.
          args:
            - |
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              denybench study lists --executor local --shard "$shard/4" --db "$SCRATCH/shard-$shard.db"
              mv "$SCRATCH/shard-$shard.db" .
          env:
            - {name: SCRATCH, value: /scratch}
          securityContext:
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
          resources:
            requests: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /scratch}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: denybench-study}
        - name: scratch
          emptyDir: {}
