"""One module a command. Each imports the stack only once it runs."""
