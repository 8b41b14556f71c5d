"""The standalone bundle's entry point."""

import multiprocessing

if __name__ == "__main__":
    multiprocessing.freeze_support()  # the window compiles kernels in a child, which is this same program

    from scenetune_app.launch import main

    main()
