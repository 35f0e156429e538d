version: "2"
run:
  build-tags: [lab, packages]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, unconvert, unparam, wastedassign]
  settings:
    errcheck:
      # There is nowhere to report a failure to print.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        libovsdb:
          files: ["!**/ovn/*.go", "!**/backend/demo/**", "!**/test/libovsdbtest/**", "!**/test/sweep/**"]
          deny: [{pkg: github.com/ovn-org/libovsdb, desc: only ovn and the demo speak OVSDB}]
        gophercloud:
          files: ["!**/backend/live/openstack/**"]
          deny: [{pkg: github.com/gophercloud, desc: only backend/live/openstack calls OpenStack}]
        pure:
          list-mode: lax
          files: ["**/backend/model/**", "**/ovn/row/**", "!$test"]
          allow: [ovnsight/backend/model, ovnsight/ovn/row]
          deny:
            - {pkg: ovnsight, desc: a pure package imports only pure packages}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: net$, desc: a pure package does no I/O}
        views:
          list-mode: lax
          files: ["**/views/**", "**/themes/**", "!$test"]
          allow: [ovnsight/views, ovnsight/themes, ovnsight/backend/model, ovnsight/ovn/row]
          deny:
            - {pkg: ovnsight, desc: a view imports only themes and the pure packages}
            - {pkg: os, desc: a view does no I/O}
        backend:
          files: ["**/backend/**", "**/ovn/**", "!$test"]
          deny:
            - {pkg: ovnsight/cmd, desc: imports point one way}
            - {pkg: ovnsight/tui, desc: imports point one way}
            - {pkg: ovnsight/views, desc: imports point one way}
            - {pkg: ovnsight/themes, desc: imports point one way}
        ovn:
          files: ["**/ovn/**", "!$test"]
          deny: [{pkg: ovnsight/backend, desc: imports point one way}]
        front:
          files: ["**/cmd/**", "**/tui/**", "!$test"]
          deny:
            - {pkg: ovnsight/ovn$, desc: backend is the one door}
            - {pkg: ovnsight/backend/live/source, desc: backend is the one door}
        apply:
          files: ["**/backend/live/apply/**", "!$test"]
          deny: [{pkg: ovnsight/backend/live/source, desc: an edit sees the cloud through apply.Cloud}]
        tui:
          files: ["**/tui/**", "!$test"]
          deny: [{pkg: ovnsight/cmd, desc: imports point one way}]
  exclusions:
    rules:
      # Failing to close what was only read loses nothing. Writers check theirs.
      - {linters: [errcheck], text: '\.Close` is not checked'}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
