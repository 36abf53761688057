"""One file that holds a whole installation, whichever database and store of files it has."""
