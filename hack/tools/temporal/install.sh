#!/usr/bin/env bash
# Puts Temporal's server and the worker in this folder into bin, for `make bench-node`, if the server can be had.
set -euo pipefail
cd "$(dirname "$0")/../../.."
prefix=$PWD/bin/conda/temporalio-cli

install() {
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge temporalio-cli=1.7
}

if ! [[ -x $prefix/bin/temporal ]] && ! install; then
  echo "Temporal cannot be had from conda-forge, which needs micromamba." >&2
  exit 0
fi
ln -sf "$prefix/bin/temporal" bin/temporal
GOFLAGS=-buildvcs=false go -C hack/tools/temporal build -o "$PWD/bin/temporal-worker" .
