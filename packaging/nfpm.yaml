# The .deb and the .rpm. packaging/pack runs nfpm beside the usr directory that packaging/stage has filled.
name: ovnsight
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: net
maintainer: ovnsight maintainers
license: Apache-2.0
description: |
  Terminal console for operators of OpenStack on OVN
  Shows where OpenStack and OVN disagree about load balancers and routers,
  edits pools, members and gateways safely, and follows BFD live.
contents:
  - {src: usr/bin/ovnsight, dst: /usr/bin/ovnsight}
  - {src: usr/lib/systemd/system/ovnsight-guard.service, dst: /usr/lib/systemd/system/ovnsight-guard.service}
  - {src: usr/share/ovnsight/guard.env, dst: /etc/ovnsight/guard.env, type: config|noreplace}
  - {src: usr/share/ovnsight, dst: /usr/share/ovnsight, type: tree}
  - {src: usr/share/doc/ovnsight, dst: /usr/share/doc/ovnsight, type: tree}
  - {src: usr/share/doc/ovnsight/LICENSE, dst: /usr/share/doc/ovnsight/copyright, packager: deb}
  - {src: usr/share/man/man1/*.1.gz, dst: /usr/share/man/man1/}
  - {src: usr/share/bash-completion/completions/ovnsight, dst: /usr/share/bash-completion/completions/ovnsight}
  - {src: usr/share/fish/vendor_completions.d/ovnsight.fish, dst: /usr/share/fish/vendor_completions.d/ovnsight.fish}
  - {src: usr/share/zsh/site-functions/_ovnsight, dst: /usr/share/zsh/vendor-completions/_ovnsight, packager: deb}
  - {src: usr/share/zsh/site-functions/_ovnsight, dst: /usr/share/zsh/site-functions/_ovnsight, packager: rpm}
overrides:
  deb:
    recommends: [ca-certificates, openssh-client]
  rpm:
    recommends: [ca-certificates, openssh-clients]
