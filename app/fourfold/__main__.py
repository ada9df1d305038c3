"""Starts the `fourfold` command. On a small file, nearly all its time goes on imports."""

import gc
import os
import sys

from fourfold.without_pandas import WithoutPandas


def main() -> None:
    sys.meta_path.insert(0, WithoutPandas)
    # OpenBLAS's threads would spin while the imports run, and no sum here is long enough for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The collector would search all that the imports make, over and over.
    gc.disable()
    from fourfold.schemas.base import Schema

    # A command validates few of the schemas, so let each be built when it is first used.
    Schema.model_config["defer_build"] = True
    from fourfold import cli

    gc.freeze()
    gc.enable()
    try:
        cli.main(prog_name="fourfold")
    finally:
        # Python would search every object again as it exits.
        gc.freeze()


if __name__ == "__main__":
    main()
