"""The `afplugins` command. Importing it never imports torch or the mm* packages."""
