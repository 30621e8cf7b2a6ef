#!/usr/bin/env bash
# Has a runbook inspect a local cluster, show a change to a quorum and make it, and says what happens.
set -euo pipefail
cd "$(dirname "$0")/.."

export PATH=$PWD/bin:$PWD/bin/k8s:$PATH
sops=config/samples/shared/sops
state=$(mktemp -d)
export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/cache

say() { printf '\n== %s\n' "$*"; }

# show prints a command as one would type it, and runs it.
show() {
  local word line=
  for word in "$@"; do
    [[ $word =~ ^[[:alnum:]_./=:,#@-]+$ ]] || word="'$word'"
    line+=" $word"
  done
  printf '%s$%s\n' "${who:-admin}" "$line" >&2
  "$@"
}

as() { who=$1 KUBECONFIG=$state/users/$1.kubeconfig show "${@:2}"; }

await() { kubectl wait "$@" --timeout=60s >/dev/null; }

await_gate() {
  await "sopapproval/$1" --for=create
  await "sopapproval/$1" --for=jsonpath='{.status.quorum}'=2
}

say "Starting kube-apiserver, etcd and the operator, which imports $sops"
sop-operator dev --state-dir "$state" --config config/samples/config.toml \
  --user requester --user outsider --user sre-1:sre --user sre-2:sre >"$state/dev.log" 2>&1 &
cluster=$!
trap 'kill "$cluster" 2>/dev/null && wait "$cluster"; rm -rf "$state"' EXIT
until [[ -f $state/ready.json ]]; do
  kill -0 "$cluster" 2>/dev/null || { cat "$state/dev.log" >&2; exit 1; }
  sleep 0.2
done

field() { sed -E "s/.*\"$1\":\[?\"([^\"]*)\".*/\1/"; }
console=$(field consoleURL <"$state/ready.json")
say "The console is at $console"

say "Each folder has become an SOP"
show kubectl get sops

say "An admin gives the steps their accounts, and there is a Deployment to look after"
show kubectl apply --server-side -f config/samples/agents.yaml >/dev/null
show kubectl create deployment checkout --image=checkout --replicas=1

say "If one replica is enough, the run looks, and routes past the gate"
as requester kubectl sop run restore-replicas -p deployment=checkout -p replicas=1 --wait

say "A webhook says that three are needed, and its run shows the change at a gate"
url=$(field webhookURL <"$state/ready.json")
echo "Authorization: Bearer $(field webhookToken <"$state/ready.json")" >"$state/token"
answer=$(who=monitor show curl --silent --show-error --fail --noproxy 127.0.0.1 --header "@$state/token" \
  --data '{"deployment": "checkout", "replicas": 3}' "$url/restore-replicas")
echo "$answer"
run=$(field runs <<<"$answer")
await_gate "$run-0"
as sre-1 kubectl sop pending --mine

say "The policy wants two of the group sre, so an outsider is refused"
approve=(kubectl patch sopapproval "$run-0" --type merge -p '{"spec":{"decision":"approve"}}')
if as outsider "${approve[@]}"; then
  echo "The outsider should have been refused." >&2
  exit 1
fi

say "An approver needs nothing but kubectl. Before the second one answers, someone else scales the Deployment"
as sre-1 "${approve[@]}"
show kubectl scale deployment checkout --replicas=2
as sre-2 kubectl sop approve "$run#0"

say "Both have approved a change from 1 to 3, and that is no longer the change. So nothing is written, and they are asked again"
await_gate "$run-1"
as sre-1 kubectl sop pending --mine
as sre-1 kubectl sop approve "$run#1" --reason "it was scaled down by mistake"
as sre-2 kubectl sop approve "$run#1" --reason "the maintenance is over"

say "The run makes the change, and verifies it"
await "soprun/$run" --for=condition=Succeeded
as requester kubectl sop status "$run"
replicas=$(show kubectl get deployment checkout -o 'jsonpath={.spec.replicas}')
echo "$replicas"
[[ $replicas == 3 ]]

say "The run has the record"
show kubectl sop audit "$run"

say "Final phase: $(kubectl get soprun "$run" -o 'jsonpath={.status.phase}')"

if [[ -t 0 && -t 1 ]]; then
  cat <<EOF

The cluster stays up until Ctrl-C, and follows edits to $sops. In another terminal:

  export KUBECONFIG=$KUBECONFIG PATH="$PWD/bin:$PWD/bin/k8s:\$PATH"
  kubectl sop run rotate-credentials --wait

Then open the console, and sign in as sre-1 to answer: $console
EOF
  trap 'exit 0' INT TERM
  wait "$cluster"
fi
