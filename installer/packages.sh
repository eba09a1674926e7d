# shellcheck shell=bash
# Sourced by installer/bootstrap and .ci/run.

# Lists those of the given Debian packages that are missing, and installs them. After --no-services, the
# services that they bring are neither started nor left to start at boot.
install_missing() {
  local guard=()
  if [[ $1 == --no-services ]]; then
    guard=(bash "$(dirname "${BASH_SOURCE[0]}")/without-services")
    shift
  fi
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This system has no apt, so nothing is installed. Credence needs its equivalents of: $*" >&2
    return
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) != ?(* )installed\ * ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing these Debian packages, with what they depend on:" >&2
  printf '  %s\n' "${missing[@]}" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if (($(id -u) != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: that needs root, and sudo is not installed. Run this as root, then try again:" >&2
      echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  # One broken source in the user's list need not stop packages that come from the others.
  "${as_root[@]}" apt-get update >&2 || echo "warning: some package lists could not be updated" >&2
  "${as_root[@]}" "${guard[@]}" apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 \
    "${missing[@]}" >&2
}
