# What CI adds to .clang-tidy: the half of readability-redundant-member-init that suits the project.
InheritParentConfig: true
Checks: custom-*
CustomChecks:
  - Name: redundant-member-init
    Query: >
      match cxxCtorInitializer(isWritten(), withInitializer(ignoringImplicit(
          cxxConstructExpr(argumentCountIs(0),
                           hasDeclaration(cxxConstructorDecl(isUserProvided()))).bind("call"))))
    Diagnostic:
      - { BindName: call, Level: Warning, Message: the constructor does this without being told }
