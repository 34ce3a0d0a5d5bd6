version: "2"

run:
  timeout: 10m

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
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [signaling] # as WebRTC spells it
    depguard:
      rules:
        # Imports point down the layers. Each rule lists all that a layer may use of this module.
        clock:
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
        mesh:
          files: ["**/mesh/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/link
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/lww
        gossip:
          files: ["**/gossip/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/internal/core/link
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
        ownership:
          files: ["**/ownership/*.go", "**/internal/core/node/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/dunlin/dunlin/clock
            - github.com/dunlin/dunlin/gossip
            - github.com/dunlin/dunlin/internal/core/link
            - github.com/dunlin/dunlin/internal/core/space
            - github.com/dunlin/dunlin/internal/core/wire
            - github.com/dunlin/dunlin/lww
            - github.com/dunlin/dunlin/mesh
            - github.com/dunlin/dunlin/ownership
        transport:
          files: ["**/signaling/**/*.go", "**/signaling/*.go", "**/internal/platform/rtc/*.go", "**/internal/platform/live/*.go", "**/internal/platform/driver/*.go", "**/internal/platform/cluster/*.go", "!$test"]
          deny:
            - { pkg: github.com/dunlin/dunlin/peer, desc: peer is above the drivers }
            - { pkg: github.com/dunlin/dunlin/predict, desc: predict is above the drivers }
            - { pkg: github.com/dunlin/dunlin/test, desc: the simulator is above the drivers }
        peer:
          files: ["**/predict/*.go", "${base-path}/peer/*.go", "!$test"]
          deny:
            - { pkg: github.com/dunlin/dunlin/test, desc: a game must not link in the simulator }
            - { pkg: github.com/dunlin/dunlin/signaling/server, desc: a game must not link in the server }
            - { pkg: github.com/dunlin/dunlin/internal/platform/cluster, desc: memberlist doubles a wasm build }
            - { pkg: github.com/dunlin/dunlin/lan, desc: a game opts into LAN play }
        no-io:
          files: ["**/clock/*.go", "**/lww/*.go", "**/internal/core/link/*.go", "**/mesh/*.go", "**/gossip/*.go", "**/ownership/*.go", "**/internal/core/node/*.go", "!$test"]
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
