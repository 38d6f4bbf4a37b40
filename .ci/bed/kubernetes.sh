# A Kubernetes control plane with no kubelet: internal/testkit/beds/kubernetes/stage plays the nodes.

# The tests mostly wait, for the default limits among other things.
bed_lanes=3

kubernetes_programs() {
  need_conda kubernetes-1.34.3 kubernetes-server=1.34.3 kubernetes-client=1.34 etcd
  PATH="$tools/kubernetes-1.34.3/bin:$PATH" # ahead of any kubectl of the machine's own
  need_helm
}

bed_install() {
  need openssl prometheus
  kubernetes_programs
}

# await_kubectl ARGUMENT... repeats a command until it works.
await_kubectl() {
  local deadline=$((SECONDS + 180))
  until kubectl "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { tail -n 20 "$BED"/*.log >&2 && return 1; }
    sleep 0.5
  done
}

bed_start() {
  kubernetes_programs
  export KUBECONFIG="$BED/kubeconfig" KUBECACHEDIR="$BED/cache"
  export HELM_CACHE_HOME="$BED/helm" HELM_CONFIG_HOME="$BED/helm" HELM_DATA_HOME="$BED/helm"

  openssl genrsa -out "$BED/accounts.key" 2048 2>/dev/null
  echo 'the-beds-admin,admin,1,system:masters' >"$BED/tokens.csv"
  cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
current-context: bed
contexts: [{name: bed, context: {cluster: bed, user: admin}}]
clusters: [{name: bed, cluster: {server: "https://127.0.0.1:16443", certificate-authority: "$BED/certs/apiserver.crt"}}]
users: [{name: admin, user: {token: the-beds-admin}}]
END
  cat >"$BED/audit.yaml" <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts:mapek"]}]
END

  # A script, so that a test can start it again. This etcd is too old for WatchList.
  cat >"$BED/start-apiserver" <<END
kube-apiserver --feature-gates=WatchList=false --etcd-servers=http://127.0.0.1:12379 \
  --secure-port=16443 --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --cert-dir="$BED/certs" \
  --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24 \
  --token-auth-file="$BED/tokens.csv" --authorization-mode=RBAC --service-account-issuer=https://localhost \
  --service-account-key-file="$BED/accounts.key" --service-account-signing-key-file="$BED/accounts.key" \
  --audit-policy-file="$BED/audit.yaml" --audit-log-path="$BED/audit.jsonl" >>"$BED/apiserver.log" 2>&1 &
echo \$! >"$BED/apiserver.pid"
END

  etcd --data-dir "$BED/etcd" --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:12380 \
    --listen-client-urls http://127.0.0.1:12379 --advertise-client-urls http://127.0.0.1:12379 >"$BED/etcd.log" 2>&1 &
  sh "$BED/start-apiserver"
  await_kubectl get --raw /readyz

  # The stage's nodes report every 2 s, so the grace period allows for several late reports.
  kube-controller-manager --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false \
    --service-account-private-key-file="$BED/accounts.key" --root-ca-file="$BED/certs/apiserver.crt" \
    --kube-api-qps=200 --kube-api-burst=400 --node-monitor-grace-period=12s --node-monitor-period=1s >"$BED/controllers.log" 2>&1 &
  kube-scheduler --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false >"$BED/scheduler.log" 2>&1 &
  await_kubectl get serviceaccount default # without it, no pod is admitted
}
