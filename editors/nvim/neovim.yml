# The globals that Neovim adds, for selene.
globals:
  vim:
    any: true
