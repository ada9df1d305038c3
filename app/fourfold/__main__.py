"""Starts the `fourfold` command. On a small file, nearly all its time goes on imports."""

import gc
import sys

# More than the imports make. With the usual 700, the collector searches them over and over.
OBJECTS_BETWEEN_COLLECTIONS = 300_000


class WithoutPandas:
    """An import hook. pyarrow loads pandas wherever it is installed, and files never need it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The fourfold command does without pandas.", name=name)


def main() -> None:
    sys.meta_path.insert(0, WithoutPandas)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    from fourfold.schemas.base import Schema

    # A command validates few of the schemas, so let each be built when it is first used.
    Schema.model_config["defer_build"] = True
    from fourfold import cli

    try:
        cli.main(prog_name="fourfold")
    finally:
        # Python would search every object again as it exits.
        gc.freeze()


if __name__ == "__main__":
    main()
