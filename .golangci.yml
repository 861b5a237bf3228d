version: "2"

run:
  build-tags: [integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # Library-grade comments are for the packages that other programs import.
      - linters: [revive]
        text: "^exported:"
        path-except: ^([^/]+|scheduler/job(test)?/[^/]+)\.go$
      # The engine has one clock, so that its tests can move time.
      - linters: [forbidigo]
        path-except: ^scheduler/internal/(catalog|cluster|coord|engine|firing|loop|queue|runlog|running|timers)/
      - linters: [forbidigo]
        path: _test\.go$
  settings:
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$', msg: use the node's clock }
    errcheck:
      exclude-functions: [(*database/sql.Tx).Rollback] # After a commit it always fails.
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: exported
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
    # Imports run one way: root → internal/app → handlers → views → scheduler, rbac → internal/base.
    depguard:
      rules:
        below-root:
          files: ["${base-path}/{handlers,views,scheduler,rbac,static,migrations}/**", "!$test"]
          deny:
            - { pkg: github.com/belfry/belfry$, desc: only commands import the root }
            - { pkg: github.com/belfry/belfry/internal/app, desc: it is the top floor }
            - { pkg: github.com/belfry/belfry/internal/harness, desc: it is for tests }
        views:
          files: ["${base-path}/views/**", "!$test"]
          deny:
            - { pkg: github.com/belfry/belfry/handlers, desc: handlers import views }
            - { pkg: github.com/belfry/belfry/internal/base/stores, desc: views do no I/O }
            - { pkg: github.com/gin-gonic/gin, desc: only handlers know Gin }
        pages:
          files: ["${base-path}/{handlers,views}/**", "!$test"]
          deny:
            - { pkg: gorm.io, desc: queries belong to the services }
        services:
          files: ["${base-path}/{scheduler,rbac}/**", "!$test"]
          deny:
            - { pkg: github.com/belfry/belfry/handlers, desc: it is a layer above }
            - { pkg: github.com/belfry/belfry/views, desc: it is a layer above }
            - { pkg: github.com/gin-gonic/gin, desc: only handlers know Gin }
        scheduler:
          files: ["${base-path}/scheduler/**"]
          deny:
            - { pkg: github.com/belfry/belfry/rbac, desc: scheduler and rbac never import each other }
        rbac:
          files: ["${base-path}/rbac/**"]
          deny:
            - { pkg: github.com/belfry/belfry/scheduler, desc: scheduler and rbac never import each other }
        base:
          files: ["${base-path}/internal/base/**", "!$test"]
          list-mode: lax
          allow: [github.com/belfry/belfry/internal/base, github.com/belfry/belfry/migrations]
          deny:
            - { pkg: github.com/belfry/belfry, desc: base is the lowest floor }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/belfry/belfry]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
