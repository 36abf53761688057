"""The subcommands of `harken`. They import the server's modules only once Django is set up."""
