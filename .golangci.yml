version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    gocritic:
      disabled-checks: [appendAssign, dupSubExpr]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: error-strings
        - name: unreachable-code
        - name: unused-parameter
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
