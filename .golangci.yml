version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    rules:
      # Tests of "did you mean" misspell on purpose.
      - {path: _test\.go, linters: [misspell]}
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
