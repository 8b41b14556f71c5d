"""`python -m scenetune_app`."""

from scenetune_app.launch import main

main()
