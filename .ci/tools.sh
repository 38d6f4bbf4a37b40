# How the scripts of this folder compile, and install programs. Source it.

# Most of a run goes to the compiler. With the release's settings, all steps share one compilation
# of each package, and with more memory it is faster. Tests are not vetted twice.
export CGO_ENABLED=0 GOGC=400 GOFLAGS="$(go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false -vet=off"

tools="${XDG_CACHE_HOME:-$HOME/.cache}/mapek-ci"
mkdir -p "$tools"

# need PACKAGE... installs those of Debian's packages that are missing.
need() {
  local package missing=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  (
    flock 9
    apt-get update -qq
    # Debian starts a server as it installs it, unless this file forbids that.
    if [ ! -e /usr/sbin/policy-rc.d ]; then
      trap 'rm /usr/sbin/policy-rc.d' EXIT
      printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  ) 9>"$tools/apt.lock"
}

# need_npm PACKAGE VERSION installs a library for Node.js, and puts it on NODE_PATH.
need_npm() {
  local home="$tools/npm/$1-$2"
  command -v npm >/dev/null || need nodejs npm
  [ -d "$home/node_modules/$1" ] || npm install --silent --prefix "$home" "$1@$2"
  export NODE_PATH="$home/node_modules"
}

# need_conda FOLDER PACKAGE... installs packages of conda-forge, and puts their programs on PATH.
need_conda() {
  local home="$tools/$1"
  shift
  (
    flock 7 # steps that run side by side may need the same folder
    [ ! -d "$home/bin" ] || exit 0
    command -v micromamba >/dev/null || { echo "install micromamba: $* must come from conda-forge" >&2 && exit 1; }
    micromamba create -y -q -p "$home" -c conda-forge "$@"
  ) 7>"$home.lock"
  PATH="$PATH:$home/bin"
}

# need_helm puts Helm on PATH, ahead of any of the machine's own.
need_helm() {
  need_conda helm-4.2.0 kubernetes-helm=4.2.0
  PATH="$tools/helm-4.2.0/bin:$PATH"
}

# need_made FUNCTION has that function fill a folder, in which it runs, and sets $made to the folder.
# The result is kept until the function's text changes.
need_made() {
  made=$tools/$1-$(declare -f "$1" | md5sum | cut -c1-8)
  (
    flock 8
    [ ! -d "$made" ] || exit 0
    rm -rf --one-file-system "$made.part"
    mkdir "$made.part"
    cd "$made.part"
    "$1"
    mv "$made.part" "$made"
  ) 8>"$made.lock"
}

# own_etc gives a bed its own copy of /etc. A mount over a single file there would not last: it goes when
# a package, which another bed is installing, adds a user and so replaces /etc/passwd.
own_etc() {
  flock "$tools/apt.lock" cp -a /etc "$BED/own-etc"
  mount --bind "$BED/own-etc" /etc
}

# write_script NAME FUNCTION... writes $BED/NAME, with which a test can call the first function. That may call the others.
write_script() {
  printf '#!/bin/bash\nset -eu\n%s\n%s "$@"\n' "$(declare -f "${@:2}")" "$2" >"$BED/$1"
  chmod +x "$BED/$1"
}
