# The image of deploy/Dockerfile, built by buildah, which needs no container engine. `buildah` on PATH knows it as mapek.
# A bed has no network, so its bases are stand-ins: a shell and this machine's Go for the build, and an empty one to run on.

bed_install() {
  need buildah busybox-static procps
  go mod download
}

bed_start() {
  local bases container
  # buildah keeps locks and caches in these, whatever its flags say.
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/lib
  mount -t tmpfs tmpfs /var/tmp
  export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
  mapfile -t bases < <(grep -oP '^FROM (--\S+ )*\K\S+' deploy/Dockerfile)

  mkdir -p "$BED"/base/{bin,tmp}
  cp /bin/busybox "$BED/base/bin/"
  chroot "$BED/base" /bin/busybox --install -s /bin
  container=$(buildah from scratch)
  buildah copy --quiet "$container" "$BED/base" /
  # With this machine's flags and caches, the build compiles no package again.
  buildah config --env PATH=/usr/local/go/bin:/bin --env GOPROXY=off --env GOFLAGS="$GOFLAGS" \
    --env GOMODCACHE=/modules --env GOCACHE=/cache "$container"
  buildah commit --quiet --rm "$container" "${bases[0]}" >/dev/null
  buildah commit --quiet --rm "$(buildah from scratch)" "${bases[1]}" >/dev/null

  buildah build --pull-never --file deploy/Dockerfile --tag mapek --volume "$(go env GOROOT):/usr/local/go:ro" \
    --volume "$(go env GOMODCACHE):/modules" --volume "$(go env GOCACHE):/cache" .
}
