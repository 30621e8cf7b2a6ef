# Usage: sh probe.sh RUN STEP
# Reports what an earlier attempt has left in this Pod, and then leaves files and a process for the next one to find.
set -eu
rig=${0%/*}
# The launcher has the workspace in POD/volumes.
pod=${PWD%/volumes/*}
pod=${pod##*/}

found=
[ ! -e .left ] || found=${found}workspace,
[ ! -e "$HOME/.left" ] || found=${found}home,
# The process inherits the lock, and holds it for as long as it lives.
exec 9>>"$rig/locks/$pod"
flock -n 9 || found=${found}process,
echo "$pod $1 $2 $found" >>"$rig/visits"

: >.left
: >"$HOME/.left"
setsid sleep 3600 </dev/null >/dev/null 2>&1 &
