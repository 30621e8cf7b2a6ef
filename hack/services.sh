#!/usr/bin/env bash
# Links the programs that the tests run, or the named ones, into bin/services: those on the PATH, else from a package or from source.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$PWD/bin
mkdir -p "$bin/services"

# conda PACKAGE PROGRAM prints the path of a program, once its package is installed.
conda() {
  local prefix=$bin/conda/${1%%=*}
  command -v micromamba >/dev/null &&
    { [[ -x $prefix/$2 ]] || micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2; } &&
    echo "$prefix/$2"
}

# module NAME PACKAGE does the same for a Go program that hack/tools pins.
module() {
  GOFLAGS=-buildvcs=false go -C "hack/tools/$1" build -o "$bin/$1" "$2" >&2 && echo "$bin/$1"
}

# debian PACKAGE PROGRAM does the same without installing anything.
debian() {
  local prefix=$bin/debian/$1
  local options=(-o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix/cache" -o "APT::Sandbox::User=$(id -un)" -qq)
  command -v apt-get >/dev/null && mkdir -p "$prefix/lists/partial" "$prefix/cache" &&
    (cd "$prefix" && apt-get "${options[@]}" update && apt-get "${options[@]}" download "$1" && dpkg-deb --extract "$1"_*.deb . && rm -rf lists cache) >&2 &&
    echo "$prefix/$2"
}

# npm_package NAME prints the folder where it has installed what hack/tools pins. npm is beside node, or on the PATH.
npm_package() {
  local prefix=$bin/npm/$1
  [[ -x $bin/services/node ]] && mkdir -p "$prefix" && cp "hack/tools/$1"/package*.json "$prefix" &&
    (cd "$prefix" && PATH=$(dirname "$(readlink "$bin/services/node")"):$PATH npm ci --ignore-scripts --no-audit --no-fund) >&2 &&
    echo "$prefix"
}

helm4() {
  conda kubernetes-helm=4.2 bin/helm || { GOBIN=$bin go install helm.sh/helm/v4/cmd/helm@v4.2.0 >&2 && echo "$bin/helm"; }
}

# A browser needs too much of the system to be unpacked beside it.
browser() {
  command -v chromium-browser || command -v google-chrome || ls "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" 2>/dev/null
}

other_firefox() {
  command -v firefox-esr || ls /Applications/Firefox.app/Contents/MacOS/firefox 2>/dev/null
}

wanted=" $* " missing=0
# provide NAME TESTS SOURCE...
provide() {
  local found
  [[ -x $bin/services/$1 || ($wanted != "  " && $wanted != *" $1 "*) ]] && return
  # A distribution's rabbitmq-server is a wrapper that runs as the system's own, and Helm's output is committed.
  if { [[ $1 != rabbitmq-server && $1 != helm ]] && found=$(command -v "$1"); } || found=$("${@:3}"); then
    ln -sf "$found" "$bin/services/$1"
  else
    echo "Skipping the tests of $2: there is no $1 on the PATH, and it cannot be had (conda-forge needs micromamba)."
    missing=1
  fi
}

provide gitea "a real forge" conda gitea=1.25 bin/gitea
provide mosquitto MQTT conda mosquitto=2.0 sbin/mosquitto
provide mosquitto_passwd MQTT conda mosquitto=2.0 bin/mosquitto_passwd
provide rabbitmq-server AMQP conda rabbitmq-server=4 lib/rabbitmq/sbin/rabbitmq-server
provide initdb PostgreSQL conda postgresql=18 bin/initdb
provide alertmanager "a real Alertmanager" module alertmanager github.com/prometheus/alertmanager/cmd/alertmanager
provide mailpit e-mail conda mailpit=1.30 bin/mailpit
provide chromium "the console in a browser" browser
provide firefox "the console in Firefox" other_firefox
provide node "the hosted console" conda nodejs=22 bin/node
provide oidc-provider "the hosted console" npm_package oidc-provider
provide helm "the chart" helm4
provide promtool "the alert rules" debian prometheus usr/bin/promtool
[[ $missing == 0 || -z ${SOP_REQUIRE_SERVICES:-} ]]
