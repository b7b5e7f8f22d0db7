# The globals that selene allows. lua-language-server checks what is inside `vim`.
base: lua51
globals:
  vim:
    any: true
