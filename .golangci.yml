version: "2"

run:
  timeout: 10m

issues:
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    staticcheck:
      # The defaults, less QF1008: to name an embedded part says whose method it is.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [signaling] # as WebRTC spells it
    depguard:
      rules:
        # Imports point down the layers. Each rule lists all that a layer may use of this module.
        base:
          files: ["**/clock/*.go", "**/internal/core/wire/*.go", "**/internal/core/space/*.go", "!$test"]
          deny: &ours
            - pkg: github.com/dunlin/dunlin
              desc: imports must point down the layers in docs/architecture.md
        lww:
          files: ["**/lww/*.go", "**/internal/core/link/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/wire
        charter:
          files: ["**/internal/core/charter/*.go", "**/internal/core/value/*.go", "**/internal/core/confirm/ledger/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/lww
        mesh:
          files: ["**/mesh/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/internal/core/link
            - github.com/dunlin/dunlin/internal/core/charter
            - github.com/dunlin/dunlin/lww
        gossip:
          files: ["**/gossip/*.go", "**/internal/core/stream/*.go", "**/internal/core/delivery/*.go", "**/internal/core/confirm/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/internal/core/link
            - github.com/dunlin/dunlin/internal/core/charter
            - github.com/dunlin/dunlin/internal/core/confirm/ledger
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
        ownership:
          files: ["**/ownership/*.go", "**/internal/core/save/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/charter
            - github.com/dunlin/dunlin/internal/core/space
            - github.com/dunlin/dunlin/internal/core/stream
            - github.com/dunlin/dunlin/internal/core/value
            - github.com/dunlin/dunlin/gossip
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
        interest:
          files: ["**/internal/core/interest/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/space
            - github.com/dunlin/dunlin/internal/core/stream
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
            - github.com/dunlin/dunlin/ownership
        node:
          files: ["**/internal/core/node/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core
            - github.com/dunlin/dunlin/gossip
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
            - github.com/dunlin/dunlin/ownership
        platform:
          files: ["**/signaling/**", "**/internal/platform/**", "!**/signaling/lobbyhost/*.go", "!**/test/signaling/*.go", "!$test"]
          deny:
            - { pkg: github.com/dunlin/dunlin/peer, desc: peer is above the drivers }
            - { pkg: github.com/dunlin/dunlin/predict, desc: predict is above the drivers }
            - { pkg: github.com/dunlin/dunlin/internal/front, desc: the front ends are above the drivers }
            - { pkg: github.com/dunlin/dunlin/test, desc: the simulator is above the drivers }
        peer:
          files: ["**/predict/*.go", "${base-path}/peer/*.go", "!$test"]
          deny:
            - { pkg: github.com/dunlin/dunlin/test, desc: a game must not link in the simulator }
            - { pkg: github.com/dunlin/dunlin/signaling/server, desc: a game must not link in the server }
            - { pkg: github.com/dunlin/dunlin/internal/platform/cluster, desc: memberlist doubles a wasm build }
            - { pkg: github.com/dunlin/dunlin/lan, desc: a game opts into LAN play }
        no-io:
          # A codec is shared by every peer in a process, so package value may pool its buffers.
          files: ["**/clock/*.go", "**/lww/*.go", "**/mesh/*.go", "**/gossip/*.go", "**/ownership/*.go", "**/internal/core/**", "!**/internal/core/value/*.go", "!$test"]
          deny:
            - { pkg: net, desc: the core does no I/O }
            - { pkg: os, desc: the core does no I/O }
            - { pkg: sync, desc: the core has no goroutines }
            - { pkg: crypto/rand, desc: the core draws from one seeded source }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
