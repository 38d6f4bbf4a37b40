# The Debian package. $STAGE holds the files of the platform's archive.
name: mapek
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: admin
priority: optional
maintainer: The mapek project
homepage: https://github.com/mapek-project/mapek
description: |-
  autonomic manager that keeps a cluster at its goals, energy first
  mapek turns sensor events into symptoms, requests for change and action plans,
  by rules that can be tested and replayed. Its services are not started by the
  package, and it only observes until its config tells it to act.
depends:
  - ca-certificates
  - systemd | systemd-standalone-sysusers | systemd-sysusers
suggests: [bash-completion]

scripts:
  postinstall: debian/postinst
  preremove: debian/prerm
  postremove: debian/postrm

contents:
  - {src: "${STAGE}/mapek", dst: /usr/bin/mapek, expand: true, file_info: {mode: 0755}}

  - {src: debian/mapek.yaml, dst: /etc/mapek/config/mapek.yaml, type: config, file_info: &text {mode: 0644}}
  - {src: debian/energy.yaml, dst: /etc/mapek/energy.yaml, type: config, file_info: *text}
  - {src: debian/sysusers.conf, dst: /usr/lib/sysusers.d/mapek.conf, file_info: *text}

  - {src: "${STAGE}/mapek.service", dst: /usr/lib/systemd/system/, expand: true, file_info: *text}
  - {src: "${STAGE}/mapek-agent.service", dst: /usr/lib/systemd/system/, expand: true, file_info: *text}

  - {src: "${STAGE}/mapek.bash", dst: /usr/share/bash-completion/completions/mapek, expand: true, file_info: *text}
  - {src: "${STAGE}/mapek.zsh", dst: /usr/share/zsh/vendor-completions/_mapek, expand: true, file_info: *text}
  - {src: "${STAGE}/mapek.fish", dst: /usr/share/fish/vendor_completions.d/, expand: true, file_info: *text}

  - {src: "${STAGE}/oar.conf", dst: /usr/share/mapek/, expand: true, file_info: *text}
  - {src: "${STAGE}/LICENSE", dst: /usr/share/doc/mapek/copyright, expand: true, file_info: *text}
  - {src: "${STAGE}/THIRD-PARTY-NOTICES", dst: /usr/share/doc/mapek/, expand: true, file_info: *text}
  - {src: "${STAGE}/CHANGELOG.md", dst: /usr/share/doc/mapek/, expand: true, file_info: *text}
  - {src: "${STAGE}/install.md", dst: /usr/share/doc/mapek/, expand: true, file_info: *text}
